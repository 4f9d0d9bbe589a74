/* `order`. */
#include "report/llvm/listings.h"
#include "report/llvm/partition.h"
#include "report/llvm/records.h"

#include <inttypes.h>

/* A static function is named "FILE;NAME", of which the linker knows only the name. */
static hdx_status print_function(hdx_records *records, uint64_t guid, hdx_sink *sink,
                                 hdx_error *err)
{
    const char *name;
    HDX_TRY(hdx_records_name(records, guid, &name, err));
    const char *separator = strchr(name, ';');
    if (separator && separator[1]) {
        if (separator > name)
            hdx_put_format(&sink->bytes, "# %.*s\n", (int)(separator - name), name);
        name = separator + 1;
    }
    hdx_put_text(&sink->bytes, name);
    hdx_put_u8(&sink->bytes, '\n');
    return hdx_sink_drain(sink, err);
}

static hdx_status print_order(const hdx_env *env, hdx_records *records, uint32_t test_traces,
                              hdx_u64_vec *order, hdx_sink *sink, hdx_error *err)
{
    const hdx_pgo_extras *extras;
    HDX_TRY(hdx_records_extras(records, &extras, err));
    if (test_traces && test_traces >= extras->trace_count)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "hdx_profdata_order_options.test_traces must be smaller than the total "
                        "number of traces: expected: < %zu, actual: %" PRIu32,
                        extras->trace_count, test_traces);
    const size_t used = extras->trace_count - test_traces;
    HDX_TRY(hdx_order_functions(env, extras->traces, used, order, err));
    hdx_put_labelled(&sink->bytes, "# Ordered ", order->count, " functions\n");
    if (test_traces) {
        uint64_t area;
        HDX_TRY(hdx_count_page_faults(env, order, extras->traces + used, test_traces, &area, err));
        hdx_put_format(&sink->bytes, "# Total area under the page fault curve: %e\n",
                       (double)(float)area);
    }
    hdx_put_text(&sink->bytes,
                 "# Warning: Mach-O may prefix symbols with \"_\" depending on the linkage and "
                 "this output does not take that into account. Some post-processing may be "
                 "required before passing to the linker via -order_file.\n");
    for (size_t i = 0; i < order->count; i++)
        HDX_TRY(print_function(records, order->items[i], sink, err));
    return HDX_OK;
}

hdx_status hdx_list_order(const hdx_inputs *inputs, const hdx_profdata_order_options *options,
                          hdx_sink *sink, hdx_error *err)
{
    hdx_records *records;
    HDX_TRY(hdx_records_open(inputs, false, &records, err));
    hdx_u64_vec order = {0};
    const hdx_status status =
        print_order(&inputs->env, records, options->test_traces, &order, sink, err);
    hdx_vec_free(&inputs->env, &order);
    hdx_records_close(records);
    return status;
}
