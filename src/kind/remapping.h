/* A remapping file: an old and a new name on each line. */
#pragma once

#include "base/set.h"

/* All zeros is one that renames nothing. */
typedef struct hdx_remapping {
    hdx_set old_guids;      /* the hash of each old name */
    hdx_set new_names;      /* each with its NUL */
    hdx_u64_vec new_guids;  /* numbered as those */
    hdx_u32_vec successors; /* the new name of each old one */
} hdx_remapping;

/* `path` may be NULL or empty. After any result, `remapping` is to be freed. */
hdx_status hdx_remapping_read(const hdx_env *env, const char *path, hdx_remapping *remapping,
                              hdx_error *err);
void hdx_remapping_free(const hdx_env *env, hdx_remapping *remapping);

static inline bool hdx_remapping_is_empty(const hdx_remapping *remapping)
{
    return remapping->successors.count == 0;
}

/* If the name whose hash is `*guid` has a new one, gives that and replaces the hash; else NULL. */
const char *hdx_remap_name(const hdx_remapping *remapping, uint64_t *guid);
