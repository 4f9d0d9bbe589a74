/* Writes what each function has: its record, and the row that leads to that. */
#pragma once

#include "heap/hdx/write_functions.h"
#include "heap/hdx/write_packer.h"

typedef struct hdx_records {
    const hdx_env *env;
    const hdx_catalog *catalog;
    const hdx_numbering *numbering;
    const hdx_group_vec *groups;
    uint64_t context_count;
} hdx_records;

hdx_status hdx_write_records(const hdx_records *records, hdx_packer *packer, uint64_t *record_count,
                             hdx_error *err);
