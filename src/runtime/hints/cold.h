/* The cold blocks: an arena of jemalloc's, in a range of addresses that has nothing else. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Empty until the first cold block. A block is in it before its address is known to anyone. */
typedef struct hdx_cold_range {
    uintptr_t start;
    size_t size;
} hdx_cold_range;

extern hdx_cold_range hdx_cold;

static inline bool hdx_is_cold_block(const void *block)
{
    const size_t size = __atomic_load_n(&hdx_cold.size, __ATOMIC_ACQUIRE);
    return __builtin_expect(
        (uintptr_t)block - __atomic_load_n(&hdx_cold.start, __ATOMIC_RELAXED) < size, 0);
}

/* Gives NULL if there is no room, or if the program's operator delete could not free the block.
   `alignment` may be 0. */
void *hdx_cold_new(size_t size, size_t alignment);
void hdx_cold_delete(void *block);
