/* Writes LLVM's indexed profile. */
#pragma once

#include "container/write.h"
#include "heap/model/writer.h"
#include "spool/spool.h"

#include <heapdex/merge.h>

typedef struct hdx_llvm_options {
    /* As in hdx_merge_options. */
    uint32_t for_clang;
    hdx_memprof_version memprof_version;
    uint32_t container_version;
    bool full_schema;
    const hdx_thresholds *thresholds; /* for the summary of section 4 */

    /* The file that the section is added to, which the caller ends; or NULL for one of its own.
       If it has begun, its version must be one that can hold a section. */
    hdx_container_writer *container;

    /* If not NULL, the only functions that get a record, ascending. */
    const uint64_t *only;
    size_t only_count;
} hdx_llvm_options;

/* Checks that the options agree with each other, and gives the fields that they will write. */
hdx_status hdx_llvm_plan(const hdx_llvm_options *options, uint32_t *fields, hdx_error *err);

/* What grows with the profile goes to `spool`. What the layout cannot hold is named in a warning,
   or refused. */
hdx_status hdx_llvm_write(hdx_writing *writing, hdx_spool *spool, const hdx_llvm_options *options,
                          hdx_error *err);
