/* Parses the pieces that raw and indexed files of counters have in common. A raw file has the byte
   order of the program that wrote it. */
#pragma once

#include "base/scanner.h"
#include "counters/store.h"

typedef enum hdx_byte_order {
    HDX_LITTLE_ENDIAN,
    HDX_BIG_ENDIAN
} hdx_byte_order;

/* `size` is 2, 4 or 8. */
static inline uint64_t hdx_load_ordered(const uint8_t *at, size_t size, hdx_byte_order order)
{
    const uint64_t value = size == 8   ? hdx_load_u64(at)
                           : size == 4 ? hdx_load_u32(at)
                                       : hdx_load_u16(at);
    return order == HDX_BIG_ENDIAN ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint64_t hdx_scan_ordered(hdx_scanner *in, size_t size, hdx_byte_order order)
{
    const uint8_t *at = hdx_scan_take(in, size);
    return at ? hdx_load_ordered(at, size, order) : 0;
}

/* The sites of records, back to back. All zeros is an empty one. */
typedef struct hdx_pgo_sites {
    hdx_u32_vec sizes; /* how many values each has */
    hdx_pgo_values values;
} hdx_pgo_sites;

void hdx_pgo_sites_free(const hdx_env *env, hdx_pgo_sites *sites);

/* Appends one record's value profile, and gives how many sites of each kind it has. Damage is left
   in the scanner. */
hdx_status hdx_pgo_scan_sites(const hdx_env *env, hdx_scanner *in, hdx_byte_order order,
                              hdx_pgo_sites *sites, uint32_t counts[HDX_PGO_VALUE_KINDS],
                              hdx_error *err);

/* Appends the names in the rest of the scanner to `names`, each with a NUL. */
hdx_status hdx_pgo_scan_names(hdx_scanner *in, hdx_buffer *names, hdx_error *err);

/* Adds each of such names, with its NUL, to a set. */
hdx_status hdx_pgo_add_names(const hdx_env *env, hdx_set *set, hdx_bytes names, hdx_error *err);

/* Gives the next of the ids that fill the rest of the scanner, or false. */
bool hdx_pgo_scan_binary_id(hdx_scanner *in, hdx_byte_order order, hdx_bytes *id);

/* The room for the vectors of one record that is being read. All zeros is an empty one. */
typedef struct hdx_pgo_draft {
    hdx_pgo_record record;
    hdx_buffer name;
    hdx_u64_vec counters;
    HDX_VEC(uint8_t) bitmap;
    hdx_pgo_sites sites;
    uint32_t site_counts[HDX_PGO_VALUE_KINDS];
    HDX_VEC(hdx_pgo_site) views;
} hdx_pgo_draft;

/* Empties all but the name. */
void hdx_pgo_draft_begin(hdx_pgo_draft *draft);

/* Points `record` at the vectors. */
hdx_status hdx_pgo_draft_finish(const hdx_env *env, hdx_pgo_draft *draft, hdx_error *err);
void hdx_pgo_draft_free(const hdx_env *env, hdx_pgo_draft *draft);
