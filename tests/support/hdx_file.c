#include "support/hdx_file.h"

#include "heap/hdx/native.h"
#include "support/harness.h"

hdx_reader *open_hdx(const hdx_buffer *file, const hdx_reader_options *options)
{
    hdx_reader *reader;
    assert_ok(hdx_reader_open_buffer(file->data, file->size, options, &reader, &test_error));
    return reader;
}

hdx_status write_hdx(const hdx_reader *reader, const hdx_native_shape *shape, unsigned threads,
                     hdx_sink *sink)
{
    hdx_writing writing = {.env = sink->bytes.env, .sink = sink, .threads = threads};
    assert_ok(hdx_native_source(reader, HDX_FIELDS_EVERY, &writing.source, &test_error));
    const hdx_status status = shape ? hdx_native_write_shaped(&writing, shape, &test_error)
                                    : hdx_native_write(&writing, &test_error);
    hdx_source_close(writing.source);
    return status;
}

void reshape_hdx(hdx_buffer *file, hdx_native_shape shape)
{
    hdx_reader *reader = open_hdx(file, NULL);
    hdx_sink sink = hdx_memory_sink(file->env);
    assert_ok(write_hdx(reader, &shape, 1, &sink));
    hdx_reader_close(reader);
    hdx_buffer_free(file);
    *file = sink.bytes;
}

#define ADD(set, ...)                                                                              \
    assert_ok(hdx_set_add(catalog->env, &catalog->set, &(__VA_ARGS__), sizeof(__VA_ARGS__), NULL,  \
                          &test_error))

void enrich_hdx(hdx_buffer *file)
{
    hdx_reader *reader = open_hdx(file, NULL);
    hdx_sink sink = hdx_memory_sink(file->env);
    hdx_writing writing = {.env = file->env, .sink = &sink};
    assert_ok(hdx_native_source(reader, HDX_FIELDS_EVERY, &writing.source, &test_error));
    hdx_catalog *catalog = (hdx_catalog *)writing.source->catalog;
    const uint32_t last = hdx_set_count(&catalog->chains) - 1;
    const uint32_t id = hdx_set_array(&catalog->build_ids, uint32_t)[0];
    ADD(timeline, (hdx_heap_sample){7, 0, 100});
    ADD(timeline, (hdx_heap_sample){7, UINT64_MAX, UINT64_C(1) << 63, true, last});
    ADD(namesakes, (hdx_namesake){UINT64_MAX - 1, UINT64_MAX - 2, UINT32_MAX, 5, id, id, id, 9});
    ADD(module_paths, (hdx_module_path){id, id});
    assert_ok(hdx_native_write(&writing, &test_error));
    hdx_source_close(writing.source);
    hdx_reader_close(reader);
    hdx_buffer_free(file);
    *file = sink.bytes;
}

void assert_holds(const hdx_reader *reader, const profile_digest *expected)
{
    profile_digest found;
    assert_ok(profile_digest_read(reader, &found, &test_error));
    assert_quietly(found.records == expected->records);
    assert_quietly(found.alloc_sites == expected->alloc_sites);
    assert_quietly(found.call_sites == expected->call_sites);
    assert_quietly(found.functions == expected->functions);
    assert_quietly(found.data == expected->data);
    assert_quietly(found.traits == expected->traits);
}

void assert_same_bytes(const hdx_buffer *actual, const hdx_buffer *expected)
{
    assert_quietly(hdx_bytes_compare(hdx_buffer_bytes(actual), hdx_buffer_bytes(expected)) == 0);
}

hdx_buffer regular_hdx(size_t functions, uint64_t step, size_t contexts)
{
    hdx_builder *builder;
    assert_ok(hdx_builder_new(NULL, NULL, &builder, &test_error));
    uint64_t state = 1;
    for (uint64_t number = 1; number <= functions; number++) {
        for (uint32_t i = 0; i < contexts; i++) {
            const uint64_t guid = number * step;
            const hdx_frame frames[] = {
                {guid, 1, 1}, {guid, 2, i % 32}, {guid, 3, i / 32 % 32}, {guid, 4, i / 1024}};
            hdx_alloc_site site = {frames, contexts > 1 ? HDX_COUNT_OF(frames) : 1};
            site.counters.fields = HDX_FIELDS_CLANG;
            site.counters.values[HDX_ALLOC_COUNT] = 1;
            site.counters.values[HDX_TOTAL_SIZE] = random_next(&state);
            assert_ok(hdx_builder_add_context(builder, &site, &test_error));
        }
    }
    return profile_file_of(builder);
}

hdx_buffer scattered_profile(size_t functions, hdx_format format)
{
    const hdx_merge_options options = {.size = sizeof options, .format = format};
    hdx_builder *builder;
    assert_ok(hdx_builder_new(NULL, &options, &builder, &test_error));
    uint64_t state = 1;
    for (uint64_t number = 0; number < functions; number++) {
        hdx_frame frames[SCATTERED_DEPTH];
        for (size_t i = 0; i < SCATTERED_DEPTH; i++) {
            uint64_t function = i ? random_below(&state, functions) : number;
            frames[i] = (hdx_frame){random_next(&function), i ? 2 + state % 2 : 1, 3};
        }
        const hdx_alloc_site site = {frames, SCATTERED_DEPTH, {HDX_FIELDS_CLANG, .values = {0, 1}}};
        assert_ok(hdx_builder_add_context(builder, &site, &test_error));
    }
    return profile_file_of(builder);
}
