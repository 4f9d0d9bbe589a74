/* The builder and the cursor of samples. */
#include "base/buffer.h"
#include "support/harness.h"

#include <heapdex/samples.h>

#include <stdio.h>

static test_env counted;

static int collect(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

static hdx_status build(const hdx_env *env, uint32_t flags, const hdx_merge_options *options,
                        const hdx_samples_record *records, size_t count, hdx_buffer *out)
{
    const hdx_destination destination = {sizeof destination, "output", collect, out};
    hdx_samples_builder *builder;
    hdx_status status = hdx_samples_builder_new(env, flags, options, &builder, &test_error);
    for (size_t i = 0; i < count && status == HDX_OK; i++)
        status = hdx_samples_builder_add(builder, &records[i], &test_error);
    if (status == HDX_OK)
        status = hdx_samples_builder_add_symbol(builder, "unsampled", &test_error);
    if (status == HDX_OK)
        status = hdx_samples_builder_write(builder, &destination, NULL, &test_error);
    hdx_samples_builder_free(builder);
    return status;
}

static const hdx_env plain_env;
static const hdx_merge_options as_text = {.size = sizeof as_text,
                                          .format = HDX_FORMAT_SAMPLES_TEXT};

static const hdx_samples_entry entries[] = {{HDX_SAMPLES_INLINED, 0, 3, 0, "read", 100, 0, 0},
                                            {HDX_SAMPLES_LINE, 1, 1, 0, NULL, 100, 0, 0},
                                            {HDX_SAMPLES_VTABLE, 0, 1, 2, "File", 9, 0, 0},
                                            {HDX_SAMPLES_LINE, 0, 1, 2, NULL, 10, 0, 0},
                                            {HDX_SAMPLES_TARGET, 0, 1, 2, "fail", 1, 0, 0},
                                            {HDX_SAMPLES_TARGET, 0, 1, 2, "parse", 9, 0, 0}};
static const hdx_samples_frame frames[] = {{"start", 4, 0}, {"run", 2, 1}};
static const hdx_samples_record records[] = {
    {.name = "main", .total = 110, .head = 1, .entries = entries, .entry_count = 6},
    {.name = "main", .total = 1, .head = 1, .callers = frames, .caller_count = 2},
    {.name = "main", .total = 2, .head = 1, .callers = frames + 1, .caller_count = 1},
    {.name = "main", .total = 5, .head = 1, .callers = frames, .caller_count = 2}};

Test(builder, sorts_and_adds_up_what_it_is_given)
{
    hdx_buffer text = {.env = &plain_env};
    assert_ok(build(NULL, HDX_SAMPLES_CONTEXTS, &as_text, records, 4, &text));
    cr_assert_str_eq(hdx_buffer_text(&text), "[main]:110:1\n"
                                             " 1.2: 10 parse:9 fail:1\n"
                                             " 1.2: vtables File:9 \n"
                                             " 3: read:100\n"
                                             "  1: 100\n"
                                             "[start:4 @ run:2.1 @ main]:6:2\n"
                                             "[run:2.1 @ main]:2:1\n");
    hdx_buffer_free(&text);
}

Test(builder, refuses_entries_that_belong_nowhere)
{
    const hdx_samples_entry wrong[] = {entries[1],
                                       entries[4],
                                       {.kind = HDX_SAMPLES_LINE, .line = 65536},
                                       {.kind = HDX_SAMPLES_INLINED},
                                       {.kind = HDX_SAMPLES_INLINED, .name = "f", .checksum = 1},
                                       {.kind = (hdx_samples_entry_kind)9, .name = "f"}};
    for (size_t i = 0; i < HDX_COUNT_OF(wrong); i++) {
        const hdx_samples_record record = {.name = "f", .entries = &wrong[i], .entry_count = 1};
        assert_status(build(NULL, 0, NULL, &record, 1, NULL), HDX_ERR_USAGE);
    }
    assert_status(build(NULL, 0, NULL, &records[1], 1, NULL), HDX_ERR_USAGE);
}

Test(builder, survives_any_failed_allocation_in_any_transform)
{
    const uint64_t cold = 100;
    for (unsigned variant = 0; variant < 6; variant++) {
        const hdx_samples_options samples = {.size = sizeof samples,
                                             .layout = (hdx_samples_layout)(variant % 3),
                                             .merge_cold_contexts = true,
                                             .cold_count = variant ? &cold : NULL,
                                             .use_md5 = true,
                                             .compress = true,
                                             .size_limit = 1000};
        const hdx_merge_options options = {.size = sizeof options, .samples = &samples};
        const bool has_contexts = variant < 3;
        hdx_status status = HDX_ERR_MEMORY;
        for (size_t nth = 1; status == HDX_ERR_MEMORY; nth++) {
            hdx_buffer out = {.env = &plain_env};
            const hdx_env *env = test_env_init(&counted);
            counted.failing_allocation = nth;
            status = build(env, has_contexts ? HDX_SAMPLES_CONTEXTS : 0, &options, records,
                           has_contexts ? 4 : 1, &out);
            assert_quietly(counted.live_bytes == 0);
            assert_quietly(status == (counted.allocations < nth ? HDX_OK : HDX_ERR_MEMORY));
            hdx_buffer_free(&out);
        }
    }
}

static void check_entries(const hdx_samples_record *record)
{
    static const size_t order[] = {3, 5, 4, 0, 1, 2};
    cr_assert_eq(record->entry_count, HDX_COUNT_OF(order));
    for (size_t i = 0; i < HDX_COUNT_OF(order); i++) {
        const hdx_samples_entry *got = &record->entries[i], *wanted = &entries[order[i]];
        cr_assert(got->kind == wanted->kind && got->depth == wanted->depth);
        cr_assert(got->line == wanted->line && got->discriminator == wanted->discriminator);
        cr_assert_eq(got->count, wanted->count);
        cr_assert(wanted->name ? hdx_samples_guid(got->name) == hdx_samples_guid(wanted->name)
                               : !got->name);
    }
}

static void check_cursor(hdx_samples_cursor *cursor)
{
    const uint64_t md5_of_main = UINT64_C(15822663052811949562);
    const hdx_samples_record *record;
    assert_ok(hdx_samples_cursor_next(cursor, &record, &test_error));
    cr_assert(record->total == 110 && record->head == 1 && record->guid == md5_of_main);
    check_entries(record);

    uint64_t total = 0;
    for (size_t i = 0; i < 3; i++) {
        assert_ok(hdx_samples_cursor_find(cursor, "main", i, &record, &test_error));
        total += record->total;
    }
    cr_assert_eq(total, 118);
    assert_status(hdx_samples_cursor_find_guid(cursor, md5_of_main, 3, &record, NULL),
                  HDX_NOT_FOUND);
    assert_status(hdx_samples_cursor_find(cursor, "read", 0, &record, NULL), HDX_NOT_FOUND);
    assert_ok(hdx_samples_cursor_find_like(cursor, &records[2], &record, &test_error));
    cr_assert(record->total == 2 && record->callers[0].discriminator == 1);

    assert_ok(hdx_samples_cursor_next(cursor, &record, &test_error));
    cr_assert(record->total == 6 && record->caller_count == 2);
    assert_ok(hdx_samples_cursor_next(cursor, &record, &test_error));
    assert_status(hdx_samples_cursor_next(cursor, &record, &test_error), HDX_END);

    const hdx_samples_summary *summary;
    assert_ok(hdx_samples_cursor_summary(cursor, &summary, &test_error));
    cr_assert(summary->total == 110 && summary->functions == 1 && summary->max_head == 4);
}

Test(cursor, finds_by_name_guid_and_context_and_streams_in_each_format)
{
    const hdx_samples_options hashed = {.size = sizeof hashed, .use_md5 = true, .compress = true};
    const hdx_merge_options as_md5 = {.size = sizeof as_md5, .samples = &hashed};
    const hdx_merge_options *all[] = {NULL, &as_md5, &as_text};
    for (size_t i = 0; i < HDX_COUNT_OF(all); i++) {
        hdx_buffer file = {.env = &plain_env};
        hdx_reader *reader;
        hdx_samples_cursor *cursor;
        assert_ok(build(NULL, HDX_SAMPLES_CONTEXTS, all[i], records, 4, &file));
        assert_ok(hdx_reader_open_buffer(file.data, file.size, NULL, &reader, &test_error));
        assert_ok(hdx_samples_cursor_new(reader, &cursor, &test_error));
        check_cursor(cursor);
        cr_assert_eq(hdx_samples_cursor_info(cursor)->symbol_count, all[i] != &as_text);
        hdx_samples_cursor_free(cursor);
        hdx_reader_close(reader);
        hdx_buffer_free(&file);
    }
}

Test(cursor, holds_no_function_that_it_is_not_asked_for)
{
    enum {
        FUNCTIONS = 200,
        LINES = 2000
    };
    static hdx_samples_entry lines[LINES];
    static hdx_samples_record many[FUNCTIONS];
    static char names[FUNCTIONS][8];
    for (uint32_t i = 0; i < LINES; i++)
        lines[i] = (hdx_samples_entry){.line = i, .count = i};
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        (void)snprintf(names[i], sizeof names[i], "f%u", i);
        many[i] = (hdx_samples_record){.name = names[i], .entries = lines, .entry_count = LINES};
    }
    hdx_buffer file = {.env = &plain_env};
    assert_ok(build(NULL, 0, NULL, many, FUNCTIONS, &file));

    const hdx_reader_options options = {.size = sizeof options, .env = test_env_init(&counted)};
    hdx_reader *reader;
    hdx_samples_cursor *cursor;
    const hdx_samples_record *record;
    assert_ok(hdx_reader_open_buffer(file.data, file.size, &options, &reader, &test_error));
    assert_ok(hdx_samples_cursor_new(reader, &cursor, &test_error));
    assert_ok(hdx_samples_cursor_find(cursor, "f77", 0, &record, &test_error));
    cr_assert_eq(record->entries[LINES - 1].count, LINES - 1);
    cr_assert_lt(counted.peak_bytes, file.size / 4);
    hdx_samples_cursor_free(cursor);
    hdx_reader_close(reader);
    cr_assert_eq(counted.live_bytes, 0);
    hdx_buffer_free(&file);
}
