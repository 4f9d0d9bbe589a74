#include "report/llvm/listings.h"

hdx_status hdx_list_debug_info(const hdx_inputs *inputs, const hdx_profdata_show_options *options,
                               hdx_sink *sink, hdx_error *err)
{
    (void)inputs, (void)options, (void)sink;
    return hdx_fail_absent(err, NULL, "list debug info", "SYMBOLIZER");
}
