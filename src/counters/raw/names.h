/* The names that raw profiles have brought. Each goes to the sink once, and only its GUID stays.
   A profile has a block of names for each object file, and one that was met before, in whichever
   binary, is not unpacked again. Calls must not overlap. */
#pragma once

#include "counters/model/sink.h"
#include "counters/raw/header.h"

/* Where the GUIDs of one block lie in `listed`. */
typedef struct hdx_profraw_block {
    size_t first, count;
    bool is_listed;
} hdx_profraw_block;

/* Set the first two members, and zero the rest. */
typedef struct hdx_profraw_names {
    const hdx_env *env;
    hdx_pgo_sink *sink;
    bool forgets; /* the GUIDs, so that a name may come again; this too may be set */

    uint64_t *guids; /* a hash table, in which 0 is an empty slot */
    size_t slot_count, count;
    bool has_zero;

    hdx_set digests;                   /* of the blocks */
    HDX_VEC(hdx_profraw_block) blocks; /* numbered as `digests` */
    hdx_u64_vec listed;
} hdx_profraw_names;

/* Takes in the names of a profile. If `blocks` is not NULL, it receives the numbers of the
   profile's blocks, whose GUIDs are then listed. */
hdx_status hdx_profraw_names_read(hdx_profraw_names *self, const hdx_profraw_profile *profile,
                                  hdx_u32_vec *blocks, hdx_error *err);

static inline void hdx_profraw_names_prefetch(const hdx_profraw_names *self, uint64_t guid)
{
    if (self->guids)
        __builtin_prefetch(&self->guids[guid & (self->slot_count - 1)]);
}

bool hdx_profraw_names_have(const hdx_profraw_names *self, uint64_t guid);

void hdx_profraw_names_free(hdx_profraw_names *self);
