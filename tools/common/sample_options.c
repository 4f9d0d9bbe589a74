#include "common/sample_options.h"

hdx_status parse_discriminator_pass(const char *text, void *target, hdx_error *err)
{
    const unsigned base_bits = 8, bits_per_pass = 6;
    unsigned pass = 0;
    const hdx_status status = option_choice(text, DISCRIMINATOR_PASSES, &pass, err);
    *(uint32_t *)target = (uint32_t)((UINT64_C(1) << (base_bits + pass * bits_per_pass)) - 1);
    return status;
}

hdx_status parse_sample_layout(const char *text, void *target, hdx_error *err)
{
    unsigned index = 0;
    const hdx_status status = option_choice(text, "nest|flat", &index, err);
    *(hdx_samples_layout *)target = index ? HDX_SAMPLES_FLAT : HDX_SAMPLES_NESTED;
    return status;
}

hdx_status parse_cold_share(const char *text, void *target, hdx_error *err)
{
    return option_number(text, 1, 999999, target, err);
}

hdx_status parse_cold_count(const char *text, void *target, hdx_error *err)
{
    sample_request *job = target;
    job->options.cold_count = &job->cold_count;
    return parse_number(text, &job->cold_count, err);
}
