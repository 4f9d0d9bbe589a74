/* Holds raw inputs from their loading until their addresses are known. It symbolizes each distinct
   address once for all of them, and hands them on to a collector. Calls must not overlap. */
#pragma once

#include "collect/collector.h"
#include "raw/places.h"
#include "spool/budget.h"

typedef struct hdx_resolver hdx_resolver;

/* Decides on an input that cannot be symbolized: gives HDX_OK to go on without it. */
typedef hdx_status (*hdx_reject_fn)(void *context, const hdx_error *why, hdx_error *err);

/* All arguments are borrowed until the resolver is freed. */
hdx_status hdx_resolver_new(const hdx_env *env, const hdx_binaries *binaries, hdx_budget *budget,
                            hdx_resolver **out, hdx_error *err);
void hdx_resolver_free(hdx_resolver *resolver);

/* Moves in the contexts of a part that hdx_raw_load() filled. */
hdx_status hdx_resolver_add(hdx_resolver *resolver, const char *name, hdx_part *part,
                            const hdx_raw_places *places, hdx_error *err);

/* No symbolizer is live before this call or after it. */
hdx_status hdx_resolver_finish(hdx_resolver *resolver, hdx_collector *collector,
                               hdx_reject_fn reject, void *context, hdx_error *err);
