#include "counters/merge/selection.h"

#include "base/guid.h"
#include "counters/model/finish.h"

enum {
    DEFAULT_RESERVOIR_SIZE = 100,
    DEFAULT_TRACE_LENGTH = 10000
};

static const char *given(const char *text)
{
    return text && text[0] ? text : NULL;
}

hdx_status hdx_pgo_selection_open(const hdx_env *env, const hdx_pgo_options *options,
                                  hdx_pgo_selection *selection, hdx_error *err)
{
    *selection = (hdx_pgo_selection){0};
    hdx_pgo_options *ours = &selection->options;
    HDX_TRY(hdx_options_copy(ours, sizeof *ours, options, err));
    if (ours->is_partial)
        *ours = (hdx_pgo_options){.keep_vtable_symbols = true,
                                  .trace_reservoir_size = UINT64_MAX,
                                  .max_trace_length = UINT64_MAX,
                                  .destination = ours->destination,
                                  .is_partial = true};
    if (ours->trace_reservoir_size == 0)
        ours->trace_reservoir_size = DEFAULT_RESERVOIR_SIZE;
    if (ours->max_trace_length == 0)
        ours->max_trace_length = DEFAULT_TRACE_LENGTH;
    HDX_TRY(hdx_pattern_compile(&selection->wanted, given(ours->function), err));
    HDX_TRY(hdx_pattern_compile(&selection->unwanted, given(ours->no_function), err));
    return hdx_remapping_read(env, ours->remapping_file, &selection->remapping, err);
}

void hdx_pgo_selection_close(const hdx_env *env, hdx_pgo_selection *selection)
{
    hdx_pattern_free(&selection->wanted);
    hdx_pattern_free(&selection->unwanted);
    hdx_remapping_free(env, &selection->remapping);
}

bool hdx_pgo_is_selected(const hdx_pgo_selection *selection, const hdx_pgo_function *function)
{
    return (!selection->options.sparse || hdx_pgo_function_has_run(function)) &&
           hdx_patterns_admit(&selection->wanted, &selection->unwanted, hdx_pgo_name(function));
}

/* Two targets that get one name are added up when the function is unpacked. */
static void rename_targets(const hdx_remapping *remapping, const hdx_pgo_sum *sum)
{
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        for (size_t i = 0; i < sum->shape.site_counts[kind]; i++, site++)
            for (size_t k = 0; kind != HDX_PGO_MEMORY_SIZES && k < sum->sites.items[site].count;
                 k++)
                (void)hdx_remap_name(remapping, &sum->sites.items[site].values[k].value);
}

hdx_status hdx_pgo_rename_functions(const hdx_pgo_selection *selection, hdx_pgo_source *source,
                                    hdx_pgo_sorter *sorter, hdx_error *err)
{
    hdx_status status;
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;) {
        const char *name = hdx_remap_name(&selection->remapping, &function->guid);
        if (name)
            HDX_TRY(hdx_pgo_function_name(function,
                                          (hdx_bytes){(const uint8_t *)name, strlen(name)}, err));
        for (size_t i = 0; i < function->sum_count; i++)
            rename_targets(&selection->remapping, &function->sums.items[i]);
        HDX_TRY(hdx_pgo_sorter_add(sorter, function, err));
    }
    return hdx_ended(status);
}

static hdx_status rename_vtables(const hdx_env *env, const hdx_remapping *remapping, hdx_set *names,
                                 hdx_error *err)
{
    hdx_set old = *names;
    hdx_status status = HDX_OK;
    *names = (hdx_set){0};
    for (uint32_t i = 0; i < hdx_set_count(&old) && status == HDX_OK; i++) {
        const char *name = (const char *)hdx_set_member(&old, i).data;
        const char *successor = hdx_remap_name(remapping, &(uint64_t){hdx_hash_text(name)});
        name = successor ? successor : name;
        status = hdx_set_add(env, names, name, strlen(name) + 1, NULL, err);
    }
    hdx_set_free(env, &old);
    return status;
}

hdx_status hdx_pgo_select_metadata(const hdx_env *env, const hdx_pgo_selection *selection,
                                   hdx_pgo_metadata *metadata, hdx_error *err)
{
    const hdx_remapping *remapping = &selection->remapping;
    if (!selection->options.keep_vtable_symbols)
        hdx_set_free(env, &metadata->vtable_names);
    if (selection->options.drop_traces)
        hdx_pgo_traces_free(env, &metadata->traces);
    if (!hdx_remapping_is_empty(remapping)) {
        HDX_TRY(rename_vtables(env, remapping, &metadata->vtable_names, err));
        for (size_t i = 0; i < metadata->traces.kept.count; i++) {
            const hdx_pgo_trace *trace = &metadata->traces.kept.items[i].trace;
            for (size_t at = 0; at < trace->length; at++)
                (void)hdx_remap_name(remapping, (uint64_t *)&trace->functions[at]);
        }
    }
    return hdx_pgo_metadata_finish(env, metadata, err);
}
