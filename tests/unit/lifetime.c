/* What is live in each phase of a merge. The profiled binary is this program itself, and the heap
   is measured at malloc(), so other libraries' memory counts. */
#include "base/buffer.h"
#include "base/file.h"
#include "heap/symbolize/symbolize.h"
#include "support/harness.h"

#include <heapdex/merge.h>

#include <malloc.h>

enum {
    ADDRESSES = 40,
    CONTEXTS = 2000,
    DEPTH = 30,
    INPUTS = 5
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizers choose these names. */
__attribute__((weak)) size_t __sanitizer_get_current_allocated_bytes(void);
__typeof__(hdx_symbolize) __real_hdx_symbolize, __wrap_hdx_symbolize;

static size_t heap_in_use(void)
{
    if (__sanitizer_get_current_allocated_bytes)
        return __sanitizer_get_current_allocated_bytes();
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static struct {
    test_env counted;
    void *(*reallocate)(void *, void *, size_t);
    size_t calls, addresses;
    bool is_symbolizing;
    size_t before, during, after;
    size_t foreign_while_writing; /* the most that was not heapdex's own */
} seen;

hdx_status __wrap_hdx_symbolize(const hdx_binaries *binaries, const hdx_binary *binary,
                                const hdx_symbolize_options *options, const uint64_t *addresses,
                                size_t count, hdx_catalog *catalog, uint32_t *chains,
                                hdx_error *err)
{
    seen.calls++;
    seen.addresses += count;
    seen.before = heap_in_use();
    seen.is_symbolizing = true;
    const hdx_status status =
        __real_hdx_symbolize(binaries, binary, options, addresses, count, catalog, chains, err);
    seen.is_symbolizing = false;
    seen.after = heap_in_use();
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void *watch(void *context, void *block, size_t size)
{
    if (seen.is_symbolizing)
        seen.during = HDX_MAX(seen.during, heap_in_use());
    return seen.reallocate(context, block, size);
}

static int discard(void *context, const void *data, size_t size)
{
    (void)context, (void)data, (void)size;
    return 0;
}

static void on_progress(void *context, const char *step, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    if (strcmp(step, "writing") == 0)
        seen.foreign_while_writing = heap_in_use() - seen.counted.live_bytes;
}

/* A raw profile of version 3 whose addresses lie in watch(). */
static void make_dump(hdx_buffer *out, const hdx_binary *self)
{
    extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier) */
    const uint64_t code = (uint64_t)watch;
    const uint64_t bias =
        self->segments.items[0].address < 0x400000 ? (uint64_t)__executable_start : 0;
    const uint64_t mibs = 48 + 8 + 64, stacks = mibs + 8 + CONTEXTS * UINT64_C(140);
    const uint64_t size = stacks + 8 + UINT64_C(8) * CONTEXTS * (2 + DEPTH);
    const uint64_t head[] = {
        0xff6d70726f667281,   3, size, 48, mibs, stacks, 1, code, code + ADDRESSES, bias,
        self->build_id_length};
    for (size_t i = 0; i < HDX_COUNT_OF(head); i++)
        hdx_put_u64(out, head[i]);
    hdx_put_bytes(out, self->build_id, 32);
    hdx_put_u64(out, CONTEXTS);
    for (uint64_t id = 1; id <= CONTEXTS; id++) {
        hdx_put_u64(out, id);
        hdx_put_zeros(out, 132);
    }
    uint64_t random = 1;
    hdx_put_u64(out, CONTEXTS);
    for (uint64_t id = 1; id <= CONTEXTS; id++) {
        hdx_put_u64(out, id);
        hdx_put_u64(out, DEPTH);
        for (int i = 0; i < DEPTH; i++)
            hdx_put_u64(out, code + random_below(&random, ADDRESSES));
    }
}

Test(lifetime, each_phase_of_a_merge_frees_its_memory_before_the_next)
{
    const hdx_env plain = {0};
    char path[] = "/proc/self/exe", *paths[] = {path};
    hdx_binaries binaries;
    hdx_buffer dump = {.env = &plain};
    assert_ok(hdx_binaries_open(&plain, &(hdx_paths){paths, 1, 1}, &(hdx_paths){0}, &binaries,
                                &test_error));
    make_dump(&dump, binaries.list.items);
    hdx_binaries_close(&binaries);
    int fd;
    char raw[64];
    assert_ok(hdx_scratch_open(&plain, &fd, &test_error));
    cr_assert_eq(hdx_write_all(fd, 0, dump.data, dump.size), 0);
    (void)snprintf(raw, sizeof raw, "/proc/self/fd/%d", fd);

    hdx_env env = *test_env_init(&seen.counted);
    seen.reallocate = env.reallocate;
    env.reallocate = watch;
    env.on_progress = on_progress;
    hdx_inputs *inputs;
    assert_ok(hdx_inputs_new(&env, &inputs, &test_error));
    assert_ok(hdx_inputs_add_binary(inputs, path, &test_error));
    for (int i = 0; i < INPUTS; i++)
        assert_ok(hdx_inputs_add_path(inputs, raw, 1, &test_error));
    const hdx_destination nowhere = {.size = sizeof nowhere, .write = discard};
    const hdx_merge_options options = {.size = sizeof options, .threads = 1};
    hdx_merge_summary summary = {.size = sizeof summary};
    const size_t at_start = heap_in_use();
    assert_ok(hdx_merge(inputs, &nowhere, &options, &summary, &test_error));
    hdx_inputs_free(inputs);

    cr_assert_eq(summary.contexts, INPUTS * CONTEXTS);
    cr_assert(seen.calls == 1 && seen.addresses == ADDRESSES, "each address is resolved once");
    /* A staged context takes 2 bytes an address and a few more, a raw one 396 bytes. */
    cr_assert_lt(seen.before - at_start, INPUTS * dump.size / 4, "raw buffers are gone");
    const size_t slack = 80 * HDX_KIB; /* malloc's caches and headers, and the few results */
    cr_assert_gt(seen.during, seen.before + 2 * slack, "the symbolizer's memory shows");
    cr_assert_lt(seen.after, seen.before + slack, "and is gone when it returns");
    cr_assert(seen.foreign_while_writing > 0 && seen.foreign_while_writing < at_start + slack);
    cr_assert_eq(seen.counted.live_bytes, 0);
    hdx_buffer_free(&dump);
}
