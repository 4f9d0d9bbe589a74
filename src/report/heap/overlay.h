/* A profile's catalog with further frames and chains, which only reports know. They come after the
   others, are in no order and may repeat them, but with other names. */
#pragma once

#include "report/heap/names.h"

/* All zeros is an unused one. */
typedef struct hdx_overlay {
    hdx_catalog catalog; /* it owns only `frames` and `chains` */
    hdx_set detours;     /* an Origin and a chain */
    hdx_u32_vec chain_of_detour;
} hdx_overlay;

void hdx_overlay_free(hdx_overlay *overlay);

/* These two make `names->catalog` the overlay's, if they add anything. */

/* Adds a frame for each function that some Origin means by it, and the chains with those. */
hdx_status hdx_overlay_add_origins(hdx_overlay *overlay, hdx_names *names, hdx_error *err);

/* Adds all frames and chains of another profile. Its chain 0 gets the number `*first_chain`. */
hdx_status hdx_overlay_add_profile(hdx_overlay *overlay, hdx_names *names, const hdx_names *other,
                                   uint32_t *first_chain, hdx_error *err);

/* What `chain` is in the contexts of an Origin. */
uint32_t hdx_overlay_chain(const hdx_overlay *overlay, uint64_t origin, uint32_t chain);
