#include "port/program.h"

#include <stdlib.h>

#ifdef __GLIBC__
#include <malloc.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GROWTH = 8 << 20,     /* a huge page must lie whole in what the heap has grown by */
    LEAST_HEAP = 4 << 20, /* a small job keeps to small pages */
    LEAST_BLOCK = 16 << 10,
    LEAST_MAPPED = 256 << 10
};

static char *start;
static _Atomic(char *) advised_end;

void hdx_prepare_heap(bool has_memory_limit)
{
    if (has_memory_limit) {
        (void)mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED);
        return;
    }
    char *first = (char *)sbrk(0) + LEAST_HEAP;
    if (mallopt(M_TOP_PAD, GROWTH))
        start = first - (uintptr_t)first % (uintptr_t)sysconf(_SC_PAGESIZE);
}

static void advise(size_t size)
{
    char *end = size < LEAST_BLOCK || !start ? NULL : sbrk(0);
    if (end && end > start && atomic_exchange(&advised_end, end) != end)
        (void)madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}
#else
void hdx_prepare_heap(bool has_memory_limit)
{
    (void)has_memory_limit;
}

static void advise(size_t size)
{
    (void)size;
}
#endif

void *hdx_program_reallocate(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    void *resized = realloc(block, size);
    advise(size);
    return resized;
}
