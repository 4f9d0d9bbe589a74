/* The recorder's memory, unless its caller has an allocator for it. It comes from the kernel, so
   that the program's heap stays as it would be. */
#pragma once

#include <stddef.h>

/* As hdx_env.reallocate. */
void *hdx_reallocate_pages(void *context, void *block, size_t size);
