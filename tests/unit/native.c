/* What goes into an .hdx file comes out again. */
#include "heap/hdx/native.h"

#include "base/varints.h"
#include "support/harness.h"
#include "support/hdx_file.h"

#include <pthread.h>

static const hdx_env plain_env = {.size = sizeof plain_env};
static const hdx_native_shape tiny_blocks = {
    .batch_size = 3, .page_size = 11, .is_compressed = true};

static hdx_builder *new_builder(void)
{
    hdx_builder *builder;
    assert_ok(hdx_builder_new(NULL, NULL, &builder, &test_error));
    return builder;
}

static hdx_cursor *new_cursor(const hdx_reader *reader)
{
    hdx_cursor *cursor;
    assert_ok(hdx_cursor_new(reader, &cursor, &test_error));
    return cursor;
}

static void assert_file_holds(const hdx_buffer *file, size_t cache_size,
                              const profile_digest *expected)
{
    const hdx_reader_options options = {.size = sizeof options, .cache_size = cache_size};
    hdx_reader *reader = open_hdx(file, &options);
    assert_ok(hdx_reader_verify(reader, &test_error));
    assert_holds(reader, expected);
    hdx_reader_close(reader);
}

Test(native, random_profiles_come_back_whole_in_blocks_and_caches_of_any_size)
{
    for (uint64_t seed = 0; seed < 120; seed++) {
        profile_digest expected;
        hdx_buffer file = random_profile_file(seed, seed % 40 == 39 ? 5000 : seed, NULL, &expected);
        assert_file_holds(&file, 0, &expected);
        const uint32_t size = 1 + (uint32_t)seed;
        reshape_hdx(&file, (hdx_native_shape){size, 3 * size - 2, seed % 2});
        assert_file_holds(&file, seed % 3 ? 4096 : 1, &expected);
        hdx_buffer_free(&file);
    }
}

Test(native, bytes_depend_neither_on_threads_nor_on_an_earlier_file)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        hdx_buffer original = random_profile_file(seed, 3000, NULL, NULL);
        hdx_reader *reader = open_hdx(&original, NULL);
        hdx_sink alone = hdx_memory_sink(&plain_env), together = alone, again = alone;
        assert_ok(write_hdx(reader, &tiny_blocks, 1, &alone));
        assert_ok(write_hdx(reader, &tiny_blocks, 2 + 2 * (unsigned)seed, &together));
        assert_same_bytes(&together.bytes, &alone.bytes);
        hdx_reader_close(reader);

        reader = open_hdx(&together.bytes, NULL);
        assert_ok(write_hdx(reader, NULL, 3, &again));
        assert_same_bytes(&again.bytes, &original);
        hdx_reader_close(reader);
        hdx_buffer *const all[] = {&original, &alone.bytes, &together.bytes, &again.bytes};
        for (size_t i = 0; i < HDX_COUNT_OF(all); i++)
            hdx_buffer_free(all[i]);
    }
}

Test(native, a_source_tells_how_each_context_differs_from_the_last)
{
    hdx_buffer file = random_profile_file(1, 2000, NULL, NULL);
    reshape_hdx(&file, tiny_blocks);
    hdx_reader *reader = open_hdx(&file, NULL);
    hdx_source *source;
    assert_ok(hdx_native_source(reader, HDX_FIELDS_CLANG, &source, &test_error));
    cr_assert_eq(source->catalog->fields_present, HDX_FIELDS_ALL);
    static hdx_trail trail;
    size_t changes[3] = {0};
    for (const hdx_context *context; hdx_source_next(source, &context, &test_error) == HDX_OK;) {
        hdx_context expected = *context;
        hdx_trail_follow(&trail, &expected);
        assert_quietly(context->change == expected.change && context->shared == expected.shared);
        assert_quietly((hdx_packed_fields(context->counters) & ~HDX_FIELDS_CLANG) == 0);
        changes[context->change]++;
    }
    cr_assert(changes[HDX_NEW_GROUP] && changes[HDX_NEW_STACK] && changes[HDX_SAME_STACK]);
    hdx_source_close(source);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

static void assert_same_field(const hdx_counters *one, const hdx_counters *all, unsigned field)
{
    assert_quietly(one->fields == (all->fields & HDX_FIELD_BIT(field)));
    for (unsigned i = 0; i < HDX_COUNT_OF(one->values); i++)
        assert_quietly(one->values[i] == (i == field ? all->values[i] : 0));
    assert_quietly(one->histogram_length == (field == 0 ? all->histogram_length : 0));
    for (size_t i = 0; i < one->histogram_length; i++)
        assert_quietly(one->histogram[i] == all->histogram[i]);
}

/* `whole` streams, and `part` looks each of its records up. */
static void assert_same_sites(hdx_cursor *part, hdx_cursor *whole, unsigned field)
{
    for (uint64_t guid; hdx_cursor_next(whole, &guid, &test_error) == HDX_OK;) {
        assert_ok(hdx_cursor_find(part, guid, &test_error));
        const hdx_alloc_site *expected, *site;
        while (hdx_cursor_next_alloc_site(whole, &expected, &test_error) == HDX_OK) {
            assert_ok(hdx_cursor_next_alloc_site(part, &site, &test_error));
            assert_same_field(&site->counters, &expected->counters, field);
        }
        assert_status(hdx_cursor_next_alloc_site(part, &site, &test_error), HDX_END);
    }
}

Test(native, each_field_can_be_read_alone)
{
    hdx_buffer file = random_profile_file(2, 300, NULL, NULL);
    hdx_reader *all = open_hdx(&file, NULL);
    cr_assert_eq(hdx_reader_get_info(all)->fields, HDX_FIELDS_ALL);
    for (unsigned field = 0; field <= HDX_LAST_LLVM_FIELD; field++) {
        const hdx_reader_options options = {.size = sizeof options, .fields = HDX_FIELD_BIT(field)};
        hdx_reader *one = open_hdx(&file, &options);
        hdx_cursor *part = new_cursor(one), *whole = new_cursor(all);
        assert_same_sites(part, whole, field);
        hdx_cursor_free(part);
        hdx_cursor_free(whole);
        hdx_reader_close(one);
    }
    hdx_reader_close(all);
    hdx_buffer_free(&file);
}

/* The sites of a record, in order, as one hash. */
static uint64_t summarize_record(hdx_cursor *cursor, uint64_t guid)
{
    uint64_t hash = 1;
    const hdx_alloc_site *site;
    const hdx_call_site *call;
    assert_ok(hdx_cursor_find(cursor, guid, &test_error));
    while (hdx_cursor_next_alloc_site(cursor, &site, &test_error) == HDX_OK) {
        hash = hash * 31 + site->counters.values[HDX_TOTAL_SIZE];
        for (size_t i = 0; i < site->frame_count; i++)
            hash = hash * 31 + site->frames[i].function + site->frames[i].line_offset;
    }
    while (hdx_cursor_next_call_site(cursor, &call, &test_error) == HDX_OK)
        hash = hash * 31 + call->callee_count + (call->frame_count ? call->frames->function : 0);
    return hash;
}

Test(native, a_subset_holds_the_whole_records_of_its_functions)
{
    hdx_buffer file = random_profile_file(3, 400, NULL, NULL);
    reshape_hdx(&file, tiny_blocks);
    hdx_reader *reader = open_hdx(&file, NULL);
    hdx_cursor *cursor = new_cursor(reader);
    uint64_t guids[] = {0, 0, 0x1234567812345678 /* has no record */};
    assert_ok(hdx_cursor_next(cursor, &guids[1], &test_error));
    while (hdx_cursor_next(cursor, &guids[0], &test_error) == HDX_OK) {
        hdx_sink sink = hdx_memory_sink(&plain_env);
        hdx_writing writing = {.env = &plain_env, .sink = &sink};
        assert_ok(
            hdx_native_subset(reader, HDX_FIELDS_ALL, guids, 3, &writing.source, &test_error));
        assert_ok(hdx_native_write(&writing, &test_error));
        hdx_source_close(writing.source);
        hdx_reader *subset = open_hdx(&sink.bytes, NULL);
        assert_ok(hdx_reader_verify(subset, &test_error));
        cr_assert_lt(hdx_reader_get_info(subset)->record_count,
                     hdx_reader_get_info(reader)->record_count);
        hdx_cursor *part = new_cursor(subset);
        for (size_t i = 0; i < 2; i++)
            cr_assert_eq(summarize_record(part, guids[i]), summarize_record(cursor, guids[i]));
        hdx_cursor_free(part);
        hdx_reader_close(subset);
        hdx_buffer_free(&sink.bytes);
        guids[1] = guids[0];
    }
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

static hdx_buffer one_context(bool with_bare_record)
{
    hdx_builder *builder = new_builder();
    const hdx_frame frame = {.function = hdx_guid("f")};
    const hdx_alloc_site site = {.frames = &frame, .frame_count = 1};
    const hdx_function other = {.guid = hdx_guid("g"), .name = "g"};
    assert_ok(hdx_builder_add_context(builder, &site, &test_error));
    assert_ok(hdx_builder_add_function(builder, &other, &test_error));
    if (with_bare_record)
        assert_ok(hdx_builder_add_record(builder, &(hdx_record){frame.function}, &test_error));
    return profile_file_of(builder);
}

Test(native, a_bare_record_of_a_function_with_sites_changes_no_byte)
{
    hdx_buffer with = one_context(true), without = one_context(false);
    assert_same_bytes(&with, &without);
    hdx_buffer_free(&with);
    hdx_buffer_free(&without);
}

Test(native, a_function_that_is_only_described_has_no_record)
{
    hdx_buffer file = one_context(false);
    hdx_reader *reader = open_hdx(&file, NULL);
    hdx_cursor *cursor = new_cursor(reader);
    const hdx_function *function;
    const hdx_alloc_site *site;
    cr_assert_eq(hdx_reader_get_info(reader)->record_count, 1);
    assert_ok(hdx_cursor_find_name(cursor, "f", &test_error));
    assert_status(hdx_cursor_find_name(cursor, "g", &test_error), HDX_NOT_FOUND);
    assert_status(hdx_cursor_next_alloc_site(cursor, &site, &test_error), HDX_END);
    assert_ok(hdx_cursor_describe(cursor, hdx_guid("g"), 0, &function, &test_error));
    cr_assert_str_eq(function->name, "g");
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

Test(native, keeps_the_deepest_stack_and_a_histogram_of_many_pages)
{
    enum {
        ENTRIES = 100000
    };
    hdx_frame *frames = hdx_new_array(&plain_env, hdx_frame, HDX_MAX_FRAMES);
    uint64_t *histogram = hdx_new_array(&plain_env, uint64_t, ENTRIES);
    for (uint32_t i = 0; i < HDX_MAX_FRAMES; i++)
        frames[i] = (hdx_frame){.function = 7, .line_offset = i % 1000};
    for (uint64_t i = 0; i < ENTRIES; i++)
        histogram[i] = i * i;
    const hdx_alloc_site deep = {
        frames, HDX_MAX_FRAMES, {HDX_FIELDS_HISTOGRAM, ENTRIES, histogram}};
    hdx_builder *builder = new_builder();
    assert_ok(hdx_builder_add_record(builder, &(hdx_record){7, &deep, 1}, &test_error));
    hdx_buffer file = profile_file_of(builder);

    hdx_reader *reader = open_hdx(&file, NULL);
    hdx_cursor *cursor = new_cursor(reader);
    const hdx_alloc_site *site;
    assert_ok(hdx_reader_verify(reader, &test_error));
    assert_ok(hdx_cursor_find(cursor, 7, &test_error));
    assert_ok(hdx_cursor_next_alloc_site(cursor, &site, &test_error));
    cr_assert(site->frame_count == HDX_MAX_FRAMES && site->counters.histogram_length == ENTRIES);
    for (uint32_t i = 0; i < HDX_MAX_FRAMES; i++)
        assert_quietly(site->frames[i].line_offset == i % 1000);
    cr_assert(memcmp(site->counters.histogram, histogram, ENTRIES * sizeof *histogram) == 0);
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
    hdx_free(&plain_env, frames);
    hdx_free(&plain_env, histogram);
}

Test(native, keeps_the_fields_that_llvm_lacks_in_the_contexts_that_have_them)
{
    enum {
        CONTEXTS = 500
    };
    hdx_builder *builder = new_builder();
    for (uint32_t n = 0; n < CONTEXTS; n++) {
        hdx_alloc_site site = {&(hdx_frame){1, n}, 1, {HDX_FIELDS_CLANG}};
        site.counters.fields |= n / 100 % 2 ? n % 16 << HDX_PEAK_BYTES : 0;
        for (int field = HDX_PEAK_BYTES; field <= HDX_ORIGIN; field++)
            site.counters.values[field] = (uint64_t)n << field;
        assert_ok(hdx_builder_add_context(builder, &site, &test_error));
    }
    hdx_buffer file = profile_file_of(builder);
    reshape_hdx(&file, (hdx_native_shape){100, 100});
    hdx_reader *reader = open_hdx(&file, NULL);
    assert_ok(hdx_reader_verify(reader, &test_error));
    hdx_cursor *cursor = new_cursor(reader);
    for (uint32_t n = 0; n < CONTEXTS; n++) {
        const hdx_alloc_site *site;
        assert_ok(hdx_cursor_next_context(cursor, &site, &test_error));
        const uint32_t extra = n / 100 % 2 ? n % 16 << HDX_PEAK_BYTES : 0;
        assert_quietly(site->counters.fields == (HDX_FIELDS_CLANG | extra));
        for (int field = HDX_PEAK_BYTES; field <= HDX_ORIGIN; field++)
            assert_quietly(site->counters.values[field] ==
                           (extra & HDX_FIELD_BIT(field) ? (uint64_t)n << field : 0));
    }
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

Test(native, each_frame_of_the_deepest_stacks_is_a_call_site_of_its_own)
{
    enum {
        DEPTH = 2 * HDX_MAX_CHAINS + 100
    };
    static hdx_frame frames[DEPTH];
    for (uint32_t i = 0; i < DEPTH; i++)
        frames[i] = (hdx_frame){1000 + i, .is_inline = i % 2 == 0};
    hdx_builder *builder = new_builder();
    assert_ok(hdx_builder_add_context(builder, &(hdx_alloc_site){frames, DEPTH}, &test_error));
    hdx_buffer file = profile_file_of(builder);
    hdx_reader *reader = open_hdx(&file, NULL);
    hdx_cursor *cursor = new_cursor(reader);
    for (uint32_t i = 1; i < DEPTH; i++) {
        const hdx_call_site *call;
        assert_ok(hdx_cursor_find(cursor, 1000 + i, &test_error));
        assert_ok(hdx_cursor_next_call_site(cursor, &call, &test_error));
        assert_quietly(call->frame_count == 2 && call->frames->function == 1000 + i / 2 * 2);
        assert_status(hdx_cursor_next_call_site(cursor, &call, &test_error), HDX_END);
    }
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

typedef struct reading {
    const hdx_reader *reader;
    profile_digest digest;
    hdx_status status;
} reading;

static void *read_on_thread(void *argument)
{
    reading *self = argument;
    self->status = profile_digest_read(self->reader, &self->digest, NULL);
    return NULL;
}

Test(native, threads_share_a_reader)
{
    enum {
        THREADS = 4
    };
    profile_digest expected;
    hdx_buffer file = random_profile_file(4, 5000, NULL, &expected);
    const hdx_reader_options options = {.size = sizeof options, .cache_size = 100000};
    hdx_reader *reader = open_hdx(&file, &options);
    pthread_t threads[THREADS];
    reading readings[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        readings[i].reader = reader;
        cr_assert_eq(pthread_create(&threads[i], NULL, read_on_thread, &readings[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        cr_assert_eq(pthread_join(threads[i], NULL), 0);
        cr_assert_eq(readings[i].status, HDX_OK);
        cr_assert(memcmp(&readings[i].digest, &expected, sizeof expected) == 0);
    }
    hdx_reader_close(reader);
    hdx_buffer_free(&file);
}

Test(varints, runs_are_as_single_ones_at_every_length)
{
    uint64_t state = 5, values[200], read[200];
    for (unsigned round = 0; round < 2000; round++) {
        const size_t count = random_below(&state, 200), skipped = random_below(&state, count + 1);
        const unsigned least_shift = round % 64;
        hdx_buffer single = {.env = &plain_env}, run = single;
        for (size_t i = 0; i < count; i++) {
            values[i] = random_next(&state) >> least_shift;
            values[i] >>= random_below(&state, 64 - least_shift);
            hdx_put_varint(&single, values[i]);
        }
        hdx_put_varints(&run, values, count);
        assert_same_bytes(&run, &single);
        hdx_scanner in = hdx_scan_bytes(hdx_buffer_bytes(&run), "run", 0);
        hdx_scan_skip_varints(&in, skipped);
        hdx_scan_varints(&in, read, count - skipped);
        assert_quietly(hdx_scan_ok(&in) && hdx_scan_left(&in) == 0);
        assert_quietly(memcmp(read, values + skipped, (count - skipped) * sizeof *read) == 0);
        hdx_scan_varints(&in, read, 1);
        assert_quietly(!hdx_scan_ok(&in));
        hdx_buffer_free(&single);
        hdx_buffer_free(&run);
    }
}
