/* heapdex/table.h. tests/cli/test_examples.py has LLVM read what it writes. */
#include "base/buffer.h"
#include "support/harness.h"

#include <heapdex/table.h>

#include <stdio.h>

enum {
    RECORDS = 500,
    DATA_SIZE = 4000
};

/* Record n has the key "n" and n % DATA_SIZE bytes of n. */
typedef struct record {
    char key[8];
    size_t number;
    uint8_t data[DATA_SIZE];
} record;

static test_env counted, records;
static const hdx_env plain = {.size = sizeof plain};
static size_t failing_record = SIZE_MAX, last_live_bytes = SIZE_MAX;

static void release(void *context, void *it)
{
    (void)context;
    hdx_free(&records.env, it);
}

static hdx_status emit(void *context, void *given, hdx_table_data *data, hdx_error *err)
{
    const record *it = given;
    const bool fails = it->number == failing_record;
    assert_quietly(err && records.live_bytes < last_live_bytes);
    last_live_bytes = records.live_bytes;
    hdx_table_put(data, it->data, it->number);
    release(context, given);
    return fails ? HDX_ERR_CANCELLED : HDX_OK;
}

static int append(void *file, const void *data, size_t size)
{
    hdx_put_bytes(file, data, size);
    return 0;
}

/* Many keys share a hash. */
static uint64_t hash_of(const char *key)
{
    return hdx_table_hash(key, strlen(key)) % 300;
}

/* Inserts the records 0, `step`, 2 * `step`... modulo RECORDS. */
static hdx_status write_table(size_t count, size_t step, hdx_buffer *file)
{
    const hdx_table_callbacks callbacks = {sizeof callbacks, NULL, emit, release};
    const hdx_destination to = {.size = sizeof to, .write = append, .context = file};
    hdx_table_generator *generator;
    *file = (hdx_buffer){.env = &plain};
    last_live_bytes = SIZE_MAX;
    (void)test_env_init(&records);
    hdx_status status = hdx_table_generator_new(&counted.env, &callbacks, &generator, NULL);
    for (size_t i = 0; i < count && status == HDX_OK; i++) {
        record *it = hdx_new(&records.env, record);
        it->number = i * step % RECORDS;
        (void)snprintf(it->key, sizeof it->key, "%zu", it->number);
        memset(it->data, (int)it->number, DATA_SIZE);
        status = hdx_table_generator_insert(generator, hash_of(it->key), it->key, strlen(it->key),
                                            it, NULL);
    }
    if (status == HDX_OK)
        status = hdx_table_generator_write(generator, &to, NULL);
    hdx_table_generator_free(generator);
    cr_assert(records.live_bytes == 0 && counted.live_bytes == 0);
    return status;
}

static void begin(void)
{
    (void)test_env_init(&counted);
}

TestSuite(public_table, .init = begin);

Test(public_table, every_record_is_found_and_walked_whatever_the_order)
{
    hdx_buffer file, other;
    assert_ok(write_table(RECORDS, 1, &file));
    assert_ok(write_table(RECORDS, 7, &other));
    cr_assert_eq(hdx_bytes_compare(hdx_buffer_bytes(&file), hdx_buffer_bytes(&other)), 0);
    hdx_table_reader *reader;
    hdx_table_cursor *cursor;
    assert_ok(hdx_table_reader_open_buffer(NULL, file.data, file.size, &reader, &test_error));
    assert_ok(hdx_table_cursor_new(reader, &cursor, &test_error));
    cr_assert_eq(hdx_table_reader_count(reader), RECORDS);
    size_t sizes = 0;
    for (hdx_table_entry it, found; hdx_table_cursor_next(cursor, &it, NULL) == HDX_OK;) {
        char key[8];
        (void)snprintf(key, sizeof key, "%zu", it.data_size);
        assert_ok(hdx_table_cursor_find(cursor, hash_of(key), key, strlen(key), &found, NULL));
        assert_quietly(found.data == it.data && found.hash == it.hash);
        assert_quietly(!it.data_size || *(const uint8_t *)it.data == (uint8_t)it.data_size);
        assert_status(hdx_table_cursor_find(cursor, it.hash, NULL, 0, &found, NULL), HDX_NOT_FOUND);
        sizes += it.data_size;
    }
    cr_assert_eq(sizes, RECORDS * (RECORDS - 1) / 2);
    hdx_table_cursor_free(cursor);
    hdx_table_reader_close(reader);
    hdx_buffer_free(&file);
    hdx_buffer_free(&other);
}

Test(public_table, a_failure_frees_every_record_and_writes_nothing)
{
    hdx_buffer file;
    assert_status(write_table(RECORDS + 1, 1, &file), HDX_ERR_USAGE);
    failing_record = 77;
    assert_status(write_table(RECORDS, 1, &file), HDX_ERR_CANCELLED);
    cr_assert_eq(file.size, 0);
    failing_record = SIZE_MAX;
    hdx_status status = HDX_ERR_MEMORY;
    for (size_t nth = 1; status == HDX_ERR_MEMORY; nth++) {
        begin();
        counted.failing_allocation = nth;
        status = write_table(20, 1, &file);
        cr_assert_eq(status == HDX_OK, file.size > 0);
    }
    assert_ok(status);
    hdx_buffer_free(&file);
}

static hdx_status read_all(hdx_bytes file, size_t *count)
{
    hdx_table_reader *reader;
    hdx_table_cursor *cursor;
    hdx_table_entry it;
    hdx_status status = hdx_table_reader_open_buffer(NULL, file.data, file.size, &reader, NULL);
    if (status != HDX_OK)
        return status;
    assert_ok(hdx_table_cursor_new(reader, &cursor, NULL));
    (void)hdx_table_cursor_find(cursor, hash_of("7"), "7", 1, &it, NULL);
    for (*count = 0; (status = hdx_table_cursor_next(cursor, &it, NULL)) == HDX_OK;)
        ++*count;
    hdx_table_cursor_free(cursor);
    hdx_table_reader_close(reader);
    return status;
}

Test(public_table, damage_never_passes_for_fewer_entries)
{
    for (size_t entries = 0; entries <= 12; entries += 12) {
        hdx_buffer file;
        size_t count;
        assert_ok(write_table(entries, 1, &file));
        assert_status(read_all(hdx_buffer_bytes(&file), &count), HDX_END);
        for (size_t bit = 0; bit < 8 * file.size; bit++) {
            assert_quietly(read_all((hdx_bytes){file.data, bit / 8}, &count) != HDX_END);
            file.data[bit / 8] ^= 1 << bit % 8;
            assert_quietly(read_all(hdx_buffer_bytes(&file), &count) != HDX_END ||
                           count == entries);
            file.data[bit / 8] ^= 1 << bit % 8;
        }
        hdx_buffer_free(&file);
    }
}
