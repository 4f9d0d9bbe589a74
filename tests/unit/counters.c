/* The builder of counters, and the cursor that reads them. */
#include "base/buffer.h"
#include "base/guid.h"
#include "support/harness.h"

#include <heapdex/builder.h>

#include <stdio.h>

enum {
    FUNCTIONS = 2000,
    COUNTERS = 200
};

static test_env counted;
static const hdx_env plain = {.size = sizeof plain};

static int append(void *file, const void *data, size_t size)
{
    hdx_put_bytes(file, data, size);
    return 0;
}

static hdx_buffer file_of(hdx_pgo_builder *builder)
{
    hdx_buffer file = {.env = &plain};
    const hdx_destination to = {.size = sizeof to, .write = append, .context = &file};
    assert_ok(hdx_pgo_builder_write(builder, &to, NULL, &test_error));
    assert_status(hdx_pgo_builder_write(builder, &to, NULL, &test_error), HDX_ERR_USAGE);
    hdx_pgo_builder_free(builder);
    return file;
}

/* Function n is "fN", with the hash n, and counter i at n + i. Every tenth has a second record,
   which has a bitmap, a call of f1 and a site of memory sizes. */
static hdx_buffer regular_file(uint32_t container)
{
    static const hdx_pgo_value sizes[] = {{16, 3}, {8, 9}};
    static const uint8_t bitmap[] = {5, 128, 1};
    const hdx_pgo_value target = {hdx_pgo_guid("f1"), 4};
    const hdx_pgo_site size_site = {sizes, 2}, call_site = {&target, 1};
    const hdx_merge_options options = {.size = sizeof options, .container_version = container};
    hdx_pgo_builder *builder;
    assert_ok(
        hdx_pgo_builder_new(test_env_init(&counted), HDX_PGO_IR, &options, &builder, &test_error));
    for (uint64_t n = 0; n < FUNCTIONS; n++) {
        char name[16];
        uint64_t counters[COUNTERS];
        (void)snprintf(name, sizeof name, "f%u", (unsigned)n);
        for (size_t i = 0; i < COUNTERS; i++)
            counters[i] = n + i;
        const hdx_pgo_record first = {name, n, counters, COUNTERS};
        const hdx_pgo_record second = {name,
                                       n + FUNCTIONS,
                                       counters,
                                       COUNTERS,
                                       bitmap,
                                       sizeof bitmap,
                                       {&call_site, &size_site},
                                       {1, 1}};
        assert_ok(hdx_pgo_builder_add_record(builder, &first, &test_error));
        if (n % 10 == 0)
            assert_ok(hdx_pgo_builder_add_record(builder, &second, &test_error));
    }
    const hdx_buffer file = file_of(builder);
    cr_assert_eq(counted.live_bytes, 0);
    return file;
}

typedef struct reading {
    hdx_buffer file;
    hdx_reader *reader;
    hdx_pgo_cursor *cursor;
} reading;

static reading begin_reading(hdx_buffer file)
{
    const hdx_reader_options options = {.size = sizeof options, .env = test_env_init(&counted)};
    reading it = {file};
    assert_ok(hdx_reader_open_buffer(file.data, file.size, &options, &it.reader, &test_error));
    assert_ok(hdx_pgo_cursor_new(it.reader, &it.cursor, &test_error));
    return it;
}

static void end_reading(reading *it)
{
    assert_ok(hdx_reader_verify(it->reader, &test_error));
    hdx_pgo_cursor_free(it->cursor);
    hdx_reader_close(it->reader);
    cr_assert_eq(counted.live_bytes, 0);
    hdx_buffer_free(&it->file);
}

static void check_second_record(hdx_pgo_cursor *cursor)
{
    const hdx_pgo_record *record;
    const char *target;
    assert_ok(hdx_pgo_cursor_find(cursor, "f70", 1, &record, &test_error));
    assert_ok(hdx_pgo_cursor_name(cursor, record->sites[HDX_PGO_CALL_TARGETS]->values->value,
                                  &target, &test_error));
    assert_quietly(strcmp(target, "f1") == 0 && record->hash == FUNCTIONS + 70);
    assert_quietly(record->bitmap_size == 3 && record->bitmap[1] == 128);
    const hdx_pgo_site site = record->sites[HDX_PGO_MEMORY_SIZES][0];
    assert_quietly(site.value_count == 2 && site.values[0].value == 8 && site.values[1].count == 3);
    assert_quietly(hdx_pgo_cursor_find(cursor, record->name, 2, &record, NULL) == HDX_NOT_FOUND);
}

Test(counters, a_cursor_streams_and_finds_in_little_memory)
{
    for (uint32_t container = 11; container <= 14; container++) {
        reading it = begin_reading(regular_file(container));
        cr_assert_eq(hdx_reader_get_info(it.reader)->container_version, container);
        cr_assert_eq(hdx_reader_get_info(it.reader)->kinds, HDX_KIND_BIT(HDX_KIND_COUNTERS));
        cr_assert_eq(hdx_pgo_cursor_kind(it.cursor), HDX_PGO_IR);
        size_t seen = 0;
        for (const hdx_pgo_record *record; hdx_pgo_cursor_next(it.cursor, &record, NULL) == HDX_OK;
             seen++) {
            check_second_record(it.cursor);
            assert_quietly(record->counters[COUNTERS - 1] ==
                           record->hash % FUNCTIONS + COUNTERS - 1);
        }
        cr_assert_eq(seen, FUNCTIONS * 11 / 10);
        cr_assert_lt(counted.peak_bytes, 32 * HDX_KIB);
        end_reading(&it);
    }
}

Test(counters, a_look_up_tells_a_stale_function_from_an_absent_one)
{
    reading it = begin_reading(regular_file(0));
    const hdx_pgo_record *record;
    bool is_mismatch;
    assert_ok(hdx_pgo_cursor_find_hash(it.cursor, "f20", FUNCTIONS + 20, &record, &is_mismatch,
                                       &test_error));
    cr_assert(record->bitmap_size == 3 && !is_mismatch);
    cr_assert_eq(hdx_pgo_cursor_find_hash(it.cursor, "f20", 7, &record, &is_mismatch, NULL),
                 HDX_NOT_FOUND);
    cr_assert(is_mismatch);
    cr_assert_eq(hdx_pgo_cursor_find_hash(it.cursor, "g", 7, &record, &is_mismatch, NULL),
                 HDX_NOT_FOUND);
    cr_assert_not(is_mismatch);
    assert_ok(hdx_pgo_cursor_find_guid(it.cursor, hdx_pgo_guid("f33"), 0, &record, &test_error));
    cr_assert_str_eq(record->name, "f33");
    end_reading(&it);
}

Test(counters, the_summary_and_the_extras_are_what_was_built)
{
    const hdx_pgo_options keep = {.size = sizeof keep, .keep_vtable_symbols = true};
    const hdx_merge_options options = {.size = sizeof options, .pgo = &keep};
    const uint64_t counts[] = {9900, 99, 1}, order[] = {hdx_pgo_guid("f"), 5};
    const hdx_pgo_record record = {"f", 1, counts, 3};
    hdx_pgo_builder *builder;
    assert_ok(hdx_pgo_builder_new(NULL, HDX_PGO_IR, &options, &builder, &test_error));
    for (int i = 0; i < 2; i++)
        assert_ok(hdx_pgo_builder_add_record(builder, &record, &test_error));
    assert_ok(hdx_pgo_builder_add_trace(builder, &(hdx_pgo_trace){3, order, 2}, &test_error));
    assert_ok(hdx_pgo_builder_add_binary_id(builder, "abc", 3, &test_error));
    assert_ok(hdx_pgo_builder_add_vtable_name(builder, "_ZTV1A", &test_error));
    reading it = begin_reading(file_of(builder));

    const hdx_pgo_summary *summary;
    assert_status(hdx_pgo_cursor_summary(it.cursor, true, &summary, &test_error), HDX_NOT_FOUND);
    assert_ok(hdx_pgo_cursor_summary(it.cursor, false, &summary, &test_error));
    cr_assert(summary->functions == 1 && summary->counters == 3 && summary->total_count == 20000);
    cr_assert(summary->max_entry_count == 19800 && summary->max_inner_count == 198);
    cr_assert(summary->hot_threshold == 19800 && summary->cold_threshold == 2);

    const hdx_pgo_extras *extras;
    const char *name;
    assert_ok(hdx_pgo_cursor_extras(it.cursor, &extras, &test_error));
    cr_assert(extras->trace_count == 1 && extras->traces->weight == 3);
    cr_assert(extras->traces->length == 2 && extras->traces->functions[0] == order[0]);
    cr_assert(extras->binary_id_count == 1 && extras->vtable_name_count == 1);
    assert_ok(hdx_pgo_cursor_name(it.cursor, hdx_pgo_guid("_ZTV1A"), &name, &test_error));
    cr_assert_str_eq(name, "_ZTV1A");
    end_reading(&it);
}

Test(counters, a_builder_refuses_what_no_file_can_hold)
{
    const hdx_merge_options as_hdx = {.size = sizeof as_hdx, .format = HDX_FORMAT_HDX};
    const hdx_destination to = {.size = sizeof to, .write = append};
    const hdx_pgo_record mistakes[] = {{"f", 1}, {"", 1, (uint64_t[]){1}, 1}};
    hdx_pgo_builder *builder;
    assert_status(hdx_pgo_builder_new(NULL, 1, NULL, &builder, &test_error), HDX_ERR_USAGE);
    assert_ok(hdx_pgo_builder_new(NULL, 0, &as_hdx, &builder, &test_error));
    for (size_t i = 0; i < HDX_COUNT_OF(mistakes); i++)
        assert_status(hdx_pgo_builder_add_record(builder, &mistakes[i], NULL), HDX_ERR_USAGE);
    assert_status(hdx_pgo_builder_write(builder, &to, NULL, &test_error), HDX_ERR_USAGE);
    hdx_pgo_builder_free(builder);
}

/* The one-at-a-time hash is libmd's. */
Test(counters, names_hash_alike_side_by_side)
{
    enum {
        NAMES = 300
    };
    uint8_t text[NAMES + 8];
    hdx_bytes names[NAMES];
    uint64_t guids[NAMES], state = 1;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)random_next(&state);
    for (size_t i = 0; i < NAMES; i++)
        names[i] = (hdx_bytes){text + i % 8, i * 7 % NAMES};
    for (size_t count = 1; count <= NAMES; count += 13) {
        hdx_hash_names(names, count, guids);
        for (size_t i = 0; i < count; i++)
            assert_quietly(guids[i] == hdx_hash_name(names[i]));
    }
}
