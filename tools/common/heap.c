#include "common/heap.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    GROWTH = 8 << 20,     /* a huge page must lie whole in what the heap has grown by */
    LEAST_HEAP = 4 << 20, /* a small job keeps to small pages */
    LEAST_BLOCK = 16 << 10
};

static char *start;
static _Atomic(char *) advised_end;

void *heap_reallocate(void *context, void *block, size_t size)
{
    (void)context;
    if (size == 0) {
        free(block);
        return NULL;
    }
    void *resized = realloc(block, size);
    char *end = size < LEAST_BLOCK || !start ? NULL : sbrk(0);
    if (end && end > start && atomic_exchange(&advised_end, end) != end)
        (void)madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
    return resized;
}

void heap_use_huge_pages(void)
{
#ifdef M_TOP_PAD
    char *first = (char *)sbrk(0) + LEAST_HEAP;
    if (mallopt(M_TOP_PAD, GROWTH))
        start = first - (uintptr_t)first % (uintptr_t)sysconf(_SC_PAGESIZE);
#endif
}
