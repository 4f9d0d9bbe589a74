/* Prints a reader's heap profile or its counters. */
#include <heapdex/show.h>

#include "base/output.h"
#include "counters/read_indexed.h"
#include "counters/text.h"
#include "heap/yaml/yaml.h"
#include "input/inputs.h"

static const char *name_with_guid(const hdx_pgo_store *store, uint64_t guid)
{
    for (uint32_t i = 0; i < store->name_hashes.count; i++)
        if (store->name_hashes.items[i] == guid)
            return hdx_pgo_name(store, i);
    return "";
}

static hdx_status show_counters(const hdx_reader *reader, const hdx_show_options *options,
                                hdx_sink *sink, hdx_error *err)
{
    if (!reader->counters)
        return hdx_fail(err, HDX_ERR_FORMAT, NULL,
                        "the profile has no counters of PGO or coverage");
    hdx_pgo_store store = {.env = &reader->env};
    hdx_pgo_result result = {0};
    uint32_t container;
    hdx_status status = hdx_pgo_load_indexed(reader->counters, &store, &container, err);
    if (status == HDX_OK)
        status = hdx_pgo_settle(&store, NULL, &result, err);
    const char *only = options->function_name;
    if (!only && options->function)
        only = name_with_guid(&store, *options->function);
    if (status == HDX_OK)
        status = hdx_pgo_write_text(&result, only, sink, err);
    hdx_vec_free(store.env, &result.order);
    hdx_pgo_store_free(&store);
    return status;
}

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
    const hdx_status status = (ours.counters || reader->has_only_counters
                                   ? show_counters
                                   : show_heap)(reader, &ours, hdx_output_sink(output), err);
    return hdx_output_close(output, status, err);
}
