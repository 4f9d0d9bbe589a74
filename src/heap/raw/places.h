/* The distinct addresses of one raw file, or of all of them, apart from where their modules were
   loaded. All zeros is an empty set. */
#pragma once

#include "heap/raw/dump.h"
#include "heap/symbolize/places.h"

#define HDX_NO_BINARY UINT64_MAX

/* A program or library. With neither a binary nor a build id, it stands for all that is nowhere. */
typedef struct hdx_module {
    uint64_t binary; /* an index into hdx_binaries.list, or HDX_NO_BINARY */
    uint64_t build_id_length;
    uint8_t build_id[HDX_RAW_BUILD_ID_SIZE];
} hdx_module;

typedef struct hdx_raw_places {
    hdx_set modules; /* hdx_module */
    hdx_set places;  /* hdx_address */

    uint64_t stray_addresses; /* in no module that can be named; they share one place */
    bool has_vanished_code;   /* some of those seem to be in a library that was closed */
    uint64_t stacks;
    uint64_t cut_stacks; /* they seem to end at the runtime's cap on depth */
    uint64_t cut_depth;
    uint64_t broken_stacks; /* they end in the program for another reason */
} hdx_raw_places;

void hdx_raw_places_free(const hdx_env *env, hdx_raw_places *places);

/* Adds all of `other`, which can only be freed afterwards. `ids` receives the number here of each
   of its places. */
hdx_status hdx_raw_places_absorb(const hdx_env *env, hdx_raw_places *places, hdx_raw_places *other,
                                 hdx_u32_vec *ids, hdx_error *err);
