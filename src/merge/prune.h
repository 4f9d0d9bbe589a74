/* A source without the contexts that cannot change a hint. */
#pragma once

#include "model/source.h"
#include "sort/spool.h"

/* Takes `input` over, also when it fails. What it must hold back goes to `spool`. The result's
   traits say that it is pruned. */
hdx_status hdx_prune(const hdx_env *env, hdx_source *input, hdx_spool *spool,
                     const hdx_thresholds *thresholds, hdx_source **out, hdx_error *err);
