/* Stacks as clang compares them: as places, which are frames without their inline flag. */
#pragma once

#include "base/buffer.h"
#include "heap/model/catalog.h"

/* Stacks are compared up to this depth, which bounds the cost of each. */
#define HDX_MAX_PLACES 4096

/* A set of classes is a mask. */
#define HDX_CLASS_BIT(hotness) ((uint8_t)(1U << (hotness)))

/* A place is written as a big-endian number above 0, so that paths sort as byte strings. */
typedef struct hdx_places {
    const hdx_env *env;
    size_t width;           /* of a place, in bytes */
    hdx_buffer paths;       /* of all chains, back to back */
    HDX_VEC(size_t) starts; /* of each path, and then the end of the last */
} hdx_places;

/* `places` must be freed also after a failure. */
hdx_status hdx_places_init(hdx_places *places, const hdx_env *env, const hdx_catalog *catalog,
                           hdx_error *err);
void hdx_places_free(hdx_places *places);

/* Appends the path of a stack, leaf first, and a zero place. Tells whether all of it fitted. */
bool hdx_places_put_path(const hdx_places *places, const hdx_stack *stack, hdx_buffer *out);

/* `classes` holds a mask for each chain: those of the contexts whose site it is. Adds to each
   the classes of all sites that begin it or begin with it, since their contexts may meet. */
hdx_status hdx_places_spread(const hdx_places *places, uint8_t *classes, hdx_error *err);
