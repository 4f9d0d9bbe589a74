/* The records of a file that is being written: which contexts belong to each function. */
#pragma once

#include "native/write_packer.h"

typedef struct hdx_pending_record {
    HDX_VEC(hdx_range) alloc_sites;
    uint32_t first_call, first_symbol; /* in the catalog, counted from 1; 0 for none */
    bool is_record;                    /* or else the function is only described */
} hdx_pending_record;

/* `(hdx_records){.env = env, .catalog = catalog}` is an empty one. */
typedef struct hdx_records {
    const hdx_env *env;
    const hdx_catalog *catalog;
    hdx_set guids;
    HDX_VEC(hdx_pending_record) list; /* numbered as `guids` */
} hdx_records;

void hdx_records_free(hdx_records *records);

/* Adds the `count` contexts from number `first` on, which have the site and owner of `group`. */
hdx_status hdx_records_add_group(hdx_records *records, const hdx_context *group, uint64_t first,
                                 uint64_t count, hdx_error *err);

/* Adds what the catalog says of functions, and writes their table and their order. */
hdx_status hdx_records_write(hdx_records *records, hdx_packer *packer, uint64_t *record_count,
                             hdx_error *err);
