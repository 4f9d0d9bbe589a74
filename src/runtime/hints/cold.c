#include "runtime/hints/cold.h"

#include "runtime/hints/operators.h"

#include <errno.h>
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define LARGEST_RANGE ((size_t)1 << 40)
#define SMALLEST_RANGE ((size_t)1 << 24)

hdx_cold_range hdx_cold;

static uintptr_t unused_start; /* of the range */
static int arena_flags;        /* 0 if there is no arena */

static void *take_pages(extent_hooks_t *hooks, void *wanted, size_t size, size_t alignment,
                        bool *is_zero, bool *is_committed, unsigned arena)
{
    (void)hooks, (void)arena;
    const uintptr_t end = hdx_cold.start + hdx_cold.size;
    uintptr_t start = __atomic_load_n(&unused_start, __ATOMIC_RELAXED), aligned;
    do {
        aligned = start + (-start & (alignment - 1));
        if (aligned > end || size > end - aligned || (wanted && (uintptr_t)wanted != aligned))
            return NULL;
    } while (!__atomic_compare_exchange_n(&unused_start, &start, aligned + size, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (mprotect((void *)aligned, size, PROT_READ | PROT_WRITE) == 0) {
        *is_zero = *is_committed = true;
        return (void *)aligned;
    }
    aligned += size;
    (void)__atomic_compare_exchange_n(&unused_start, &aligned, start, false, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED);
    return NULL;
}

/* These three tell whether they failed. */

static bool purge(extent_hooks_t *hooks, void *start, size_t size, size_t offset, size_t length,
                  unsigned arena)
{
    (void)hooks, (void)size, (void)arena;
    return madvise((char *)start + offset, length, MADV_DONTNEED) != 0;
}

static bool split(extent_hooks_t *hooks, void *start, size_t size, size_t first_size,
                  size_t second_size, bool is_committed, unsigned arena)
{
    (void)hooks, (void)start, (void)size, (void)first_size, (void)second_size, (void)is_committed;
    (void)arena;
    return false;
}

static bool join(extent_hooks_t *hooks, void *first, size_t first_size, void *second,
                 size_t second_size, bool is_committed, unsigned arena)
{
    (void)hooks, (void)first, (void)first_size, (void)second, (void)second_size, (void)is_committed;
    (void)arena;
    return false;
}

/* The range takes addresses and no memory, but no more than a quarter of a limit on those. */
static bool reserve_range(void)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    (void)getrlimit(RLIMIT_AS, &limit);
    for (size_t size = LARGEST_RANGE; size >= SMALLEST_RANGE; size /= 2) {
        void *start = size > limit.rlim_cur / 4
                          ? MAP_FAILED
                          : mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED)
            continue;
        /* A huge page stays in memory as a whole for the sake of any one block. */
        (void)madvise(start, size, MADV_NOHUGEPAGE);
        unused_start = (uintptr_t)start;
        __atomic_store_n(&hdx_cold.start, (uintptr_t)start, __ATOMIC_RELAXED);
        __atomic_store_n(&hdx_cold.size, size, __ATOMIC_RELEASE);
        return true;
    }
    return false;
}

/* A thread's cache would hand a freed cold block to the next hot allocation. */
static void make_arena(void)
{
    static extent_hooks_t hooks = {
        .alloc = take_pages, .purge_forced = purge, .split = split, .merge = join};
    extent_hooks_t *given = &hooks;
    unsigned arena;
    size_t size = sizeof arena;
    const int saved_errno = errno;
    if (hdx_deletes_come_here() && reserve_range() &&
        mallctl("arenas.create", &arena, &size, (void *)&given, sizeof(extent_hooks_t *)) == 0)
        arena_flags = (int)(MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE);
    errno = saved_errno;
}

void *hdx_cold_new(size_t size, size_t alignment)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pthread_once(&once, make_arena) != 0 || !arena_flags)
        return NULL;
    return mallocx(size ? size : 1, arena_flags | (alignment ? __builtin_ctzll(alignment) : 0));
}

void hdx_cold_delete(void *block)
{
    dallocx(block, MALLOCX_TCACHE_NONE);
}
