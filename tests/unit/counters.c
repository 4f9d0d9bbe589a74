/* The cursor over PGO counters, and what the writer keeps alive. */
#include "counters/write_indexed.h"
#include "heap/llvm/read.h"
#include "support/harness.h"

#include <stdio.h>

enum {
    FUNCTIONS = 2000,
    COUNTERS = 200
};

static test_env counted;

/* Function n is "fN", with the hash n, and counter i at n + i. Every tenth has a second record,
   which has a bitmap and a site of memory sizes. */
static void fill(hdx_pgo_store *store)
{
    static const hdx_pgo_value values[] = {{16, 3}, {8, 9}};
    static const hdx_pgo_site site = {values, 2};
    static const uint8_t bitmap[] = {5, 128, 1};
    for (uint64_t n = 0; n < FUNCTIONS; n++) {
        char name[16];
        uint64_t counters[COUNTERS];
        (void)snprintf(name, sizeof name, "f%u", (unsigned)n);
        for (size_t i = 0; i < COUNTERS; i++)
            counters[i] = n + i;
        hdx_pgo_record record = {
            .name = name, .hash = n, .counters = counters, .counter_count = COUNTERS};
        assert_ok(hdx_pgo_add_record(store, &record, &test_error));
        if (n % 10)
            continue;
        record.hash += FUNCTIONS;
        record.bitmap = bitmap;
        record.bitmap_size = sizeof bitmap;
        record.sites[HDX_PGO_MEMORY_SIZES] = &site;
        record.site_counts[HDX_PGO_MEMORY_SIZES] = 1;
        assert_ok(hdx_pgo_add_record(store, &record, &test_error));
    }
}

/* Gives the bytes that writing freed. */
static size_t write_all(uint32_t container, hdx_sink *sink)
{
    hdx_pgo_store store = {.env = test_env_init(&counted), .kind = HDX_PGO_IR};
    hdx_pgo_result result;
    fill(&store);
    assert_ok(hdx_pgo_settle(&store, NULL, &result, &test_error));
    const size_t before = counted.live_bytes;
    assert_ok(hdx_pgo_write_indexed(&result, container, sink, &test_error));
    const size_t freed = before - counted.live_bytes;
    hdx_vec_free(store.env, &result.order);
    hdx_pgo_store_free(&store);
    cr_assert_eq(counted.live_bytes, 0);
    return freed;
}

static const hdx_env plain = {.size = sizeof plain};

Test(counters, the_writer_frees_every_function_that_it_emits)
{
    hdx_sink sink = hdx_memory_sink(&plain);
    cr_assert_geq(write_all(13, &sink), sizeof(uint64_t) * COUNTERS * FUNCTIONS * 11 / 10);
    hdx_buffer_free(&sink.bytes);
}

static void check_second_record(hdx_pgo_cursor *cursor)
{
    const hdx_pgo_record *record;
    assert_ok(hdx_pgo_cursor_find(cursor, "f70", 1, &record, &test_error));
    cr_assert_eq(record->hash, FUNCTIONS + 70);
    cr_assert_eq(record->bitmap_size, 3);
    cr_assert_eq(record->bitmap[1], 128);
    cr_assert_eq(record->site_counts[HDX_PGO_CALL_TARGETS], 0);
    const hdx_pgo_site site = record->sites[HDX_PGO_MEMORY_SIZES][0];
    cr_assert(site.value_count == 2 && site.values[0].value == 8 && site.values[1].count == 3);
    cr_assert_eq(hdx_pgo_cursor_find(cursor, record->name, 2, &record, NULL), HDX_NOT_FOUND);
    cr_assert_eq(hdx_pgo_cursor_find(cursor, "g", 0, &record, NULL), HDX_NOT_FOUND);
}

Test(counters, a_cursor_streams_and_finds_in_little_memory)
{
    for (uint32_t container = 11; container <= 14; container++) {
        hdx_sink sink = hdx_memory_sink(&plain);
        (void)write_all(container, &sink);
        const hdx_env *env = test_env_init(&counted);
        hdx_file file;
        hdx_reader *reader;
        hdx_pgo_cursor *cursor;
        assert_ok(hdx_file_wrap(env, "file", sink.bytes.data, sink.bytes.size, &file, &test_error));
        assert_ok(hdx_llvm_open(env, &file, NULL, &reader, &test_error));
        assert_ok(hdx_pgo_cursor_new(reader, &cursor, &test_error));
        cr_assert_eq(hdx_pgo_cursor_kind(cursor), HDX_PGO_IR);
        size_t seen = 0;
        for (const hdx_pgo_record *it; hdx_pgo_cursor_next(cursor, &it, NULL) == HDX_OK; seen++) {
            cr_assert_eq(it->counters[COUNTERS - 1], it->hash % FUNCTIONS + COUNTERS - 1);
            check_second_record(cursor);
            cr_assert_lt(counted.live_bytes, 32 * HDX_KIB);
        }
        cr_assert_eq(seen, FUNCTIONS * 11 / 10);
        hdx_pgo_cursor_free(cursor);
        hdx_reader_close(reader);
        cr_assert_eq(counted.live_bytes, 0);
        hdx_buffer_free(&sink.bytes);
    }
}
