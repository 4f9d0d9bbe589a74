/* The memory, the limits and the costs of LLVM's indexed format. tests/cli/test_llvm.py compares
   its bytes with LLVM's. Only the writer or the reader under test allocates through `counted`. */
#include "heap/collect/collector.h"
#include "heap/llvm/read.h"
#include "heap/llvm/write.h"
#include "heap/llvm/write_records.h"
#include "support/harness.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ROW_SIZE = 32, /* an index and the four default fields */
    CALLERS = 12
};

static const hdx_env plain;
static test_env counted;
static hdx_spool *spool;
static hdx_part *part;
static hdx_source *source;
static hdx_buffer file = {.env = &plain};

static void begin(void)
{
    test_env_init(&counted);
    assert_ok(hdx_spool_new(&plain, SIZE_MAX, &spool, &test_error));
    assert_ok(hdx_part_new(&plain, spool, HDX_FIELDS_ALL, 1, &part, &test_error));
}

static void end(void)
{
    hdx_part_free(part);
    hdx_spool_free(spool);
    hdx_buffer_free(&file);
    cr_assert_eq(counted.live_bytes, 0);
}

TestSuite(llvm, .init = begin, .fini = end);

static hdx_counters counters_of(uint64_t size)
{
    return (hdx_counters){.fields = HDX_FIELDS_ALL, .values = {0, 1, [HDX_TOTAL_SIZE] = size}};
}

/* Context number `size` of a site, in which function 2 * site + 1 is inlined into the next. */
static void make_frames(uint64_t site, uint64_t size, hdx_frame frames[2 + CALLERS])
{
    frames[0] = (hdx_frame){2 * site + 1, 1, 1, true};
    frames[1] = (hdx_frame){2 * site + 2, 2, 2, false};
    for (int i = 0; i < CALLERS; i++)
        frames[2 + i] = (hdx_frame){1000000 + (size >> i & 1), 3, 3, false};
}

static void add_contexts(uint64_t sites, uint64_t each)
{
    hdx_catalog *catalog = hdx_part_catalog(part);
    uint32_t room[HDX_MAX_CHAINS];
    for (uint64_t i = 0; i < sites * each; i++) {
        hdx_frame frames[2 + CALLERS];
        hdx_stack stack;
        const hdx_counters counters = counters_of(i % each);
        make_frames(i / each, i % each, frames);
        assert_ok(hdx_catalog_add_stack(catalog, frames, 2 + CALLERS, room, &stack, &test_error));
        assert_ok(hdx_part_add_context(part, &stack, &counters, &test_error));
        assert_ok(hdx_catalog_add_call_site(catalog, frames[1].function, stack.site, NULL, 0,
                                            &test_error));
    }
}

static void collect(void)
{
    hdx_collector *collector;
    assert_ok(hdx_collector_new(&plain, spool, &collector, &test_error));
    assert_ok(hdx_collector_commit(collector, part, &test_error));
    assert_ok(hdx_collector_finish(collector, 1, &source, &test_error));
}

static struct {
    size_t count, failing;
    size_t live_bytes[256]; /* at each write that appends */
} writes;

static hdx_status write_to_file(void *context, uint64_t offset, hdx_bytes data, hdx_error *err)
{
    (void)context;
    if (offset < file.size) {
        memcpy(file.data + offset, data.data, data.size);
        return HDX_OK;
    }
    writes.live_bytes[writes.count++ % HDX_COUNT_OF(writes.live_bytes)] = counted.live_bytes;
    if (writes.count == writes.failing)
        return hdx_fail(err, HDX_ERR_IO, NULL, "no room");
    hdx_put_bytes(&file, data.data, data.size);
    return HDX_OK;
}

/* Writes what the part holds to `file`. */
static hdx_status write_with(hdx_llvm_options options, size_t budget)
{
    collect();
    file.size = writes.count = 0;
    hdx_spool *tapes;
    assert_ok(hdx_spool_new(&counted.env, budget, &tapes, &test_error));
    hdx_sink sink = {.bytes.env = &counted.env, .write = write_to_file};
    hdx_writing writing = {.env = &counted.env, .source = source, .sink = &sink};
    const hdx_status status = hdx_llvm_write(&writing, tapes, &options, &test_error);
    hdx_buffer_free(&sink.bytes);
    hdx_spool_free(tapes);
    hdx_source_close(source);
    cr_assert_eq(counted.live_bytes, 0);
    return status;
}

static hdx_status write_default(void)
{
    return write_with((hdx_llvm_options){0}, SIZE_MAX);
}

/* Opens `file` as a descriptor, so that it is read through the caches. */
static hdx_file on_disk(const hdx_env *env)
{
    int fd;
    hdx_file opened;
    assert_ok(hdx_scratch_open(&plain, &fd, &test_error));
    cr_assert_eq(hdx_write_all(fd, 0, file.data, file.size), 0);
    assert_ok(hdx_file_adopt(env, "file", fd, &opened, &test_error));
    return opened;
}

static hdx_reader *reader;
static hdx_cursor *cursor;

static void open_file(size_t cache_size)
{
    hdx_file opened = on_disk(&counted.env);
    const hdx_reader_options options = {.size = sizeof options, .cache_size = cache_size};
    assert_ok(hdx_llvm_open(&counted.env, &opened, &options, &reader, &test_error));
    assert_ok(hdx_cursor_new(reader, &cursor, &test_error));
}

static void close_file(void)
{
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
}

static hdx_status load_file(void)
{
    hdx_file opened = on_disk(&plain);
    const hdx_status status = hdx_llvm_load(&plain, &opened, part, &test_error);
    hdx_file_close(&plain, &opened);
    return status;
}

/* The current record must be that of add_contexts(). */
static void assert_record(uint64_t guid, uint64_t each)
{
    const hdx_alloc_site *site;
    const hdx_call_site *call;
    if (guid % 2 == 0) {
        assert_ok(hdx_cursor_next_call_site(cursor, &call, &test_error));
        assert_quietly(call->frame_count == 2 && call->frames[1].function == guid);
    }
    uint64_t sum = 0;
    for (uint64_t i = 0; i < each; i++) {
        hdx_frame frames[2 + CALLERS];
        assert_ok(hdx_cursor_next_alloc_site(cursor, &site, &test_error));
        sum += site->counters.values[HDX_TOTAL_SIZE];
        make_frames((guid - 1) / 2, site->counters.values[HDX_TOTAL_SIZE], frames);
        assert_quietly(site->frame_count == 2 + CALLERS);
        for (size_t k = 0; k < site->frame_count; k++)
            assert_quietly(site->frames[k].function == frames[k].function &&
                           site->frames[k].is_inline == frames[k].is_inline);
    }
    assert_quietly(sum == each * (each - 1) / 2);
    assert_status(hdx_cursor_next_alloc_site(cursor, &site, &test_error), HDX_END);
    assert_status(hdx_cursor_next_call_site(cursor, &call, &test_error), HDX_END);
}

static void assert_records(uint64_t sites, uint64_t each)
{
    uint64_t guid;
    for (uint64_t i = 0; i < 2 * sites; i++) {
        assert_ok(hdx_cursor_next(cursor, &guid, &test_error));
        assert_record(guid, each);
    }
    assert_status(hdx_cursor_next(cursor, &guid, &test_error), HDX_END);
}

Test(llvm, live_bytes_fall_while_the_table_is_emitted)
{
    const size_t sites = 40, each = 2000;
    add_contexts(sites, each);
    assert_ok(write_default());
    const size_t *live = writes.live_bytes;
    size_t peak = 0;
    for (size_t i = 0; i < writes.count; i++)
        peak = live[i] > live[peak] ? i : peak;
    const size_t rows = sites * each * ROW_SIZE, last = writes.count - 1;
    cr_assert_gt(live[peak], rows);
    cr_assert_lt(live[peak], 2 * rows, "the two records of a site share its rows");
    cr_assert_lt(live[(peak + last) / 2], live[peak] - rows / 3);
    cr_assert_lt(live[last], live[peak] - rows * 9 / 10);
}

static size_t highest_write(void)
{
    size_t peak = 0;
    for (size_t i = 0; i < writes.count; i++)
        peak = writes.live_bytes[i] > writes.live_bytes[peak] ? i : peak;
    return peak;
}

/* These records share a few rows, so only their own vectors can make the difference. */
Test(llvm, each_record_frees_its_vectors_as_it_is_emitted)
{
    enum {
        records = 200,
        each = 200
    };
    for (uint32_t site = 0; site < each; site++) {
        hdx_frame frames[records];
        hdx_stack stack = {0};
        const hdx_counters counters = counters_of(1);
        for (uint32_t i = 0; i < records; i++)
            frames[i] = (hdx_frame){i, i ? 0 : site, 0, i + 1 < records};
        assert_ok(hdx_catalog_add_frames(hdx_part_catalog(part), frames, records, &stack.site,
                                         &test_error));
        assert_ok(hdx_part_add_context(part, &stack, &counters, &test_error));
    }
    assert_ok(write_default());
    const size_t vectors = (size_t)records * each * sizeof(hdx_llvm_group *);
    const size_t *live = writes.live_bytes;
    cr_assert_geq(writes.count, 9);
    for (size_t i = writes.count / 2; i < writes.count / 2 + 3; i++)
        cr_assert_lt(live[i], live[i - 1] - vectors / 20);
}

/* The stacks are most of this file. */
Test(llvm, the_stacks_of_section_2_are_freed_as_they_are_emitted)
{
    const size_t sites = 20, each = 2000, stacks = sites * each * (2 + CALLERS) * sizeof(uint64_t);
    add_contexts(sites, each);
    assert_ok(write_with((hdx_llvm_options){.memprof_version = HDX_MEMPROF_V2}, SIZE_MAX));
    const size_t *live = writes.live_bytes, peak = highest_write();
    cr_assert_gt(live[peak], stacks);
    cr_assert_lt(live[(peak + 3 * writes.count) / 4], stacks / 2);
    cr_assert_lt(live[writes.count - 2], stacks / 4);
}

/* The frames are the catalog's, so their table has nothing to free, and must take nothing. */
Test(llvm, the_frame_table_takes_no_memory_for_its_items)
{
    const size_t frames = 200000;
    for (uint32_t i = 0, id; i < frames; i++)
        assert_ok(
            hdx_catalog_add_frame(hdx_part_catalog(part), (hdx_frame){1, i}, &id, &test_error));
    assert_ok(write_with((hdx_llvm_options){.memprof_version = HDX_MEMPROF_V2}, 0));
    cr_assert_gt(file.size, frames * HDX_LLVM_FRAME_SIZE);
    cr_assert_lt(counted.peak_bytes, frames * HDX_LLVM_FRAME_SIZE / 4);
}

Test(llvm, a_huge_record_is_freed_in_batches)
{
    const size_t each = 50000;
    add_contexts(1, each);
    assert_ok(write_default());
    const size_t *last = &writes.live_bytes[writes.count - 1];
    for (int i = -8; i < -2; i++)
        cr_assert_lt(last[i + 1], last[i] - HDX_SINK_BUFFER_SIZE / 2);
}

/* write_with() checks that nothing stays allocated, and the allocator that nothing goes twice. */
Test(llvm, each_record_is_released_once_whichever_write_fails)
{
    hdx_status status = HDX_ERR_IO;
    while (status == HDX_ERR_IO) {
        writes.failing++;
        add_contexts(8, 1500);
        status = write_default();
    }
    cr_assert(status == HDX_OK && writes.failing > 6);
}

Test(llvm, the_bytes_do_not_depend_on_the_budget_and_the_memory_does)
{
    for (hdx_memprof_version version = HDX_MEMPROF_V0; version <= HDX_MEMPROF_V4; version++) {
        const hdx_llvm_options options = {.memprof_version = version, .full_schema = true};
        add_contexts(10, 2000);
        assert_ok(write_with(options, SIZE_MAX));
        hdx_buffer expected = file;
        const size_t unlimited = atomic_exchange(&counted.peak_bytes, 0);
        file = (hdx_buffer){.env = &plain};
        add_contexts(10, 2000);
        assert_ok(write_with(options, 0));
        cr_assert_eq(hdx_bytes_compare(hdx_buffer_bytes(&expected), hdx_buffer_bytes(&file)), 0);
        cr_assert_lt(counted.peak_bytes, unlimited / 2);
        hdx_buffer_free(&expected);
    }
}

Test(llvm, every_section_in_every_container_is_streamed_and_searched)
{
    for (uint32_t i = 0; i < 5 * 6; i++) {
        const uint32_t section = i % 5, container = 8 + i / 5;
        add_contexts(7, 90);
        assert_ok(write_with((hdx_llvm_options){.memprof_version = HDX_MEMPROF_V0 + section,
                                                .container_version = container},
                             SIZE_MAX));
        open_file(i % 2); /* the default cache, or the smallest */
        const hdx_reader_info *info = hdx_reader_get_info(reader);
        cr_assert(info->version == section && info->container_version == container);
        cr_assert(info->record_count == 14 && !info->has_pgo_counters);
        assert_ok(hdx_reader_verify(reader, &test_error));
        assert_ok(hdx_cursor_find(cursor, 6, &test_error));
        assert_record(6, 90);
        assert_status(hdx_cursor_find(cursor, 15, &test_error), HDX_NOT_FOUND);
        assert_records(7, 90);
        close_file();
    }
}

/* How many lines of a tool's output on `file` contain `text`. */
static size_t count_lines(const char *tool, const char *text)
{
    hdx_file opened = on_disk(&plain);
    char line[PATH_MAX];
    (void)snprintf(line, sizeof line, "%s /proc/%d/fd/%d", tool, getpid(), opened.fd);
    FILE *output = popen(line, "r"); /* NOLINT(*-command-processor,cert-env33-c): a fixed command */
    cr_assert(output);
    size_t count = 0;
    while (fgets(line, sizeof line, output))
        count += strstr(line, text) != NULL;
    cr_assert_eq(pclose(output), 0, "%s failed", tool);
    hdx_file_close(&plain, &opened);
    return count;
}

Test(llvm, llvm_profdata_and_profcanon_read_every_container)
{
    for (uint32_t container = 8; container <= 13; container++) {
        add_contexts(2, 5);
        assert_ok(write_with((hdx_llvm_options){.container_version = container}, SIZE_MAX));
        cr_assert_eq(count_lines("llvm-profdata-22 show --memory", "Callstack:"), 20);
        cr_assert_eq(count_lines("'" SOURCE_DIR "/tests/profcanon'", "alloc ["), 20);
    }
}

static size_t heap_to_stream(uint64_t sites, uint64_t each)
{
    add_contexts(sites, each);
    assert_ok(write_default());
    counted.peak_bytes = 0;
    open_file(0);
    assert_records(sites, each);
    close_file();
    return counted.peak_bytes;
}

Test(llvm, streaming_ten_times_as_many_contexts_takes_no_more_heap)
{
    const size_t heap = heap_to_stream(100, 1000);
    cr_assert_leq(heap_to_stream(100, 10000), heap);
    cr_assert_lt(heap, file.size / 8);
}

Test(llvm, only_the_chosen_functions_get_records)
{
    const uint64_t only[] = {3, 6, 99};
    add_contexts(5, 10);
    assert_ok(write_with((hdx_llvm_options){.only = only, .only_count = 3}, SIZE_MAX));
    open_file(0);
    cr_assert_eq(hdx_reader_get_info(reader)->record_count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_ok(hdx_cursor_find(cursor, only[i], &test_error));
        assert_record(only[i], 10);
    }
    close_file();
}

Test(llvm, every_truncation_is_refused_by_name)
{
    for (hdx_memprof_version version = HDX_MEMPROF_V0; version <= HDX_MEMPROF_V4; version++) {
        add_contexts(1, 2);
        assert_ok(write_with((hdx_llvm_options){.memprof_version = version}, SIZE_MAX));
        for (size_t size = 0; size < file.size; size++) {
            hdx_file cut;
            assert_ok(hdx_file_wrap(&counted.env, "cut", file.data, size, &cut, &test_error));
            assert_status(hdx_llvm_open(&counted.env, &cut, NULL, &reader, &test_error),
                          HDX_ERR_CORRUPT);
            assert_quietly(strcmp(test_error.file, "cut") == 0);
        }
    }
}

static hdx_stack long_stack(size_t length, uint64_t function, uint32_t room[HDX_MAX_CHAINS])
{
    hdx_frame *frames = calloc(length, sizeof *frames);
    for (size_t i = 0; i < length; i++)
        frames[i] = (hdx_frame){function, (uint32_t)i % 7, 0, false};
    hdx_stack stack;
    assert_ok(
        hdx_catalog_add_stack(hdx_part_catalog(part), frames, length, room, &stack, &test_error));
    free(frames);
    return stack;
}

/* Decoding a stack for each record would pass the limit on effort. */
Test(llvm, long_stacks_that_many_records_name_are_stored_and_decoded_once)
{
    const size_t length = 200000, records = 2000;
    for (hdx_memprof_version version = HDX_MEMPROF_V2; version <= HDX_MEMPROF_V3; version++) {
        uint32_t rooms[2][HDX_MAX_CHAINS];
        const hdx_stack stacks[] = {long_stack(length, 1, rooms[0]),
                                    long_stack(length, 2, rooms[1])};
        const hdx_counters counters = counters_of(8);
        for (size_t i = 0; i < records; i++)
            assert_ok(hdx_part_add_copy(part, 10 + i, &stacks[i % 2], &counters, &test_error));
        const hdx_llvm_options options = {.memprof_version = version};
        assert_ok(write_with(options, SIZE_MAX));
        const size_t size = file.size, id_size = version == HDX_MEMPROF_V2 ? 8 : 4;
        cr_assert_lt(size, 2 * length * id_size + records * 128);
        open_file(0);
        assert_ok(hdx_reader_verify(reader, &test_error));
        close_file();
        assert_ok(load_file());
        assert_ok(write_with(options, SIZE_MAX));
        cr_assert_eq(file.size, size);
    }
}

/* Sites of their own under one long root. */
static void add_fan(uint64_t root, size_t root_length, uint64_t sites)
{
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack = long_stack(root_length, root, room);
    const hdx_counters counters = counters_of(8);
    for (uint64_t i = 0; i < sites; i++) {
        const hdx_frame leaf = {10 + i, 0, 0, false};
        assert_ok(hdx_catalog_add_frames(hdx_part_catalog(part), &leaf, 1, &stack.site, NULL));
        assert_ok(hdx_part_add_context(part, &stack, &counters, &test_error));
    }
}

Test(llvm, a_long_root_under_many_sites_is_stored_and_decoded_once)
{
    const size_t length = 200000, sites = 2000;
    add_fan(1, length, sites);
    assert_ok(write_default());
    const size_t size = file.size;
    cr_assert_lt(size, 4 * length + sites * 160);
    open_file(0);
    assert_ok(hdx_reader_verify(reader, &test_error));
    close_file();
    assert_ok(load_file());
    assert_ok(write_default());
    cr_assert_eq(file.size, size);
}

Test(llvm, long_roots_that_take_turns_are_not_stored_for_each_site)
{
    const size_t length = 100000, sites = 100;
    for (uint64_t root = 1; root <= 3; root++)
        add_fan(root, length, sites);
    assert_ok(write_default());
    cr_assert_lt(file.size, (2 * length + sites * HDX_MAX_CHAINS) * 3 * 4);
}

/* Stacks of 1,020 to 1,027 chains with one root: on both sides of where the cut changes. */
Test(llvm, stacks_around_the_most_chains_are_cut_alike_when_loaded)
{
    const hdx_counters counters = counters_of(8);
    hdx_frame frames[HDX_MAX_CHAINS + 4];
    for (uint32_t i = 0; i < HDX_COUNT_OF(frames); i++)
        frames[i] = (hdx_frame){1, i, 0, i == 500};
    uint32_t room[HDX_MAX_CHAINS];
    for (size_t leaf = 0; leaf < 8; leaf++) {
        for (frames[leaf].column = 2; frames[leaf].column > 0; frames[leaf].column--) {
            hdx_stack stack;
            assert_ok(hdx_catalog_add_stack(hdx_part_catalog(part), frames + leaf,
                                            HDX_COUNT_OF(frames) - leaf, room, &stack, NULL));
            assert_ok(hdx_part_add_context(part, &stack, &counters, &test_error));
        }
    }
    const uint32_t chains = hdx_set_count(&hdx_part_catalog(part)->chains);
    assert_ok(write_with((hdx_llvm_options){.memprof_version = HDX_MEMPROF_V2}, SIZE_MAX));
    assert_ok(load_file());
    cr_assert_eq(hdx_set_count(&hdx_part_catalog(part)->chains), chains);
}

/* Giving each stack another length leaves them nothing in common that the reader could see. */
Test(llvm, stacks_that_unfold_out_of_all_proportion_are_refused)
{
    const uint32_t length = 200000, sites = 2000;
    add_fan(1, length, sites);
    assert_ok(write_default());
    open_file(0);
    size_t array = 0;
    const hdx_section *section = hdx_reader_get_info(reader)->sections;
    for (; strcmp(section->name, "stacks") != 0; section++)
        array += section->bytes;
    const size_t words = section->bytes / 4;
    for (size_t i = 0; i < words; i++)
        if (hdx_load_u32(file.data + array + 4 * i) == length)
            hdx_store_u32(file.data + array + 4 * i, length - (uint32_t)i);
    close_file();
    open_file(0);
    assert_status(hdx_reader_verify(reader, &test_error), HDX_ERR_LIMIT);
    cr_assert(strstr(test_error.message, "64 more for each byte"));
    close_file();
}

static hdx_status write_records_in_one_bucket(uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        assert_ok(hdx_catalog_add_bare_record(hdx_part_catalog(part), i << 32, &test_error));
    return write_default();
}

Test(llvm, a_bucket_is_filled_to_its_16_bits_and_no_further)
{
    assert_ok(write_records_in_one_bucket(UINT16_MAX));
    open_file(0);
    assert_ok(hdx_reader_verify(reader, &test_error));
    assert_ok(hdx_cursor_find(cursor, (uint64_t)(UINT16_MAX - 1) << 32, &test_error));
    close_file();
    assert_status(write_records_in_one_bucket(UINT16_MAX + 1), HDX_ERR_LIMIT);
    cr_assert(strstr(test_error.message, "65535") && strstr(test_error.hint, ".hdx"));
}

Test(llvm, an_index_beyond_32_bits_is_refused)
{
    uint32_t room[HDX_MAX_CHAINS];
    const hdx_stack stack = long_stack(10, 1, room);
    hdx_sink sink = hdx_memory_sink(&counted.env);
    hdx_llvm_array array = {.catalog = hdx_part_catalog(part),
                            .spool = spool,
                            .out = &sink,
                            .height = UINT32_MAX - 13,
                            .chunk.env = &counted.env};
    assert_ok(hdx_vec_push(&counted.env, &array.segment_ends, array.height, &test_error));
    uint64_t ticket;
    assert_ok(hdx_llvm_array_add(&array, &stack, 0, &ticket, &test_error));
    assert_status(hdx_llvm_array_add(&array, &stack, 0, &ticket, &test_error), HDX_ERR_LIMIT);
    cr_assert(strstr(test_error.hint, "hdx_merge_options.combine"));
    hdx_llvm_array_free(&array);
}

Test(llvm, a_counter_beyond_32_bits_is_capped_with_a_warning)
{
    uint32_t room[HDX_MAX_CHAINS];
    const hdx_stack stack = long_stack(1, 1, room);
    hdx_counters counters = counters_of(UINT64_C(1) << 40);
    counters.values[HDX_MIN_SIZE] = UINT64_C(1) << 35;
    assert_ok(hdx_part_add_context(part, &stack, &counters, &test_error));
    assert_ok(write_with((hdx_llvm_options){.full_schema = true}, SIZE_MAX));
    cr_assert(counted.warnings == 1 && strstr(counted.last_warning.message, "32 bits"));

    const hdx_alloc_site *site;
    open_file(0);
    assert_ok(hdx_cursor_find(cursor, 1, &test_error));
    assert_ok(hdx_cursor_next_alloc_site(cursor, &site, &test_error));
    counters.values[HDX_MIN_SIZE] = UINT32_MAX;
    cr_assert_arr_eq(site->counters.values, counters.values, sizeof counters.values);
    close_file();
}
