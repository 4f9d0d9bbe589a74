#include "base/output.h"
#include "yaml/yaml.h"

#include <heapdex/show.h>

hdx_status hdx_show(const hdx_reader *reader, const hdx_destination *destination,
                    const hdx_show_options *options, hdx_error *err)
{
    hdx_show_options ours;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    if (reader->info.traits.flags & HDX_TRAIT_NO_ACCESSES)
        hdx_warn(&reader->env, NULL, "do not compile with this text",
                 "recorded without access counts, so clang would take it to be cold everywhere");
    hdx_output *output;
    HDX_TRY(hdx_output_open(&reader->env, destination, HDX_OUTPUT_STREAM, &output, err));
    const hdx_status status = hdx_yaml_write(reader, ours.function, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}
