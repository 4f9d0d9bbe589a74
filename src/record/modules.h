/* Where the program and its libraries lie in memory. Stacks are stored by module and offset, so a
   library may be closed, and another take its place. The recorder's lock guards the map. */
#pragma once

#include "record/session.h"

#include <link.h>

typedef struct hdx_mapping {
    uint64_t start, end, bias;
    uint64_t identity; /* a hash of the name and the build id */
    uint64_t session;  /* the one in which `module` holds */
    uint64_t module;
    size_t rank;       /* in the loader's list */
    bool is_successor; /* other code was here before */
} hdx_mapping;

/* It outlives sessions, as do libunwind's caches. All zeros is an empty one. */
typedef struct hdx_module_map {
    HDX_VEC(hdx_mapping) mappings; /* ascending and apart; a closed one stays until displaced */
    uint64_t displaced_start, displaced_end;
    bool is_of_program;     /* the loader's list is the program's, and not one of dlmopen() */
    size_t permanent_count; /* the first ranks, which cannot be closed */
} hdx_module_map;

/* What a stack passes through, at worst. */
typedef enum hdx_code {
    HDX_CODE_PERMANENT,
    HDX_CODE_CLOSABLE, /* or unknown: the map must be up to date */
    HDX_CODE_SUCCESSOR
} hdx_code;

/* Takes note of a loaded module, in the map and in the session of that `number`. */
hdx_status hdx_modules_note(hdx_module_map *map, hdx_session *session, uint64_t number,
                            const struct dl_phdr_info *module, size_t rank);

/* Turns return addresses into frames. */
hdx_code hdx_modules_translate(const hdx_module_map *map, uint64_t number, void *const *addresses,
                               size_t count, uint64_t *frames);
