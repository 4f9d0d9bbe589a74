/* The counters of PGO and coverage, summed over any number of inputs. It grows with the profiled
   programs, not with their runs, and what it holds does not depend on the order of the additions.

   `(hdx_pgo_store){.env = env}` is an empty one. */
#pragma once

#include "base/set.h"
#include "counters/traces.h"

#include <heapdex/counters.h>

#define HDX_PGO_KIND_BITS                                                                          \
    (HDX_PGO_LOOP_ENTRIES | HDX_PGO_IR | HDX_PGO_CONTEXT_SENSITIVE | HDX_PGO_ENTRY_FIRST |         \
     HDX_PGO_SINGLE_BYTE | HDX_PGO_ENTRY_ONLY | HDX_PGO_TEMPORAL)

/* The two numbers above this, as a first counter, mark a function as warm or hot. */
#define HDX_PGO_MAX_COUNT (UINT64_MAX - 2)

enum {
    HDX_PGO_MAX_SITE_VALUES = 255 /* in a file */
};

typedef HDX_VEC(hdx_pgo_value) hdx_pgo_values;

/* Records are added up only if all this agrees. Those that differ in more than name and hash are
   kept apart, until hdx_pgo_settle() chooses among them. */
typedef struct hdx_pgo_key {
    uint64_t hash;
    uint32_t name;
    uint32_t counter_count, bitmap_size;
    uint32_t site_counts[HDX_PGO_VALUE_KINDS];
    uint64_t is_mark; /* it has no counts, but a mark */
} hdx_pgo_key;

typedef struct hdx_pgo_function {
    uint64_t *counters;    /* followed by the bitmap */
    hdx_pgo_values *sites; /* of all kinds in turn; NULL without any */

    /* How many records have added values, up to 2. As in LLVM, those of a lone one keep their
       order; from the second on, they ascend. */
    uint32_t additions;
} hdx_pgo_function;

typedef struct hdx_pgo_store {
    const hdx_env *env;
    uint64_t kind; /* HDX_PGO_ bits */

    hdx_set names;                       /* each with its NUL */
    hdx_u64_vec name_hashes;             /* numbered as `names` */
    hdx_set keys;                        /* hdx_pgo_key */
    HDX_VEC(hdx_pgo_function) functions; /* numbered as `keys` */

    hdx_set binary_ids;
    hdx_set vtable_names; /* each with its NUL */
    hdx_pgo_traces traces;

    uint32_t saturated;  /* 1 more than the name of a function whose count did, or 0 */
    bool had_uniformity; /* of a GPU's threads, which is not kept */
} hdx_pgo_store;

/* Leaves an empty store. */
void hdx_pgo_store_free(hdx_pgo_store *store);

static inline const hdx_pgo_key *hdx_pgo_key_of(const hdx_pgo_store *store, uint32_t function)
{
    return &hdx_set_array(&store->keys, hdx_pgo_key)[function];
}

static inline const char *hdx_pgo_name(const hdx_pgo_store *store, uint32_t name)
{
    return (const char *)hdx_set_member(&store->names, name).data;
}

static inline uint8_t *hdx_pgo_bitmap_of(const hdx_pgo_store *store, uint32_t function)
{
    const size_t counters = hdx_pgo_key_of(store, function)->counter_count;
    return (uint8_t *)(store->functions.items[function].counters + counters);
}

static inline size_t hdx_pgo_site_total(const uint32_t counts[HDX_PGO_VALUE_KINDS])
{
    return (size_t)counts[0] + counts[1] + counts[2];
}

/* `hash` is hdx_hash_name() of the name. */
hdx_status hdx_pgo_add_name(hdx_pgo_store *store, const char *name, uint64_t hash, uint32_t *id,
                            hdx_error *err);

/* Gives the number of a function, which begins with zeros if it is new. */
hdx_status hdx_pgo_add_function(hdx_pgo_store *store, const hdx_pgo_key *key, uint32_t *id,
                                hdx_error *err);

/* Frees a function's vectors. */
void hdx_pgo_release(hdx_pgo_store *store, uint32_t function);

/* Adds `amount` times `weight` to `*count`, and tells whether that saturated it. */
static inline bool hdx_pgo_add_count(uint64_t *count, uint64_t amount, uint64_t weight)
{
    const bool is_over = __builtin_mul_overflow(amount, weight, &amount) ||
                         __builtin_add_overflow(*count, amount, count) ||
                         *count > HDX_PGO_MAX_COUNT;
    if (__builtin_expect(is_over, 0))
        *count = HDX_PGO_MAX_COUNT;
    return is_over;
}

void hdx_pgo_note_saturation(hdx_pgo_store *store, uint32_t function);

/* Adds one record's values: `sizes` tells how many each site has. It reorders them. */
hdx_status hdx_pgo_add_values(hdx_pgo_store *store, uint32_t function, const uint32_t *sizes,
                              hdx_pgo_value *values, uint64_t weight, hdx_error *err);

hdx_status hdx_pgo_add_record(hdx_pgo_store *store, const hdx_pgo_record *record, hdx_error *err);

/* Adds the counters of `from`, a function of `other` that has as many, and its bitmap and its
   values if those have the same sizes. */
hdx_status hdx_pgo_add_from(hdx_pgo_store *store, uint32_t function, const hdx_pgo_store *other,
                            uint32_t from, uint64_t weight, hdx_error *err);

/* Adds all of `other`, and frees its functions as it goes. `rename` may be NULL. */
typedef const char *(*hdx_pgo_renamer)(const void *context, const char *name);
hdx_status hdx_pgo_absorb(hdx_pgo_store *store, hdx_pgo_store *other, uint64_t weight,
                          hdx_pgo_renamer rename, const void *context, hdx_error *err);
