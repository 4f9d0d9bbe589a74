/* Reads the sites of one record after another, without following their references. */
#pragma once

#include "base/vec.h"
#include "heap/llvm/read_map.h"

/* Where the next site of one kind is. */
typedef struct hdx_llvm_place {
    uint64_t offset; /* 0 while it is not known */
    uint64_t left;
} hdx_llvm_place;

typedef struct hdx_llvm_sites {
    const hdx_env *env;
    const hdx_llvm_map *map;
    hdx_scanner in;
    uint64_t end; /* of the record, or 0 if there is none */
    hdx_llvm_place alloc_sites, call_sites;
    hdx_u64_vec callees; /* of the last call site */
} hdx_llvm_sites;

hdx_llvm_sites hdx_llvm_sites_open(const hdx_env *env, const hdx_llvm_map *map);
void hdx_llvm_sites_close(hdx_llvm_sites *sites);

/* Moves to the record of an item of the record table, or with NULL, to none. */
hdx_status hdx_llvm_sites_enter(hdx_llvm_sites *sites, const hdx_table_item *record,
                                hdx_error *err);

/* These give HDX_END after the last site, and may alternate. `mib` is valid until the next call. */
hdx_status hdx_llvm_next_alloc_site(hdx_llvm_sites *sites, uint64_t *reference, const uint8_t **mib,
                                    hdx_error *err);
hdx_status hdx_llvm_next_call_site(hdx_llvm_sites *sites, uint64_t *reference, hdx_error *err);

/* Sets the values of `fields`, which the schema must have. */
void hdx_llvm_decode_mib(const hdx_llvm_schema *schema, const uint8_t *mib, uint32_t fields,
                         hdx_counters *counters);
