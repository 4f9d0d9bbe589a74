/* A range of a file laid out in memory, of which only the pages that are asked for are read; the
   others hold zeros. Unlike a mapping of the file, it survives a file that shrinks, and its
   resident size is ours to decide. */
#pragma once

#include "base/file.h"

/* All zeros is a closed one, which holds no address. */
typedef struct hdx_sparse {
    const hdx_file *file; /* borrowed */
    uint64_t offset;
    size_t size;
    uint8_t *bytes;  /* followed by a NUL */
    uint8_t *loaded; /* a bit for each page */
    size_t resident;
} hdx_sparse;

hdx_status hdx_sparse_open(const hdx_env *env, const hdx_file *file, uint64_t offset, size_t size,
                           hdx_sparse *sparse, hdx_error *err);

void hdx_sparse_close(const hdx_env *env, hdx_sparse *sparse);

static inline bool hdx_sparse_holds(const hdx_sparse *sparse, const void *address)
{
    return (uintptr_t)address - (uintptr_t)sparse->bytes < sparse->size;
}

/* These read `size` bytes or a string at an address that the sparse holds. They give 0, or a code
   for hdx_fail_read(). */
int hdx_sparse_load(hdx_sparse *sparse, const void *address, size_t size);
int hdx_sparse_load_text(hdx_sparse *sparse, const char *text);

/* Forgets all pages. Addresses stay valid, and can be loaded again. */
void hdx_sparse_empty(hdx_sparse *sparse);
