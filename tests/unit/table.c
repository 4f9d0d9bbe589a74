/* The hash table, with a framing of its own: a u32 heads a bucket, and an item is its u64 key. */
#include "base/scanner.h"
#include "support/harness.h"
#include "table/generator.h"
#include "table/lookup.h"

enum {
    MAX_ITEMS = 20000,
    PAYLOAD = 3
};

static test_env counted;
static hdx_sink sink;
static uint64_t keys[MAX_ITEMS];
static unsigned emitted[MAX_ITEMS], released[MAX_ITEMS];
static size_t failing_item = SIZE_MAX;

static void put_bucket(hdx_buffer *out, size_t item_count)
{
    hdx_put_u32(out, (uint32_t)item_count);
}

static hdx_status emit(void *context, size_t item, hdx_sink *out, hdx_error *err)
{
    (void)context;
    emitted[item]++;
    hdx_put_u64(&out->bytes, keys[item]);
    return item == failing_item ? hdx_fail(err, HDX_ERR_IO, NULL, "no room") : HDX_OK;
}

static void release(void *context, size_t item)
{
    (void)context;
    released[item]++;
}

static hdx_status read_number(uint64_t offset, size_t size, uint64_t *value, hdx_error *err)
{
    hdx_scanner in = hdx_scan_bytes(hdx_buffer_bytes(&sink.bytes), "file", 0);
    hdx_scan_seek(&in, offset);
    *value = size == 4 ? hdx_scan_u32(&in) : hdx_scan_u64(&in);
    return hdx_scan_check(&in, "table", err);
}

static hdx_status read_u64(void *context, uint64_t offset, uint64_t *value, hdx_error *err)
{
    (void)context;
    return read_number(offset, 8, value, err);
}

static hdx_status read_bucket(void *context, uint64_t *offset, uint64_t *count, hdx_error *err)
{
    (void)context;
    *offset += 4;
    return read_number(*offset - 4, 4, count, err);
}

static hdx_status read_item(void *context, uint64_t offset, hdx_table_item *item, hdx_error *err)
{
    uint64_t key;
    HDX_TRY(read_u64(context, offset, &key, err));
    *item = (hdx_table_item){key, key, offset, offset + 8};
    return HDX_OK;
}

static const hdx_table_format format = {read_u64, read_bucket, read_item};
static hdx_table table = {.format = &format, .file = "file", .payload = PAYLOAD};

static void begin(void)
{
    sink = hdx_memory_sink(test_env_init(&counted));
}

static void end(void)
{
    hdx_buffer_free(&sink.bytes);
    cr_assert_eq(counted.live_bytes, 0);
}

TestSuite(table, .init = begin, .fini = end);

/* The keys are the multiples of `step`. */
static hdx_table_items items_of(size_t count, uint64_t step)
{
    for (size_t i = 0; i < count; i++) {
        keys[i] = i * step;
        emitted[i] = released[i] = 0;
    }
    return (hdx_table_items){
        .count = count, .hashes = keys, .put_bucket = put_bucket, .emit = emit, .release = release};
}

static hdx_status write_table(hdx_table_items items, hdx_spool *spool)
{
    hdx_buffer_free(&sink.bytes);
    hdx_put_zeros(&sink.bytes, PAYLOAD);
    HDX_TRY(hdx_table_write(&items, spool, &sink, &table.directory, &test_error));
    return hdx_table_open(&table, NULL, sink.bytes.size, &test_error);
}

static hdx_status verify(void)
{
    return hdx_table_verify(&counted.env, &table, NULL, &test_error);
}

static void assert_holds(size_t count)
{
    hdx_table_item item;
    hdx_table_walk walk = {0};
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        assert_ok(hdx_table_find(&table, NULL, keys[i], keys[i], &item, &test_error));
        assert_quietly(item.key == keys[i]);
        assert_ok(hdx_table_next(&table, NULL, &walk, &item, &test_error));
        sum += item.key - keys[i];
    }
    cr_assert_eq(sum, 0);
    assert_status(hdx_table_next(&table, NULL, &walk, &item, &test_error), HDX_END);
    assert_status(hdx_table_find(&table, NULL, UINT64_MAX, UINT64_MAX, &item, &test_error),
                  HDX_NOT_FOUND);
    assert_ok(verify());
}

Test(table, has_as_many_buckets_as_llvm_would_give_it)
{
    const size_t expected[][2] = {{0, 1},  {2, 1},      {3, 8},     {5, 8},
                                  {6, 16}, {767, 1024}, {768, 2048}};
    for (size_t i = 0; i < HDX_COUNT_OF(expected); i++) {
        assert_ok(write_table(items_of(expected[i][0], UINT64_C(0x9e3779b97f4a7c14)), NULL));
        cr_assert_eq(table.bucket_count, expected[i][1]);
        cr_assert_eq(table.directory % 8, 0);
        assert_holds(expected[i][0]);
    }
}

Test(table, holds_keys_that_all_fall_into_one_bucket)
{
    assert_ok(write_table(items_of(300, UINT64_C(1) << 40), NULL));
    assert_holds(300);
}

Test(table, numbered_items_and_a_spilled_directory_change_no_byte)
{
    hdx_spool *spool;
    assert_ok(hdx_spool_new(&counted.env, 0, &spool, &test_error));
    const size_t counts[] = {0, 1, 2, 3, MAX_ITEMS};
    for (size_t i = 0; i < HDX_COUNT_OF(counts); i++) {
        hdx_table_items items = items_of(counts[i], 1);
        assert_ok(write_table(items, NULL));
        hdx_buffer expected = sink.bytes;
        sink = hdx_memory_sink(&counted.env);
        items.hashes = NULL;
        assert_ok(write_table(items, spool));
        cr_assert_eq(hdx_bytes_compare(hdx_buffer_bytes(&expected), hdx_buffer_bytes(&sink.bytes)),
                     0);
        hdx_buffer_free(&expected);
    }
    cr_assert_gt(hdx_spool_spilled(spool), 0);
    hdx_spool_free(spool);
}

Test(table, splits_a_bucket_that_is_too_full_or_refuses)
{
    hdx_table_items items = items_of(100, 256);
    items.max_bucket_items = 25;
    assert_ok(write_table(items, NULL));
    cr_assert_eq(table.bucket_count, 4 * 256);
    assert_holds(100);

    items = items_of(100, UINT64_C(1) << 40);
    items.max_bucket_items = 99;
    assert_status(write_table(items, NULL), HDX_ERR_LIMIT);
    for (size_t i = 0; i < 100; i++)
        assert_quietly(released[i] == 1 && emitted[i] == 0);
}

static void assert_each_let_go_once(size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_quietly(emitted[i] + released[i] == 1);
}

Test(table, lets_go_of_each_item_once_whichever_fails)
{
    for (failing_item = 0; failing_item < 40; failing_item++) {
        assert_status(write_table(items_of(40, 24), NULL), HDX_ERR_IO);
        assert_each_let_go_once(40);
    }
}

Test(table, lets_go_of_each_item_once_whichever_allocation_fails)
{
    hdx_status status = HDX_ERR_MEMORY;
    for (size_t failing = 1; status == HDX_ERR_MEMORY; failing++) {
        counted.failing_allocation = counted.allocations + failing;
        status = write_table(items_of(40, 24), NULL);
        assert_each_let_go_once(40);
    }
    cr_assert_eq(status, HDX_OK);
    cr_assert_lt(counted.allocations, counted.failing_allocation);
}

Test(table, verifying_finds_a_repeated_key)
{
    const hdx_table_items items = items_of(10, 1);
    keys[7] = keys[2];
    assert_ok(write_table(items, NULL));
    assert_status(verify(), HDX_ERR_CORRUPT);
    cr_assert(strstr(test_error.message, "two items have one key"));
}

Test(table, verifying_finds_every_flipped_bit_of_the_directory)
{
    assert_ok(write_table(items_of(10, 6), NULL));
    for (size_t bit = 8 * table.directory; bit < 8 * sink.bytes.size; bit++) {
        sink.bytes.data[bit / 8] ^= 1 << bit % 8;
        const hdx_status opened = hdx_table_open(&table, NULL, sink.bytes.size, &test_error);
        assert_status(opened == HDX_OK ? verify() : opened, HDX_ERR_CORRUPT);
        sink.bytes.data[bit / 8] ^= 1 << bit % 8;
    }
}
