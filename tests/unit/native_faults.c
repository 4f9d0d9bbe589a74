/* Damaged .hdx files, failing allocations and writes, and the bounds on memory and work. */
#include "heap/hdx/native.h"

#include "support/harness.h"
#include "support/hdx_file.h"

static const hdx_native_shape small_blocks = {
    .batch_size = 4, .page_size = 200, .is_compressed = true};

/* It has every section, with blocks both compressed and plain. */
static hdx_buffer small_file(profile_digest *digest)
{
    hdx_buffer file = random_profile_file(6, 10, NULL, digest);
    enrich_hdx(&file);
    reshape_hdx(&file, small_blocks);
    hdx_reader *reader = open_hdx(&file, NULL);
    size_t kinds = 0;
    for (uint32_t kind = 0; kind < HDX_SECTION_KINDS; kind++)
        kinds += hdx_section_form_in(HDX_NATIVE_VERSION, kind) != HDX_UNKNOWN_FORM;
    cr_assert_eq(hdx_reader_get_info(reader)->section_count, kinds + 2);
    hdx_reader_close(reader);
    return file;
}

static void assert_place_is_named(size_t size)
{
    assert_quietly(strcmp(test_error.file, "(buffer)") == 0 && test_error.offset <= size);
    assert_quietly(strstr(test_error.message, "offset "));
}

Test(native_faults, every_flipped_bit_is_found_and_none_changes_what_is_read)
{
    profile_digest expected, found;
    hdx_buffer file = small_file(&expected);
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        file.data[bit / 8] ^= 1 << bit % 8;
        hdx_reader *reader;
        hdx_status status =
            hdx_reader_open_buffer(file.data, file.size, NULL, &reader, &test_error);
        if (status == HDX_OK) {
            status = profile_digest_read(reader, &found, &test_error);
            assert_quietly(status == HDX_ERR_CORRUPT ||
                           (status == HDX_OK && memcmp(&found, &expected, sizeof found) == 0));
            status = hdx_reader_verify(reader, &test_error);
        }
        assert_status(status, HDX_ERR_CORRUPT);
        assert_place_is_named(file.size);
        assert_quietly(test_error.section[0]);
        hdx_reader_close(reader);
        file.data[bit / 8] ^= 1 << bit % 8;
    }
    hdx_buffer_free(&file);
}

Test(native_faults, every_truncation_and_a_byte_too_many_fail_at_opening)
{
    hdx_buffer file = small_file(NULL);
    const size_t whole = file.size;
    hdx_put_u8(&file, 0);
    for (size_t size = 0; size <= file.size; size += size + 1 == whole ? 2 : 1) {
        hdx_reader *reader;
        assert_status(hdx_reader_open_buffer(file.data, size, NULL, &reader, &test_error),
                      HDX_ERR_CORRUPT);
        assert_quietly(test_error.offset == HDX_MIN(size, whole));
        assert_place_is_named(size);
    }
    hdx_buffer_free(&file);
}

/* A source that gives whatever it is told to, so that the writer makes files whose checksums are
   right and whose contents are not. */
typedef struct liar {
    hdx_source base;
    const hdx_context *contexts;
    size_t count;
} liar;

static hdx_status lie(hdx_source *base, const hdx_context **context, hdx_error *err)
{
    (void)err;
    liar *self = (liar *)base;
    if (self->count == 0)
        return HDX_END;
    self->count--;
    *context = self->contexts++;
    return HDX_OK;
}

/* The catalog has two chains of one frame, those of the GUIDs 1 and `second_guid`. */
static hdx_status verify_pair(hdx_context first, hdx_context second, uint64_t second_guid,
                              uint32_t batch_size)
{
    static const hdx_env env = {.size = sizeof env};
    static const uint8_t no_fields[] = {0};
    hdx_catalog catalog = {.env = &env};
    uint32_t id;
    assert_ok(hdx_catalog_add_frames(&catalog, &(hdx_frame){1}, 1, &id, &test_error));
    assert_ok(hdx_catalog_add_frames(&catalog, &(hdx_frame){second_guid}, 1, &id, &test_error));
    first.counters = second.counters = (hdx_bytes){no_fields, sizeof no_fields};
    liar source = {{&catalog, lie}, (hdx_context[]){first, second}, 2};
    hdx_sink sink = hdx_memory_sink(&env);
    hdx_writing writing = {.env = &env, .source = &source.base, .sink = &sink};
    assert_ok(hdx_native_write_shaped(&writing, &(hdx_native_shape){batch_size, 64}, &test_error));
    hdx_reader *reader = open_hdx(&sink.bytes, NULL);
    const hdx_status status = hdx_reader_verify(reader, &test_error);
    hdx_reader_close(reader);
    hdx_buffer_free(&sink.bytes);
    hdx_catalog_free(&catalog);
    return status;
}

Test(native_faults, a_file_that_breaks_the_rules_of_a_source_is_refused)
{
    static const uint32_t zeros[HDX_MAX_CHAINS], one[] = {1}, two[] = {2};
    const hdx_context low = {{0, 1, zeros}};
    const hdx_context high = {{0, 1, one}, .change = HDX_NEW_STACK};
    const struct {
        hdx_context first, second;
        const char *problem;
    } cases[] = {
        {{{1}}, {{0}}, "out of order"},
        {{{0, 1, one}}, {{0, 1, zeros}, .change = HDX_NEW_STACK}, "out of order"},
        {low, {{0}, .change = HDX_NEW_STACK}, "out of order"},
        {{{0}, .is_explicit = true}, {{1}}, "out of order"},
        {{{0}, .is_explicit = true, .owner = 2}, {{1}, .is_explicit = true}, "out of order"},
        {low, {{2}, .is_explicit = true}, "not there"},
        {low, {{1, 1, two}}, "not there"},
        {low, {{1, HDX_MAX_CHAINS, zeros}}, "too many callers"},
    };
    for (uint32_t batch_size = 1; batch_size <= 2; batch_size++) {
        assert_ok(verify_pair(low, high, 2, batch_size));
        assert_status(verify_pair(low, high, 0, batch_size), HDX_ERR_CORRUPT);
        for (size_t i = 0; i < HDX_COUNT_OF(cases); i++) {
            assert_status(verify_pair(cases[i].first, cases[i].second, 2, batch_size),
                          HDX_ERR_CORRUPT);
            cr_assert(strstr(test_error.message, cases[i].problem), "%s", test_error.message);
        }
    }
}

static hdx_status drain(hdx_status opened, hdx_source *source)
{
    hdx_status status = opened;
    for (const hdx_context *context; status == HDX_OK;)
        status = hdx_source_next(source, &context, &test_error);
    hdx_source_close(source);
    return hdx_ended(status);
}

static hdx_status read_in_every_way(const hdx_reader *reader)
{
    profile_digest digest;
    HDX_TRY(profile_digest_read(reader, &digest, &test_error));
    HDX_TRY(hdx_reader_verify(reader, &test_error));
    hdx_cursor *cursor;
    HDX_TRY(hdx_cursor_new(reader, &cursor, &test_error));
    uint64_t guids[8];
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < HDX_COUNT_OF(guids) && status == HDX_OK; i++)
        status = hdx_cursor_next(cursor, &guids[i], &test_error);
    hdx_cursor_free(cursor);
    HDX_TRY(status);
    hdx_source *source;
    status =
        hdx_native_subset(reader, HDX_FIELDS_ALL, guids, HDX_COUNT_OF(guids), &source, &test_error);
    return drain(status, source);
}

Test(native_faults, reading_survives_the_failure_of_each_allocation)
{
    hdx_buffer file = small_file(NULL);
    for (size_t failing = 1, allocations = 1; failing <= allocations + 1; failing++) {
        test_env counted;
        const hdx_reader_options options = {sizeof options, test_env_init(&counted)};
        counted.failing_allocation = failing;
        hdx_reader *reader;
        hdx_status status =
            hdx_reader_open_buffer(file.data, file.size, &options, &reader, &test_error);
        if (status == HDX_OK)
            status = read_in_every_way(reader);
        hdx_reader_close(reader);
        allocations = counted.allocations;
        assert_status(status, failing <= allocations ? HDX_ERR_MEMORY : HDX_OK);
        assert_quietly(counted.live_bytes == 0);
    }
    hdx_buffer_free(&file);
}

Test(native_faults, writing_on_threads_survives_the_failure_of_each_allocation)
{
    hdx_buffer file = small_file(NULL);
    hdx_reader *reader = open_hdx(&file, NULL);
    for (size_t failing = 1, allocations = 1; failing <= allocations + 1; failing++) {
        test_env counted;
        hdx_sink sink = hdx_memory_sink(test_env_init(&counted));
        counted.failing_allocation = failing;
        const hdx_status status = write_hdx(reader, &small_blocks, 1 + failing % 2, &sink);
        allocations = HDX_MAX(allocations, counted.allocations);
        assert_status(status, failing <= counted.allocations ? HDX_ERR_MEMORY : HDX_OK);
        if (status == HDX_OK)
            assert_same_bytes(&sink.bytes, &file);
        hdx_buffer_free(&sink.bytes);
        assert_quietly(counted.live_bytes == 0);
    }
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

/* Takes `room` bytes. */
typedef struct small_disk {
    uint64_t room;
} small_disk;

static hdx_status write_to_disk(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    const small_disk *disk = context;
    return offset + data.size <= disk->room ? HDX_OK : hdx_fail(err, HDX_ERR_IO, "disk", "is full");
}

static hdx_status write_plain(const hdx_reader *reader, small_disk *disk)
{
    static const hdx_native_shape plain = {.batch_size = 2048, .page_size = 8192};
    test_env counted;
    hdx_sink sink = {.bytes.env = test_env_init(&counted), .write = write_to_disk, .context = disk};
    const hdx_status status = write_hdx(reader, &plain, 1, &sink);
    hdx_buffer_free(&sink.bytes);
    cr_assert_eq(counted.live_bytes, 0);
    return status;
}

Test(native_faults, all_is_freed_wherever_the_disk_fills)
{
    hdx_buffer file = regular_hdx(40000, UINT64_C(1) << 44, 1);
    hdx_reader *reader = open_hdx(&file, NULL);
    small_disk disk = {0};
    hdx_status status;
    while ((status = write_plain(reader, &disk)) == HDX_ERR_IO)
        disk.room += HDX_SINK_BUFFER_SIZE;
    cr_assert(status == HDX_OK && disk.room > 6 * HDX_SINK_BUFFER_SIZE);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

typedef struct costs {
    size_t opening_bytes, opening_allocations, cursor_bytes, source_bytes, writer_bytes;
} costs;

static hdx_status discard(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    (void)context, (void)offset, (void)data, (void)err;
    return HDX_OK;
}

static costs costs_of(size_t contexts)
{
    costs result;
    test_env counted, writers;
    hdx_buffer file = regular_hdx(4, 1, contexts / 4);
    const hdx_reader_options options = {sizeof options, test_env_init(&counted), 128 * HDX_KIB};
    hdx_reader *reader = open_hdx(&file, &options);
    result.opening_bytes = counted.peak_bytes;
    result.opening_allocations = counted.allocations;
    profile_digest digest;
    assert_ok(profile_digest_read(reader, &digest, &test_error));
    result.cursor_bytes = counted.peak_bytes;

    hdx_sink sink = {.bytes.env = test_env_init(&writers), .write = discard};
    assert_ok(write_hdx(reader, NULL, 1, &sink));
    result.source_bytes = counted.peak_bytes;
    result.writer_bytes = writers.peak_bytes;
    hdx_buffer_free(&sink.bytes);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
    return result;
}

Test(native_bounds, memory_does_not_grow_with_the_contexts)
{
    const costs small = costs_of(30000), large = costs_of(300000);
    cr_assert_eq(large.opening_allocations, small.opening_allocations);
    cr_assert_leq(large.opening_bytes, small.opening_bytes + 2 * HDX_KIB); /* a run of the index */
    cr_assert_leq(large.cursor_bytes, small.cursor_bytes * 5 / 4);
    cr_assert_leq(large.source_bytes, small.source_bytes * 5 / 4);
    cr_assert_leq(large.writer_bytes, small.writer_bytes * 5 / 4);
}

Test(native_bounds, opening_reads_only_the_header_the_summary_and_the_directory)
{
    hdx_buffer file = regular_hdx(5000, 1, 1);
    hdx_reader *reader = open_hdx(&file, NULL);
    const hdx_reader_info *info = hdx_reader_get_info(reader);
    uint64_t total = 0;
    for (size_t i = 0; i < info->section_count; i++)
        total += info->sections[i].bytes;
    cr_assert_eq(total, file.size);
    const uint8_t *directory =
        file.data + file.size - info->sections[info->section_count - 1].bytes;
    hdx_reader_close(reader);

    /* The summary is the last block, and its index the first. */
    size_t index = HDX_HEADER_SIZE;
    for (const uint8_t *entry = directory; entry < file.data + file.size;
         entry += HDX_DIRECTORY_ENTRY_SIZE)
        index += hdx_load_u64(entry + 32);
    const size_t rest = index + HDX_INDEX_ENTRY_SIZE;
    memset(file.data + HDX_HEADER_SIZE, 0, hdx_load_u64(file.data + index) - HDX_HEADER_SIZE);
    memset(file.data + rest, 0, (size_t)(directory - file.data) - rest);
    reader = open_hdx(&file, NULL);
    cr_assert_eq(hdx_reader_get_info(reader)->record_count, 5000);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

/* The pages that a new cursor reads to find a record, on average. It allocates each. */
static size_t pages_per_look_up(size_t records, uint64_t step)
{
    enum {
        LOOK_UPS = 100,
        OTHER_ALLOCATIONS = 6 /* the cursor, four caches and the copy of the record */
    };
    hdx_buffer file = regular_hdx(records, step, 1);
    test_env counted;
    const hdx_reader_options options = {sizeof options, test_env_init(&counted)};
    hdx_reader *reader = open_hdx(&file, &options);
    counted.allocations = 0;
    for (uint64_t number = 1; number <= records; number += records / LOOK_UPS) {
        hdx_cursor *cursor;
        assert_ok(hdx_cursor_new(reader, &cursor, &test_error));
        assert_ok(hdx_cursor_find(cursor, number * step, &test_error));
        assert_status(
            hdx_cursor_find(cursor, number * step + (step > 1 ? 1 : records), &test_error),
            HDX_NOT_FOUND);
        hdx_cursor_free(cursor);
    }
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
    return counted.allocations / LOOK_UPS - OTHER_ALLOCATIONS;
}

Test(native_bounds, a_look_up_reads_few_pages_whatever_the_guids)
{
    enum {
        RECORDS = 1 << 16,
        PAGE_BITS = 7, /* 512 GUIDs fill a page */
        FEW = 3 + 3    /* a page of GUIDs, functions and records, and runs of their indexes */
    };
    cr_assert_leq(pages_per_look_up(RECORDS, UINT64_MAX / RECORDS), FEW);
    cr_assert_leq(pages_per_look_up(RECORDS, 1), FEW + 4 * PAGE_BITS);
    cr_assert_leq(pages_per_look_up(RECORDS, UINT64_C(1) << 40), FEW + 4 * PAGE_BITS);
}
