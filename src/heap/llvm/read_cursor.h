/* All that one thread needs to move through an indexed file. */
#pragma once

#include "heap/llvm/read_data.h"
#include "heap/llvm/read_sites.h"
#include "heap/llvm/read_stacks.h"

typedef struct hdx_llvm_cursor {
    const hdx_llvm_map *map;
    hdx_llvm_pages pages;
    hdx_table_walk walk;
    hdx_llvm_sites sites;
    hdx_llvm_stack alloc_stack, call_stack;
    hdx_llvm_data data;
} hdx_llvm_cursor;

/* `cursor` must not move. */
void hdx_llvm_cursor_open(const hdx_env *env, const hdx_llvm_map *map, size_t cache_size,
                          hdx_llvm_cursor *cursor);
void hdx_llvm_cursor_close(hdx_llvm_cursor *cursor);

/* As hdx_cursor_find() and hdx_cursor_next(). The record is then that of `sites`. */
hdx_status hdx_llvm_cursor_find(hdx_llvm_cursor *cursor, uint64_t guid, hdx_error *err);
hdx_status hdx_llvm_cursor_next(hdx_llvm_cursor *cursor, uint64_t *guid, hdx_error *err);

/* Reads and checks the whole file through a new cursor. */
hdx_status hdx_llvm_verify(hdx_llvm_cursor *cursor, hdx_error *err);
