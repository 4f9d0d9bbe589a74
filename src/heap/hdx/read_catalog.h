/* Reads an archive's catalog, and checks it. */
#pragma once

#include "heap/hdx/read_chains.h"
#include "heap/hdx/read_entries.h"

/* Records name their contexts, and contexts imply their records. To check that both say the same
   without keeping either, each side adds up a fingerprint: the sum, over its ranges, of
   copies * hdx_owner_weight() * hdx_range_weight(). The weights of adjacent ranges add up to that
   of their union, so it does not matter where they are cut. */

static inline uint64_t hdx_owner_weight(uint64_t guid)
{
    return hdx_function_hash(guid, 1) | 1;
}

static inline uint64_t hdx_range_weight(uint64_t first, uint64_t end)
{
    return hdx_function_hash(end, 2) - hdx_function_hash(first, 2);
}

/* Fills an empty catalog, whose numbers then are those of the file. Gives the records'
   fingerprint. */
hdx_status hdx_load_catalog(const hdx_archive *archive, hdx_catalog *catalog, uint64_t *fingerprint,
                            hdx_error *err);

/* Sets the traits and the masks of fields. */
void hdx_load_summary(const hdx_archive *archive, hdx_catalog *catalog);

/* Whether some chain is so long that stacks need hdx_check_depth(). */
bool hdx_may_be_too_deep(const hdx_catalog *catalog);

hdx_status hdx_check_depth(const hdx_pager *pager, const hdx_catalog *catalog,
                           const hdx_stack *stack, hdx_error *err);
