#include "model/field.h"

/* Where LLVM's folding depends on the order of arrival (timestamps, CPU ids, the type id), the rule
   here does not. */
const hdx_field_info hdx_fields[HDX_LAST_FIELD + 1] = {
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
};

const char *hdx_field_name(hdx_field field)
{
    return (size_t)field <= HDX_LAST_FIELD ? hdx_fields[field].name : NULL;
}

hdx_field hdx_field_named(hdx_bytes name)
{
    uint32_t mask = HDX_FIELDS_ALL;
    hdx_field field;
    while ((field = hdx_take_field(&mask))) {
        const char *known = hdx_fields[field].name;
        if (strlen(known) == name.size && memcmp(known, name.data, name.size) == 0)
            break;
    }
    return field;
}
