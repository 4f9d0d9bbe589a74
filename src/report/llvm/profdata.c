/* The entry points of heapdex/profdata.h: they check what was asked, and open the output. */
#include "base/output.h"
#include "report/llvm/listings.h"

#define FORMAT_BIT(format) (1U << (format))

typedef struct kind_listings {
    const char *name; /* as in LLVM's messages */
    unsigned formats;
    hdx_listing_fn *show;
    hdx_overlap_fn *overlap;
} kind_listings;

static const kind_listings kinds[] = {
    [HDX_KIND_COUNTERS] = {"instr profiles", FORMAT_BIT(HDX_SHOW_TEXT), hdx_list_counters,
                           hdx_overlap_counters},
    [HDX_KIND_HEAP] = {"MemProf", FORMAT_BIT(HDX_SHOW_TEXT) | FORMAT_BIT(HDX_SHOW_YAML),
                       hdx_list_heap, NULL},
    [HDX_KIND_SAMPLES] = {"sample profiles", FORMAT_BIT(HDX_SHOW_TEXT) | FORMAT_BIT(HDX_SHOW_JSON),
                          hdx_list_samples, hdx_overlap_samples},
};

static hdx_status check_format(hdx_show_format format, unsigned formats, const char *subject,
                               hdx_error *err)
{
    if (format <= HDX_SHOW_YAML && formats & FORMAT_BIT(format))
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_USAGE, NULL, "%s output is not supported for %s",
                    format == HDX_SHOW_JSON ? "JSON" : "YAML", subject);
}

static hdx_status check_input(const hdx_inputs *inputs, const hdx_destination *destination,
                              hdx_error *err)
{
    if (inputs->list.count != 1 || inputs->list.items->weight != 1)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "this takes one profile without a weight; merge several first");
    return hdx_guard_output(inputs, destination, err);
}

hdx_status hdx_profdata_show(const hdx_inputs *inputs, const hdx_destination *destination,
                             const hdx_profdata_show_options *options, hdx_error *err)
{
    hdx_profdata_show_options ours;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    if ((size_t)ours.kind >= HDX_COUNT_OF(kinds))
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "this kind of profile cannot be shown");
    const kind_listings *kind = &kinds[ours.kind];
    HDX_TRY(check_format(ours.format, kind->formats, kind->name, err));
    HDX_TRY(check_input(inputs, destination, err));
    hdx_output *output;
    HDX_TRY(hdx_output_open(&inputs->env, destination, HDX_OUTPUT_STREAM, &output, err));
    return hdx_output_close(output, kind->show(inputs, &ours, hdx_output_sink(output), err), err);
}

hdx_status hdx_profdata_show_debug_info(const hdx_inputs *inputs,
                                        const hdx_destination *destination,
                                        const hdx_profdata_show_options *options, hdx_error *err)
{
    hdx_profdata_show_options ours;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(check_format(ours.format, FORMAT_BIT(HDX_SHOW_TEXT) | FORMAT_BIT(HDX_SHOW_YAML),
                         "debug info correlation", err));
    HDX_TRY(hdx_guard_output(inputs, destination, err));
    hdx_output *output;
    HDX_TRY(hdx_output_open(&inputs->env, destination, HDX_OUTPUT_STREAM, &output, err));
    return hdx_output_close(output,
                            hdx_list_debug_info(inputs, &ours, hdx_output_sink(output), err), err);
}

hdx_status hdx_profdata_overlap(const hdx_inputs *base, const hdx_inputs *test,
                                const hdx_destination *destination,
                                const hdx_profdata_overlap_options *options, hdx_error *err)
{
    hdx_profdata_overlap_options ours;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    if ((size_t)ours.kind >= HDX_COUNT_OF(kinds) || !kinds[ours.kind].overlap)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "this kind of profile has no overlap");
    HDX_TRY(check_input(base, destination, err));
    HDX_TRY(check_input(test, destination, err));
    hdx_output *output;
    HDX_TRY(hdx_output_open(&base->env, destination, HDX_OUTPUT_STREAM, &output, err));
    return hdx_output_close(
        output, kinds[ours.kind].overlap(base, test, &ours, hdx_output_sink(output), err), err);
}

hdx_status hdx_profdata_order(const hdx_inputs *inputs, const hdx_destination *destination,
                              const hdx_profdata_order_options *options, hdx_error *err)
{
    hdx_profdata_order_options ours;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(check_input(inputs, destination, err));
    hdx_output *output;
    HDX_TRY(hdx_output_open(&inputs->env, destination, HDX_OUTPUT_STREAM, &output, err));
    return hdx_output_close(output, hdx_list_order(inputs, &ours, hdx_output_sink(output), err),
                            err);
}
