#include "runtime/record/pages.h"

#include "runtime/record/lock.h"

#include <sys/mman.h>

typedef struct header {
    _Alignas(HDX_CACHE_LINE) size_t size; /* of the mapping */
} header;

void *hdx_reallocate_pages(void *context, void *block, size_t size)
{
    (void)context;
    header *old = block ? (header *)block - 1 : NULL;
    if (!size) {
        if (old)
            (void)munmap(old, old->size);
        return NULL;
    }
    size += sizeof(header);
    header *new =
        old ? mremap(old, old->size, size, MREMAP_MAYMOVE)
            : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (new == MAP_FAILED)
        return NULL;
    new->size = size;
    return new + 1;
}
