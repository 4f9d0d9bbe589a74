/* One function: a name, and the sums of all records that were added under it. It is what a stream
   of counters is made of, and its room serves one function after another.

   What it holds does not depend on the order of the additions.
   `(hdx_pgo_function){.name.env = env}` is an empty one. */
#pragma once

#include "base/buffer.h"
#include "base/set.h"
#include "counters/model/tally.h"

/* Records are added up only if all this agrees. Those that differ in more than their hash are
   variants, among which hdx_pgo_function_finish() chooses. */
typedef struct hdx_pgo_shape {
    uint64_t hash;
    uint32_t counter_count, bitmap_size;
    uint32_t site_counts[HDX_PGO_VALUE_KINDS];
    uint32_t is_mark; /* its first counter is no count, but marks it as warm or hot */
} hdx_pgo_shape;

static inline bool hdx_pgo_is_mark(const hdx_pgo_record *record)
{
    return record->counter_count && record->counters[0] > HDX_PGO_MAX_COUNT;
}

/* What is known of the records in a sum. Each flag is set if it is for any of them. */
enum {
    HDX_PGO_IS_SUM = 1,     /* there was more than one */
    HDX_PGO_MAY_BE_CUT = 2, /* see counters/model/front_end.h */
    HDX_PGO_MAY_BE_OLD = 4, /* likewise */
    HDX_PGO_SUM_FLAGS = 7,

    /* Only of a record that is added. */
    HDX_PGO_CONTINUES = 8, /* it is more of the one before */
    HDX_PGO_WAS_SATURATED = 16
};

typedef struct hdx_pgo_sum {
    hdx_pgo_shape shape;
    unsigned flags;
    hdx_u64_vec counters;
    HDX_VEC(uint8_t) bitmap;
    HDX_VEC(hdx_pgo_tally) sites; /* of all kinds in turn; further ones are spare room */
} hdx_pgo_sum;

typedef struct hdx_pgo_function {
    uint64_t guid;
    hdx_buffer name; /* with a NUL after it; empty as long as only the GUID is known */
    size_t sum_count;
    HDX_VEC(hdx_pgo_sum) sums; /* those after `sum_count` are spare room */
    hdx_set shapes;            /* numbered as the sums, if those are many */
    bool is_saturated;
} hdx_pgo_function;

static inline size_t hdx_pgo_site_total(const uint32_t counts[HDX_PGO_VALUE_KINDS])
{
    return (size_t)counts[0] + counts[1] + counts[2];
}

static inline const char *hdx_pgo_name(const hdx_pgo_function *function)
{
    return function->name.size ? (const char *)function->name.data : "";
}

void hdx_pgo_function_free(hdx_pgo_function *function);

/* Begins another function, which has no name and no records yet. */
void hdx_pgo_function_begin(hdx_pgo_function *function, uint64_t guid);

hdx_status hdx_pgo_function_name(hdx_pgo_function *function, hdx_bytes name, hdx_error *err);

/* Ignores the record's name. */
hdx_status hdx_pgo_function_add(hdx_pgo_function *function, const hdx_pgo_record *record,
                                unsigned flags, uint64_t weight, hdx_error *err);

/* Adds the counters of `other`, which has as many, and its bitmap and its values if those have the
   same sizes. */
hdx_status hdx_pgo_sum_absorb(hdx_pgo_function *function, hdx_pgo_sum *sum,
                              const hdx_pgo_sum *other, hdx_error *err);

/* A stream of functions. An implementation embeds this as its first member. */
typedef struct hdx_pgo_source hdx_pgo_source;
struct hdx_pgo_source {
    /* The functions come in the order of a hash table with so many buckets, each name once. */
    uint64_t bucket_count;

    /* Gives a function that the caller may change until the next call, or HDX_END. */
    hdx_status (*next)(hdx_pgo_source *source, hdx_pgo_function **function, hdx_error *err);
    void (*close)(hdx_pgo_source *source);
};

static inline void hdx_pgo_source_close(hdx_pgo_source *source)
{
    if (source)
        source->close(source);
}

/* Within a bucket, functions ascend by this, and then by name. In a small table that is the order
   which LLVM's writer leaves, so that its `show` lists them alike. */
static inline uint64_t hdx_pgo_rank(uint64_t guid)
{
    return ~guid >> 6 | ~guid << 58;
}

static inline uint64_t hdx_pgo_guid_of_rank(uint64_t rank)
{
    return ~rank << 6 | ~rank >> 58;
}
