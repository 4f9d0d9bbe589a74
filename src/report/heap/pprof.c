/* A heap profile for pprof. A location is an inline chain. */
#include "report/print/pprof.h"

#include "report/heap/export.h"

static hdx_status add_function(hdx_pprof *pprof, const hdx_names *names, size_t index,
                               hdx_error *err)
{
    const hdx_name *name = &names->list.items[index];
    const hdx_pprof_function function = {hdx_names_text(names, name->label),
                                         hdx_names_text(names, name->symbol),
                                         hdx_names_text(names, name->file), name->line};
    return hdx_pprof_add_function(pprof, index + 1, &function, err);
}

/* pprof knows a line's file by its function, so a frame in another file gets a function apart. */
static hdx_status add_displaced(hdx_pprof *pprof, const hdx_names *names, uint32_t frame,
                                hdx_error *err)
{
    const hdx_place place = hdx_place_of_frame(names, frame);
    const hdx_pprof_function function = {place.label, place.symbol, place.file, 0};
    return hdx_names_other_file(names, place.frame) == HDX_NO_ID
               ? HDX_OK
               : hdx_pprof_add_function(pprof, names->list.count + frame + 1, &function, err);
}

static hdx_status add_location(hdx_pprof *pprof, const hdx_names *names, uint32_t id,
                               hdx_error *err)
{
    const hdx_chain chain = hdx_catalog_chain(names->catalog, id);
    for (size_t i = 0; i < chain.length; i++) {
        const hdx_place place = hdx_place_of_frame(names, chain.frames[i]);
        const uint64_t function = hdx_names_other_file(names, place.frame) == HDX_NO_ID
                                      ? names->of_frame.items[chain.frames[i]]
                                      : names->list.count + chain.frames[i];
        HDX_TRY(hdx_pprof_add_line(pprof, function + 1, place.line, place.frame.column, err));
    }
    return hdx_pprof_end_location(pprof, (uint64_t)id + 1, err);
}

static hdx_status add_sample(hdx_pprof *pprof, const hdx_view *view, const hdx_stack_sum *from,
                             hdx_error *err)
{
    uint64_t locations[HDX_MAX_CHAINS];
    hdx_pprof_sample sample = {.locations = locations, .class_name = hdx_class_name(&from->sums)};
    for (uint32_t depth = 0; depth <= from->stack.caller_count; depth++)
        locations[sample.depth++] = (uint64_t)hdx_stack_chain(&from->stack, depth) + 1;
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(view->measures, measure))
            sample.values[sample.value_count++] = from->sums.of[measure];
    return hdx_pprof_add_sample(pprof, &sample, err);
}

static hdx_status add_profile(hdx_pprof *pprof, hdx_view *view, hdx_error *err)
{
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(view->measures, measure))
            HDX_TRY(hdx_pprof_add_type(pprof, hdx_measures[measure].pprof_type,
                                       hdx_measures[measure].pprof_unit,
                                       measure == view->options->measure, err));
    for (size_t i = 0; i < view->names.list.count; i++)
        HDX_TRY(add_function(pprof, &view->names, i, err));
    for (uint32_t frame = 0; frame < view->names.of_frame.count; frame++)
        HDX_TRY(add_displaced(pprof, &view->names, frame, err));
    for (uint32_t id = 0; id < hdx_set_count(&view->catalog->chains); id++)
        HDX_TRY(add_location(pprof, &view->names, id, err));
    const hdx_stack_sum *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK)
        HDX_TRY(add_sample(pprof, view, sample, err));
    return hdx_ended(status);
}

hdx_status hdx_export_pprof(hdx_report *report, hdx_view *view, hdx_error *err)
{
    hdx_pprof *pprof;
    hdx_status status = hdx_pprof_open(report, &pprof, err);
    if (status == HDX_OK)
        status = add_profile(pprof, view, err);
    return hdx_pprof_close(pprof, status, err);
}
