/* A context as the sorter sees it: bytes whose order is the canonical one.

   A key is 0, or 1 and the owner; the site; the callers from the root down; an end mark of 0; and
   the packed counters. Numbers are big-endian. A chain is written as its number plus one, which
   here is called its rank, in 2 bytes if the catalog is small enough and else in 4. */
#pragma once

#include "heap/collect/stage.h"
#include "spool/sorter.h"

static inline size_t hdx_rank_width(const hdx_catalog *catalog)
{
    return hdx_set_count(&catalog->chains) <= UINT16_MAX ? 2 : 4;
}

/* Set in a rank until its id has been met as a caller. A rank of 0 keeps it. */
#define HDX_UNMET (UINT32_C(1) << 31)

/* Turns the contexts of one part into keys. */
typedef struct hdx_keying {
    size_t rank_width;
    uint32_t *ranks; /* of each staged id; a rank of 0 drops out of the stack */
    uint8_t *roles;  /* by rank: see heap/model/call_sites.h */
} hdx_keying;

/* Appends the key of `context`. Gives false, and appends nothing, if its stack drops out whole. */
bool hdx_put_key(hdx_buffer *out, const hdx_keying *keying, const hdx_staged_context *context);

/* Makes a source of sorted keys. Takes the sorter and the catalog over, unless it fails. */
hdx_status hdx_key_source(hdx_sorter *sorter, hdx_catalog *catalog, hdx_source **out,
                          hdx_error *err);
