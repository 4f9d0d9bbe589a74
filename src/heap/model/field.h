/* The one table of counter fields. Readers, writers, the merger and the reports loop over it. */
#pragma once

#include "base/bytes.h"

#include <heapdex/profile.h>

typedef enum hdx_fold_rule {
    HDX_FOLD_SUM, /* these are also the fields that a weight multiplies */
    HDX_FOLD_MIN,
    HDX_FOLD_MAX
} hdx_fold_rule;

typedef struct hdx_field_info {
    const char *name;
    uint8_t width; /* in LLVM's formats, in bytes; 0 if they lack the field */
    hdx_fold_rule rule;
} hdx_field_info;

enum {
    HDX_LAST_LLVM_FIELD = HDX_ACCESS_HISTOGRAM_SIZE,
    HDX_LAST_FIELD = HDX_ORIGIN
};

/* All of LLVM's fields but the histogram, as in most profiles. Hot code has a path for them. */
#define HDX_FIELDS_USUAL (HDX_FIELDS_ALL & ~HDX_FIELDS_HISTOGRAM)

/* Indexed by hdx_field, which is also LLVM's id. Where LLVM's folding depends on the order of
   arrival (timestamps, CPU ids, the type id), the rule here does not. */
static const hdx_field_info hdx_fields[HDX_LAST_FIELD + 1] = {
    [HDX_ALLOC_COUNT] = {"AllocCount", 4, HDX_FOLD_SUM},
    [HDX_TOTAL_ACCESS_COUNT] = {"TotalAccessCount", 8, HDX_FOLD_SUM},
    [HDX_MIN_ACCESS_COUNT] = {"MinAccessCount", 8, HDX_FOLD_MIN},
    [HDX_MAX_ACCESS_COUNT] = {"MaxAccessCount", 8, HDX_FOLD_MAX},
    [HDX_TOTAL_SIZE] = {"TotalSize", 8, HDX_FOLD_SUM},
    [HDX_MIN_SIZE] = {"MinSize", 4, HDX_FOLD_MIN},
    [HDX_MAX_SIZE] = {"MaxSize", 4, HDX_FOLD_MAX},
    [HDX_ALLOC_TIMESTAMP] = {"AllocTimestamp", 4, HDX_FOLD_MAX},
    [HDX_DEALLOC_TIMESTAMP] = {"DeallocTimestamp", 4, HDX_FOLD_MAX},
    [HDX_TOTAL_LIFETIME] = {"TotalLifetime", 8, HDX_FOLD_SUM},
    [HDX_MIN_LIFETIME] = {"MinLifetime", 4, HDX_FOLD_MIN},
    [HDX_MAX_LIFETIME] = {"MaxLifetime", 4, HDX_FOLD_MAX},
    [HDX_ALLOC_CPU_ID] = {"AllocCpuId", 4, HDX_FOLD_MAX},
    [HDX_DEALLOC_CPU_ID] = {"DeallocCpuId", 4, HDX_FOLD_MAX},
    [HDX_NUM_MIGRATED_CPU] = {"NumMigratedCpu", 4, HDX_FOLD_SUM},
    [HDX_NUM_LIFETIME_OVERLAPS] = {"NumLifetimeOverlaps", 4, HDX_FOLD_SUM},
    [HDX_NUM_SAME_ALLOC_CPU] = {"NumSameAllocCpu", 4, HDX_FOLD_SUM},
    [HDX_NUM_SAME_DEALLOC_CPU] = {"NumSameDeallocCpu", 4, HDX_FOLD_SUM},
    [HDX_DATA_TYPE_ID] = {"DataTypeId", 8, HDX_FOLD_MAX},
    [HDX_TOTAL_ACCESS_DENSITY] = {"TotalAccessDensity", 8, HDX_FOLD_SUM},
    [HDX_MIN_ACCESS_DENSITY] = {"MinAccessDensity", 4, HDX_FOLD_MIN},
    [HDX_MAX_ACCESS_DENSITY] = {"MaxAccessDensity", 4, HDX_FOLD_MAX},
    [HDX_TOTAL_LIFETIME_ACCESS_DENSITY] = {"TotalLifetimeAccessDensity", 8, HDX_FOLD_SUM},
    [HDX_MIN_LIFETIME_ACCESS_DENSITY] = {"MinLifetimeAccessDensity", 4, HDX_FOLD_MIN},
    [HDX_MAX_LIFETIME_ACCESS_DENSITY] = {"MaxLifetimeAccessDensity", 4, HDX_FOLD_MAX},
    [HDX_ACCESS_HISTOGRAM_SIZE] = {"AccessHistogramSize", 4, HDX_FOLD_MAX},
    [HDX_PEAK_BYTES] = {"PeakBytes", 0, HDX_FOLD_SUM},
    [HDX_LEAKED_BYTES] = {"LeakedBytes", 0, HDX_FOLD_SUM},
    [HDX_TEMPORARY_COUNT] = {"TemporaryCount", 0, HDX_FOLD_SUM},
    [HDX_ORIGIN] = {"Origin", 0, HDX_FOLD_MAX},
};

/* Under a sanitizer clang may leave the loop as it is, which does no harm. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* A loop over LLVM's fields for hot code. It is unrolled, which turns the table into constants. */
#define HDX_FOR_EACH_FIELD(field)                                                                  \
    _Pragma("GCC unroll 32") for (unsigned(field) = 1; (field) <= HDX_LAST_LLVM_FIELD; (field)++)

/* Removes the lowest field from a mask and gives it, or 0 when none is left:
       for (hdx_field field; (field = hdx_take_field(&mask));) */
static inline hdx_field hdx_take_field(uint32_t *mask)
{
    const uint32_t fields = *mask & ~HDX_FIELDS_HISTOGRAM;
    *mask = fields & (fields - 1);
    return (hdx_field)(fields ? __builtin_ctz(fields) : 0);
}
