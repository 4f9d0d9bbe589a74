#include "report/functions/source.h"

#include "input/inputs.h"

enum {
    CANCEL_INTERVAL = 1 << 12 /* functions */
};

const hdx_amount_info hdx_amounts[HDX_AMOUNT_KINDS] = {
    [HDX_AMOUNT_COUNT] = {"count", "count"},
    [HDX_AMOUNT_SELF] = {"self_count", "self"},
    [HDX_AMOUNT_ENTRIES] = {"entries", "entries"},
    [HDX_AMOUNT_BLOCK] = {"max_count", "hottest block"}};

const char *hdx_heat_name(hdx_heat heat)
{
    static const char *const names[] = {"", "cold", "warm", "hot"};
    return names[heat];
}

hdx_status hdx_function_source_open(const hdx_function_kind *kind, const hdx_reader *reader,
                                    const hdx_inputs *inputs, const hdx_report_options *options,
                                    hdx_function_source **out, hdx_error *err)
{
    const char *name = hdx_inputs_name(inputs);
    *out = NULL;
    const hdx_status status = kind->open(reader, inputs, options, out, err);
    if (*out)
        (*out)->name = name;
    return name ? hdx_error_blame(err, status, name) : status;
}

void hdx_function_source_close(hdx_function_source *source)
{
    if (source)
        source->kind->close(source);
}

hdx_status hdx_each_function(hdx_function_source *source, hdx_counted_visitor visit, void *context,
                             hdx_error *err)
{
    const hdx_counted_function *function;
    hdx_status status;
    for (uint64_t done = 0; (status = source->kind->next(source, &function, err)) == HDX_OK;) {
        HDX_TRY(visit(context, function, err));
        if (++done % CANCEL_INTERVAL == 0)
            HDX_TRY(hdx_check_cancelled(source->env, err));
    }
    return hdx_ended(status);
}

hdx_status hdx_choose_amount(const hdx_function_source *source, hdx_measure measure,
                             hdx_amount *amount, hdx_error *err)
{
    *amount = measure == HDX_MEASURE_ENTRIES ? HDX_AMOUNT_ENTRIES
              : measure == HDX_MEASURE_BLOCK ? HDX_AMOUNT_BLOCK
              : measure == HDX_MEASURE_SELF  ? HDX_AMOUNT_SELF
                                             : HDX_AMOUNT_COUNT;
    if (hdx_has_amount(source, *amount))
        return HDX_OK;
    const hdx_status status = hdx_fail(
        err, HDX_ERR_INCOMPATIBLE, source->name, "the %s cannot tell %s", source->kind->name,
        *amount == HDX_AMOUNT_ENTRIES ? "how often a function was entered" : "what was inlined");
    hdx_error_hint(err, "%s",
                   *amount == HDX_AMOUNT_ENTRIES
                       ? source->no_entries
                       : "choose another measure with hdx_report_options.measure");
    return status;
}

void hdx_amounts_add(uint64_t *sums, const uint64_t *more)
{
    for (unsigned amount = 0; amount < HDX_AMOUNT_BLOCK; amount++)
        sums[amount] = hdx_saturating_add(sums[amount], more[amount]);
    sums[HDX_AMOUNT_BLOCK] = HDX_MAX(sums[HDX_AMOUNT_BLOCK], more[HDX_AMOUNT_BLOCK]);
}

void hdx_function_totals_add(hdx_function_totals *totals, const hdx_figures *figures)
{
    hdx_amounts_add(totals->of, figures->of);
    totals->functions++;
    totals->functions_run += figures->of[HDX_AMOUNT_COUNT] > 0;
}

bool hdx_take_caller(hdx_bytes *context, const char **symbol, const char **line)
{
    if (context->size == 0)
        return false;
    *symbol = (const char *)context->data;
    *line = *symbol + strlen(*symbol) + 1;
    const size_t size = (size_t)(*line - *symbol) + strlen(*line) + 1;
    *context = (hdx_bytes){context->data + size, context->size - size};
    return true;
}
