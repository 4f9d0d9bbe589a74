/* Holds raw inputs from their loading until their addresses are known. It symbolizes each distinct
   address once for all of them, and hands them on to a collector. Calls must not overlap. */
#pragma once

#include "heap/collect/collector.h"
#include "heap/raw/places.h"
#include "spool/budget.h"

typedef struct hdx_pending_raw hdx_pending_raw;

/* Where the inputs go. */
typedef struct hdx_raw_destination {
    hdx_collector *collector;
    bool wants_names, wants_origins;
    const bool *has_failed; /* then nothing is written, and what it would lack is not told */
    void *context;

    /* Decides on an input that cannot be symbolized: gives HDX_OK to go on without it. */
    hdx_status (*reject)(void *context, const hdx_error *why, hdx_error *err);

    /* Moves all that it can out of memory, for the symbolizer to fit. */
    hdx_status (*make_room)(void *context, hdx_error *err);
} hdx_raw_destination;

/* All arguments are borrowed until it is freed. */
hdx_status hdx_pending_raw_new(const hdx_env *env, const hdx_binaries *binaries, hdx_budget *budget,
                               hdx_pending_raw **out, hdx_error *err);
void hdx_pending_raw_free(hdx_pending_raw *pending);

/* Moves in the contexts of a part that hdx_raw_load() filled, and uses up its places. */
hdx_status hdx_pending_raw_add(hdx_pending_raw *pending, const char *name, hdx_part *part,
                               hdx_raw_places *places, hdx_error *err);

/* Moves them out of memory. */
hdx_status hdx_pending_raw_spill(hdx_pending_raw *pending, hdx_error *err);

/* No symbolizer is live before this call or after it. */
hdx_status hdx_pending_raw_finish(hdx_pending_raw *pending, const hdx_raw_destination *destination,
                                  hdx_error *err);
