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
    bool is_successor; /* other code was here before */
} hdx_mapping;

/* It outlives sessions, as do libunwind's caches. All zeros is an empty one. */
typedef struct hdx_module_map {
    HDX_VEC(hdx_mapping) mappings; /* ascending and apart; a closed one stays until displaced */
    uint64_t displaced_start, displaced_end;
} hdx_module_map;

/* Takes note of a loaded module, in the map and in the session of that `number`. */
hdx_status hdx_modules_note(hdx_module_map *map, hdx_session *session, uint64_t number,
                            const struct dl_phdr_info *module);

/* Turns return addresses into frames. Tells whether one lies in a successor. */
bool hdx_modules_translate(const hdx_module_map *map, uint64_t number, void *const *addresses,
                           size_t count, uint64_t *frames);
