/* The union of sources is a source. */
#pragma once

#include "heap/model/source.h"
#include "spool/spool.h"

/* The inputs, at least one, share a catalog. They may have the contexts of one stack in any order.
   It takes them over, also when it fails, and closes the first one last. */
hdx_status hdx_union(const hdx_env *env, hdx_spool *spool, hdx_source *const *inputs, size_t count,
                     hdx_source **out, hdx_error *err);
