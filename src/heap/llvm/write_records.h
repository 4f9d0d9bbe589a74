/* Holds the records between the end of the source and their turn in the table, and emits them. */
#pragma once

#include "heap/llvm/write_stacks.h"

/* The encoded alloc sites of one group of contexts. The record of each frame of their site has a
   copy, so records share them, and the last to let go frees them. */
typedef struct hdx_llvm_group {
    hdx_tape rows;
    uint64_t row_count;
    uint64_t size; /* in bytes */
    size_t holders;
} hdx_llvm_group;

typedef struct hdx_llvm_record {
    HDX_VEC(hdx_llvm_group *) alloc_sites;
    uint32_t first_call, end_call; /* in the catalog, with the entries of their callees */
} hdx_llvm_record;

/* Set the first three members, and zero the rest. */
typedef struct hdx_llvm_records {
    const hdx_env *env;
    const hdx_llvm_layout *layout;
    const hdx_llvm_stacks *stacks;

    hdx_set guids; /* uint64_t: that of each record */
    HDX_VEC(hdx_llvm_record) all;
    uint64_t *chain_tickets; /* for each chain: its ticket as a call site plus one, or 0 */
} hdx_llvm_records;

void hdx_llvm_records_free(hdx_llvm_records *records);

/* Gives the record of `guid`, which is added if need be. It moves when another is added. */
hdx_status hdx_llvm_record_of(hdx_llvm_records *records, uint64_t guid, hdx_llvm_record **record,
                              hdx_error *err);

/* `group` may be NULL. */
void hdx_llvm_group_release(const hdx_llvm_records *records, hdx_llvm_group *group);

/* Writes the table, and leaves every record empty, also when it fails. */
hdx_status hdx_llvm_write_records(hdx_llvm_records *records, hdx_sink *out, uint64_t *directory,
                                  hdx_error *err);
