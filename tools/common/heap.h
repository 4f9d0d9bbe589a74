/* How the programs' heap is laid out. A library must leave that to its caller. */
#pragma once

#include <stddef.h>

/* The allocator for an hdx_env. */
void *heap_reallocate(void *context, void *block, size_t size);

/* Has it ask for huge pages as the heap grows. Without them, page faults take a tenth of a merge's
   time. They come 2 MB at a time, so they do not suit a memory limit. */
void heap_use_huge_pages(void);
