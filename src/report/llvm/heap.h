/* What the listings of raw and of indexed heap profiles have in common. */
#pragma once

#include "base/set.h"
#include "base/sink.h"
#include "binary/binaries.h"
#include "heap/llvm/write_gather.h"

/* The comment with which they begin. All zeros is an empty one. */
typedef struct hdx_heap_summary {
    uint64_t words[HDX_LLVM_SUMMARY_WORDS];
    hdx_set stacks; /* their hashes */
} hdx_heap_summary;

/* Counts a context, unless one with this stack came before. */
hdx_status hdx_heap_summary_add(const hdx_env *env, hdx_heap_summary *summary,
                                const hdx_alloc_site *site, hdx_error *err);

void hdx_heap_summary_print(const hdx_heap_summary *summary, hdx_buffer *out);

hdx_status hdx_list_raw_heap(const hdx_env *env, const hdx_file *file, const hdx_binaries *binaries,
                             hdx_sink *sink, hdx_error *err);
