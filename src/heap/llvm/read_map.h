/* Where the parts of an indexed file lie: all that opening it reads. */
#pragma once

#include "heap/llvm/layout.h"
#include "heap/llvm/read_pages.h"

#include <heapdex/reader.h>

/* Threads may share one. What the file does not have is all zeros. */
typedef struct hdx_llvm_map {
    const hdx_file *file;
    hdx_container container;

    uint32_t version; /* of the MemProf section */
    hdx_llvm_dialect dialect;
    hdx_llvm_schema schema;
    uint64_t summary[HDX_LLVM_SUMMARY_WORDS];
    hdx_table records;
    hdx_table frames, stacks;            /* without arrays */
    hdx_extent frame_array, stack_array; /* with them */
    hdx_extent data_access;

    hdx_container_parts parts;
} hdx_llvm_map;

/* `file` must outlive `map`, which needs no freeing. */
hdx_status hdx_llvm_read_map(const hdx_env *env, const hdx_file *file, hdx_llvm_map *map,
                             hdx_error *err);
