#include "support/hdx_file.h"

#include "native/native.h"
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
