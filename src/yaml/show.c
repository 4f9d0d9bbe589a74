#include "base/output.h"
#include "yaml/yaml.h"

#include <heapdex/show.h>

hdx_status hdx_show(const hdx_reader *reader, const hdx_destination *destination,
                    const hdx_show_options *options, hdx_error *err)
{
    hdx_show_options ours;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    hdx_output *output;
    HDX_TRY(hdx_output_open(&reader->env, destination, HDX_OUTPUT_STREAM, &output, err));
    const hdx_status status = hdx_yaml_write(reader, ours.function, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}
