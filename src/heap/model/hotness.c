/* The hot or cold class of a context. */
#include <heapdex/profile.h>

hdx_thresholds hdx_default_thresholds(void)
{
    return (hdx_thresholds){.cold_lifetime = 200, .cold_density = 0.05, .hot_density = 1000};
}

/* The arithmetic is clang's, in 32-bit floats, so that the two agree at the very thresholds. */
hdx_hotness hdx_classify(const hdx_counters *counters, const hdx_thresholds *thresholds)
{
    const uint32_t needed = HDX_FIELDS_CLANG & ~HDX_FIELD_BIT(HDX_TOTAL_SIZE);
    if ((counters->fields & needed) != needed)
        return HDX_HOTNESS_UNKNOWN;
    const hdx_thresholds at = thresholds ? *thresholds : hdx_default_thresholds();
    const float count = (float)counters->values[HDX_ALLOC_COUNT];
    const float density = (float)counters->values[HDX_TOTAL_LIFETIME_ACCESS_DENSITY] / count / 100;
    const float lifetime = (float)counters->values[HDX_TOTAL_LIFETIME] / count;
    if (density < (float)at.cold_density && lifetime >= (float)(at.cold_lifetime * 1000))
        return HDX_COLD;
    return at.use_hot_hints && density > (float)at.hot_density ? HDX_HOT : HDX_NOT_COLD;
}
