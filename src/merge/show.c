/* Prints a reader's heap profile, its counters or its samples. */
#include <heapdex/show.h>

#include "base/output.h"
#include "counters/merge/show.h"
#include "heap/yaml/yaml.h"
#include "input/inputs.h"
#include "samples/reader/show.h"

static hdx_status show_heap(const hdx_reader *reader, const hdx_show_options *options,
                            hdx_sink *sink, hdx_error *err)
{
    if (reader->info.traits.flags & HDX_TRAIT_NO_ACCESSES)
        hdx_warn(&reader->env, NULL, "do not compile with this text",
                 "recorded without access counts, so clang would take it to be cold everywhere");
    return hdx_yaml_write(reader, options->function, sink, err);
}

hdx_status hdx_show(const hdx_reader *reader, const hdx_destination *destination,
                    const hdx_show_options *options, hdx_error *err)
{
    hdx_show_options ours;
    hdx_output *output;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, options, err));
    HDX_TRY(hdx_guard_output(NULL, destination, err));
    HDX_TRY(hdx_output_open(&reader->env, destination, HDX_OUTPUT_STREAM, &output, err));
    const bool shows_counters =
        ours.counters || reader->info.kinds == HDX_KIND_BIT(HDX_KIND_COUNTERS);
    const hdx_status status = (shows_counters ? hdx_pgo_show
                               : reader->kinds[HDX_KIND_SAMPLES]
                                   ? hdx_samples_show
                                   : show_heap)(reader, &ours, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}
