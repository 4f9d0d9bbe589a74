/* What holds for the cursors of every format: the walk over contexts, and how much they read. */
#include "container/container.h"
#include "heap/hdx/native.h"
#include "heap/llvm/read.h"
#include "support/harness.h"
#include "support/hdx_file.h"

#include <unistd.h>

static test_env counted;
static hdx_reader *reader;
static hdx_cursor *cursor;

/* The program is linked so that the library's pread() comes here. */
static size_t bytes_read;
ssize_t __real_pread64(int fd, void *into, size_t size, off_t offset);
ssize_t __wrap_pread64(int fd, void *into, size_t size, off_t offset);
ssize_t __wrap_pread64(int fd, void *into, size_t size, off_t offset)
{
    bytes_read += size;
    return __real_pread64(fd, into, size, offset);
}

static void open_file(const hdx_buffer *bytes, size_t cache_size)
{
    const hdx_env *env = test_env_init(&counted);
    const hdx_reader_options options = {.size = sizeof options, .cache_size = cache_size};
    int fd;
    hdx_file file;
    assert_ok(hdx_scratch_open(env, &fd, &test_error));
    cr_assert_eq(hdx_write_all(fd, 0, bytes->data, bytes->size), 0);
    assert_ok(hdx_file_adopt(env, "file", fd, &file, &test_error));
    const bool is_llvm = hdx_container_sniff(hdx_buffer_bytes(bytes));
    assert_ok(
        (is_llvm ? hdx_llvm_open : hdx_native_open)(env, &file, &options, &reader, &test_error));
    assert_ok(hdx_cursor_new(reader, &cursor, &test_error));
    bytes_read = 0;
}

static void close_file(void)
{
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    cr_assert_eq(counted.live_bytes, 0);
}

static const hdx_format formats[] = {HDX_FORMAT_HDX, HDX_FORMAT_LLVM};

enum {
    CONTEXTS = 300,
    STRAY_SIZE = 1000000
};

/* Context n has n bytes, and a site in which n % 5 functions are inlined, some of them twice. One
   more alloc site is in a record that is not its own. */
static hdx_buffer inlined_profile(hdx_format format)
{
    const hdx_merge_options options = {.size = sizeof options, .format = format};
    hdx_builder *builder;
    assert_ok(hdx_builder_new(NULL, &options, &builder, &test_error));
    hdx_frame frames[6];
    hdx_alloc_site site = {frames, 0, {HDX_FIELDS_CLANG}};
    for (uint32_t n = 1; n <= CONTEXTS; n++) {
        site.frame_count = n % 5 + 2;
        for (uint32_t i = 0; i < site.frame_count; i++)
            frames[i] = (hdx_frame){1 + (n % 7 + i) % 3, n % 11, i, i < n % 5};
        site.counters.values[HDX_TOTAL_SIZE] = n;
        assert_ok(hdx_builder_add_context(builder, &site, &test_error));
    }
    site.counters.values[HDX_TOTAL_SIZE] = STRAY_SIZE;
    assert_ok(hdx_builder_add_record(builder, &(hdx_record){99, &site, 1}, &test_error));
    return profile_file_of(builder);
}

static void assert_is_inlined_context(const hdx_alloc_site *site)
{
    const uint64_t size = site->counters.values[HDX_TOTAL_SIZE];
    const uint64_t n = size == STRAY_SIZE ? CONTEXTS : size;
    assert_quietly(site->frame_count == n % 5 + 2);
    for (uint32_t i = 0; i < site->frame_count; i++)
        assert_quietly(site->frames[i].function == 1 + (n % 7 + i) % 3 &&
                       site->frames[i].line_offset == n % 11 && site->frames[i].column == i);
}

/* Takes a step through the records, and gives the size of an alloc site if it meets one. */
static uint64_t step_through_records(bool *has_ended)
{
    const hdx_alloc_site *site;
    uint64_t guid;
    if (hdx_cursor_next_alloc_site(cursor, &site, &test_error) == HDX_OK) {
        assert_is_inlined_context(site);
        return site->counters.values[HDX_TOTAL_SIZE];
    }
    *has_ended = hdx_cursor_next(cursor, &guid, &test_error) == HDX_END;
    return 0;
}

Test(cursors, each_context_comes_once_beside_a_walk_through_its_copies)
{
    uint64_t with_copies = STRAY_SIZE;
    for (uint64_t n = 1; n <= CONTEXTS; n++)
        with_copies += n * (n % 5 + 1);
    for (size_t i = 0; i < 2 * HDX_COUNT_OF(formats); i++) {
        hdx_buffer file = inlined_profile(formats[i / 2]);
        open_file(&file, i % 2);
        uint64_t count = 0, once = 0, in_records = 0;
        bool has_ended = false;
        const hdx_alloc_site *context;
        for (; hdx_cursor_next_context(cursor, &context, &test_error) == HDX_OK; count++) {
            in_records += step_through_records(&has_ended);
            assert_is_inlined_context(context);
            once += context->counters.values[HDX_TOTAL_SIZE];
        }
        while (!has_ended)
            in_records += step_through_records(&has_ended);
        assert_status(hdx_cursor_next_context(cursor, &context, &test_error), HDX_END);
        cr_assert_eq(count, CONTEXTS + 1);
        cr_assert_eq(once, CONTEXTS * (CONTEXTS + 1) / 2 + STRAY_SIZE);
        cr_assert_eq(in_records, with_copies);
        close_file();
        hdx_buffer_free(&file);
    }
}

Test(cursors, a_walk_over_contexts_that_failed_never_seems_complete)
{
    for (size_t i = 0; i < HDX_COUNT_OF(formats); i++) {
        hdx_buffer file = inlined_profile(formats[i]);
        hdx_status status = HDX_ERR_MEMORY;
        for (size_t failing = 1; status == HDX_ERR_MEMORY; failing++) {
            open_file(&file, 0);
            counted.failing_allocation = counted.allocations + failing;
            const hdx_alloc_site *context;
            size_t count = 0;
            while ((status = hdx_cursor_next_context(cursor, &context, &test_error)) == HDX_OK)
                count++;
            assert_quietly(status == HDX_ERR_MEMORY || count == CONTEXTS + 1);
            assert_status(hdx_cursor_next_context(cursor, &context, &test_error), status);
            close_file();
        }
        hdx_buffer_free(&file);
    }
}

static void read_every_record(size_t functions)
{
    size_t frames = 0;
    const hdx_alloc_site *site;
    for (uint64_t guid; hdx_cursor_next(cursor, &guid, &test_error) == HDX_OK;)
        while (hdx_cursor_next_alloc_site(cursor, &site, &test_error) == HDX_OK)
            frames += site->frame_count;
    cr_assert_eq(frames, functions * SCATTERED_DEPTH);
}

Test(cursors, a_large_program_is_read_about_once)
{
    enum {
        FUNCTIONS = 80000
    };
    for (size_t i = 0; i < HDX_COUNT_OF(formats); i++) {
        hdx_buffer file = scattered_profile(FUNCTIONS, formats[i]);
        open_file(&file, 0);
        read_every_record(FUNCTIONS);
        cr_assert(bytes_read > file.size / 2 && bytes_read < 2 * file.size);
        bytes_read = 0;
        assert_ok(hdx_reader_verify(reader, &test_error));
        cr_assert_lt(bytes_read, 6 * file.size);
        close_file();
        hdx_buffer_free(&file);
    }
}

Test(cursors, a_cache_size_bounds_the_memory_for_a_large_program)
{
    enum {
        FUNCTIONS = 30000,
        CACHE_SIZE = 128 * HDX_KIB,
        FIXED_SIZE = 160 * HDX_KIB /* the cursor itself, and a batch */
    };
    for (size_t i = 0; i < HDX_COUNT_OF(formats); i++) {
        hdx_buffer file = scattered_profile(FUNCTIONS, formats[i]);
        open_file(&file, CACHE_SIZE);
        read_every_record(FUNCTIONS);
        cr_assert_lt(counted.peak_bytes, CACHE_SIZE + FIXED_SIZE);
        close_file();
        open_file(&file, 0);
        read_every_record(FUNCTIONS);
        cr_assert_gt(counted.peak_bytes, 2 * (CACHE_SIZE + FIXED_SIZE));
        close_file();
        hdx_buffer_free(&file);
    }
}
