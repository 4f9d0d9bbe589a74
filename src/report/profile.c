#include "report/profile.h"

#include "merge/open.h"
#include "report/counters/source.h"
#include "report/samples/source.h"

const char *hdx_profile_name(const hdx_profile *profile)
{
    return hdx_inputs_name(profile->heap.inputs);
}

const char *hdx_kind_phrase(uint32_t kinds)
{
    const hdx_function_kind *kind = hdx_function_kind_of(kinds);
    return kinds & HDX_HEAP_BIT ? "a heap profile" : kind ? kind->name : "nothing";
}

const hdx_function_kind *hdx_function_kind_of(uint32_t kinds)
{
    if (kinds & HDX_KIND_BIT(HDX_KIND_COUNTERS))
        return &hdx_counters_as_functions;
    return kinds & HDX_KIND_BIT(HDX_KIND_SAMPLES) ? &hdx_samples_as_functions : NULL;
}

static uint32_t kinds_of_measure(hdx_measure measure)
{
    if (measure <= HDX_MEASURE_COUNT)
        return UINT32_MAX;
    return measure < HDX_MEASURE_ENTRIES ? HDX_HEAP_BIT : ~HDX_HEAP_BIT;
}

static hdx_status choose_kinds(hdx_profile *profile, const hdx_report_options *options,
                               hdx_error *err)
{
    const uint32_t there = hdx_reader_get_info(profile->reader)->kinds;
    const uint32_t asked = options->kinds ? there & (uint32_t)options->kinds : there;
    profile->kinds = asked & kinds_of_measure(options->measure);
    if (profile->kinds)
        return HDX_OK;
    const char *name = hdx_profile_name(profile);
    if (there == 0)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, name, "the profile is empty, and of no kind");
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, name, NULL, HDX_NO_OFFSET, "has %s, %s",
                  hdx_kind_phrase(asked ? asked : there),
                  asked ? "to which that measure does not apply"
                        : "and not the kind that was asked for");
    hdx_error_hint(err, "leave out hdx_report_options.%s", asked ? "measure" : "kinds");
    return HDX_ERR_INCOMPATIBLE;
}

hdx_status hdx_profile_open(hdx_profile *profile, hdx_report *report, const hdx_inputs *inputs,
                            bool is_for_info, hdx_error *err)
{
    *profile = (hdx_profile){.heap.inputs = inputs};
    HDX_TRY((is_for_info ? hdx_inputs_open_both : hdx_inputs_open_kinds)(
        inputs, hdx_view_fields(), &profile->reader, &profile->heap.source, err));
    profile->heap.reader = profile->reader;
    if (is_for_info && hdx_reader_get_info(profile->reader)->kinds == 0)
        return HDX_OK;
    HDX_TRY(choose_kinds(profile, &report->options, err));
    const hdx_function_kind *kind = hdx_function_kind_of(profile->kinds);
    if (!kind)
        return HDX_OK;
    return hdx_function_source_open(kind, profile->reader, inputs, &report->options,
                                    &profile->functions, err);
}

void hdx_profile_close(hdx_profile *profile)
{
    hdx_function_source_close(profile->functions);
    hdx_source_close(profile->heap.source);
    hdx_reader_close(profile->reader);
}
