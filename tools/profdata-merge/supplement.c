#include "supplement.h"

hdx_status parse_supplement(const char *text, void *target, hdx_error *err)
{
    supplement_request *job = target;
    if (!text[0])
        return HDX_OK;
    const hdx_status status =
        job->samples ? HDX_OK : hdx_inputs_new(console_env(), &job->samples, err);
    job->options->supplement = job->samples;
    return status == HDX_OK ? hdx_inputs_add_path(job->samples, text, 1, err) : status;
}

/* To the library, 0 is the default; and no function has fewer than 1. */
hdx_status parse_least_counters(const char *text, void *target, hdx_error *err)
{
    uint32_t *least = &((supplement_request *)target)->options->supplement_least_counters;
    const hdx_status status = parse_count(text, least, err);
    *least += *least == 0;
    return status;
}

hdx_status parse_zero_share(const char *text, void *target, hdx_error *err)
{
    supplement_request *job = target;
    job->options->supplement_zero_share = &job->zero_share;
    return parse_amount(text, &job->zero_share, err);
}
