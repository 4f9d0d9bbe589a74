/* The contexts of an indexed file, each once. The file has only their copies, in records that lie
   far apart, so they are found as a merge finds them: by sorting, with a spool. */
#pragma once

#include "base/file.h"

#include <heapdex/profile.h>

typedef struct hdx_llvm_contexts hdx_llvm_contexts;

/* Reads all of `file`. What is sorted spills beyond `cache_size` bytes, or a default for 0. */
hdx_status hdx_llvm_contexts_new(const hdx_env *env, const hdx_file *file, uint32_t fields,
                                 size_t cache_size, hdx_llvm_contexts **out, hdx_error *err);
void hdx_llvm_contexts_free(hdx_llvm_contexts *contexts);

/* As hdx_cursor_next_context(). */
hdx_status hdx_llvm_contexts_next(hdx_llvm_contexts *contexts, const hdx_alloc_site **context,
                                  hdx_error *err);
