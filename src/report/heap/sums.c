#include "report/heap/sums.h"

const hdx_measure_info hdx_measures[HDX_MEASURE_KINDS] = {
    [HDX_MEASURE_BYTES] = {"bytes", "bytes", HDX_FIELD_BIT(HDX_TOTAL_SIZE), hdx_size_text,
                           "alloc_space", "bytes"},
    [HDX_MEASURE_COUNT] = {"count", "allocations", HDX_FIELD_BIT(HDX_ALLOC_COUNT), hdx_count_text,
                           "alloc_objects", "count"},
    [HDX_MEASURE_LIFETIME] = {"lifetime_ms", "lifetime", HDX_FIELD_BIT(HDX_TOTAL_LIFETIME),
                              hdx_duration_text, "lifetime", "milliseconds"},
    [HDX_MEASURE_ACCESSES] = {"accesses", "accesses", HDX_FIELD_BIT(HDX_TOTAL_ACCESS_COUNT),
                              hdx_count_text, "accesses", "count"},
    [HDX_MEASURE_COLD_BYTES] = {"cold_bytes", "cold bytes", HDX_FIELDS_CLANG, hdx_size_text,
                                "cold_space", "bytes"},
    [HDX_MEASURE_PEAK_BYTES] = {"peak_bytes", "peak", HDX_FIELD_BIT(HDX_PEAK_BYTES), hdx_size_text,
                                "peak_space", "bytes"},
    [HDX_MEASURE_LEAKED_BYTES] = {"leaked_bytes", "leaked", HDX_FIELD_BIT(HDX_LEAKED_BYTES),
                                  hdx_size_text, "inuse_space", "bytes"},
    [HDX_MEASURE_TEMPORARY_COUNT] = {"temporary_count", "temporary",
                                     HDX_FIELD_BIT(HDX_TEMPORARY_COUNT), hdx_count_text,
                                     "temporary_objects", "count"},
};

const char *hdx_class_name(const hdx_sums *sums)
{
    switch (sums->classes) {
    case 0:
    case 1 << HDX_HOTNESS_UNKNOWN:
        return "";
    case 1 << HDX_COLD:
        return "cold";
    case 1 << HDX_HOT:
        return "hot";
    default:
        return sums->classes & 1 << HDX_COLD ? "mixed" : "notcold";
    }
}
