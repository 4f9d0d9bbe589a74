/* Small reads anywhere in a file, through a bounded cache, and LLVM's hash tables on top of them.
   Each thread needs its own. */
#pragma once

#include "base/file.h"
#include "heap/llvm/layout.h"
#include "table/lookup.h"

enum {
    HDX_LLVM_PAGE_SIZE = 2048,
    HDX_LLVM_MAX_PEEK = 32 /* pages overlap by this much, so that no read straddles two */
};

/* The pages of one part of the file. A page's number decides its slot. */
typedef struct hdx_llvm_cache {
    hdx_extent part;
    size_t slot_count; /* a power of two */
    uint64_t *numbers; /* of the page in each slot, plus one; NULL until the cache is used */
    uint8_t *bytes;
} hdx_llvm_cache;

typedef struct hdx_llvm_pages {
    const hdx_env *env;
    const hdx_file *file;
    hdx_llvm_cache frames, stacks, rest;

    /* Frames decoded and table items passed. Sites can share what they name, so a small file can
       ask for any amount of this. */
    uint64_t effort;
} hdx_llvm_pages;

/* `cache_size` is in bytes. With 0, the cache holds all of `frames`, since one stack names frames
   from all over them, and some times as much of `stacks`: it grows with the program, and not with
   the runs. The two may be empty. Close the result. */
hdx_llvm_pages hdx_llvm_pages_open(const hdx_env *env, const hdx_file *file, size_t cache_size,
                                   hdx_extent frames, hdx_extent stacks);
void hdx_llvm_pages_close(hdx_llvm_pages *pages);

hdx_status hdx_llvm_pages_load(hdx_llvm_pages *pages, uint64_t offset, size_t size,
                               const uint8_t **bytes, hdx_error *err);

static inline hdx_llvm_cache *hdx_llvm_cache_of(hdx_llvm_pages *pages, uint64_t offset)
{
    if (pages->frames.part.start <= offset && offset < pages->frames.part.end)
        return &pages->frames;
    if (pages->stacks.part.start <= offset && offset < pages->stacks.part.end)
        return &pages->stacks;
    return &pages->rest;
}

/* Gives up to HDX_LLVM_MAX_PEEK bytes, which are valid until the next call. */
static inline hdx_status hdx_llvm_peek(hdx_llvm_pages *pages, uint64_t offset, size_t size,
                                       const uint8_t **bytes, hdx_error *err)
{
    const uint64_t number = offset / HDX_LLVM_PAGE_SIZE;
    const hdx_llvm_cache *cache = hdx_llvm_cache_of(pages, offset);
    const size_t slot = (size_t)(number & (cache->slot_count - 1));
    if (!cache->numbers || cache->numbers[slot] != number + 1 || offset + size > pages->file->size)
        return hdx_llvm_pages_load(pages, offset, size, bytes, err);
    *bytes = cache->bytes + slot * (HDX_LLVM_PAGE_SIZE + HDX_LLVM_MAX_PEEK) +
             offset % HDX_LLVM_PAGE_SIZE;
    return HDX_OK;
}

hdx_status hdx_llvm_peek_u64(hdx_llvm_pages *pages, uint64_t offset, uint64_t *value,
                             hdx_error *err);

/* For a pass over the whole file: fails once the effort is out of all proportion to its size. */
hdx_status hdx_llvm_check_effort(const hdx_llvm_pages *pages, hdx_error *err);

/* A macro, so that static analysis sees which status comes back. */
#define hdx_llvm_fail(pages, section, offset, problem, err)                                        \
    hdx_fail_at(err, HDX_ERR_CORRUPT, (pages)->file->name, section, offset,                        \
                "truncated or damaged: %s", problem)

/* Their context is an hdx_llvm_pages. */
extern const hdx_table_format hdx_llvm_plain_table, hdx_llvm_stack_table;
