/* Moves a source to a catalog that has taken in its own. */
#pragma once

#include "heap/model/source.h"

/* `chain_ids` has the number in `catalog` of each of the input's chains. Both catalogs are sorted,
   so the order stays. Counts and totals are multiplied by `weight`. It borrows the catalog, and
   takes the input and the numbers over, also when it fails. */
hdx_status hdx_renumber(hdx_source *input, const hdx_catalog *catalog, hdx_u32_vec *chain_ids,
                        uint64_t weight, hdx_source **out, hdx_error *err);
