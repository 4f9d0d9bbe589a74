#include "report/heap/view.h"

#include "heap/symbolize/survey.h"
#include "input/inputs.h"

enum {
    CANCEL_INTERVAL = 1 << 14 /* contexts */
};

uint32_t hdx_view_fields(void)
{
    uint32_t fields = HDX_FIELD_BIT(HDX_ORIGIN);
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        fields |= hdx_measures[measure].fields;
    return fields;
}

static void examine(hdx_view *view)
{
    const hdx_catalog *catalog = view->catalog = view->source->catalog;
    const bool is_empty = !catalog->fields_present && !catalog->fields_absent;
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (is_empty || !(hdx_measures[measure].fields & ~catalog->fields_present))
            view->measures |= 1U << measure;
    if (hdx_view_has_trait(view, HDX_TRAIT_NO_ACCESSES))
        view->measures &= ~(1U << HDX_MEASURE_ACCESSES | 1U << HDX_MEASURE_COLD_BYTES);
    else if (is_empty)
        view->measures &= ~(uint32_t)HDX_RECORDED_MEASURES;
    if (hdx_view_has_trait(view, HDX_TRAIT_PRUNED))
        hdx_warn(&view->inputs->env, view->name,
                 "for true totals, merge the runs without hdx_merge_options.prune",
                 "the profile was pruned, so it lacks the contexts that change no hint");
}

void hdx_view_open(hdx_view *view, const hdx_heap_input *input, const hdx_report_options *options)
{
    *view = (hdx_view){.inputs = input->inputs,
                       .options = options,
                       .name = hdx_inputs_name(input->inputs),
                       .source = input->source};
    examine(view);
}

void hdx_view_close(hdx_view *view)
{
    hdx_unnamed_close(&view->unnamed);
    hdx_blame_free(&view->blame);
    hdx_names_free(&view->names);
    hdx_overlay_free(&view->overlay);
    if (view->inputs)
        hdx_vec_free(&view->inputs->env, &view->portions);
}

hdx_status hdx_view_find_names(hdx_view *view, hdx_error *err)
{
    const hdx_inputs *inputs = view->inputs;
    HDX_TRY(hdx_names_init(&view->names, view->catalog, view->options->full_names,
                           view->goes_by_guid, err));
    if (!view->goes_by_guid)
        HDX_TRY(hdx_overlay_add_origins(&view->overlay, &view->names, err));
    view->catalog = view->names.catalog;
    if (view->names.unknown_count == 0 || inputs->binaries.count == 0)
        return HDX_OK;
    hdx_catalog build = {.env = &inputs->env};
    hdx_status status = hdx_survey(&inputs->binaries, &inputs->debug_dirs, &build, NULL, err);
    if (status == HDX_OK)
        status = hdx_names_learn(&view->names, &build, err);
    hdx_catalog_free(&build);
    return status;
}

hdx_status hdx_view_require_measure(const hdx_view *view, hdx_error *err)
{
    if (hdx_has_measure(view->measures, view->options->measure))
        return HDX_OK;
    const char *cause = hdx_view_has_trait(view, HDX_TRAIT_NO_ACCESSES)
                            ? "it was recorded without access counts"
                            : "it was written without those counters";
    if (hdx_has_measure(HDX_RECORDED_MEASURES, view->options->measure))
        cause = HDX_WHO_MEASURES_THE_HEAP;
    const hdx_status status =
        hdx_fail(err, HDX_ERR_INCOMPATIBLE, view->name, "the profile cannot tell %s: %s",
                 hdx_measures[view->options->measure].heading, cause);
    hdx_error_hint(err, "choose another measure with hdx_report_options.measure");
    return status;
}

hdx_status hdx_view_assign_blame(hdx_view *view, hdx_error *err)
{
    HDX_TRY(hdx_view_require_measure(view, err));
    if (view->names.unknown_count && view->names.unknown_count == view->names.list.count)
        hdx_warn(&view->inputs->env, view->name,
                 "pass the profiled program with hdx_inputs_add_binary()",
                 "no function has a name, so GUIDs are shown and the innermost frame is blamed");
    if (hdx_has_measure(HDX_RECORDED_MEASURES, view->options->measure) &&
        hdx_view_is_partly_measured(view))
        hdx_warn(&view->inputs->env, view->name, NULL, "only some of its runs can tell %s",
                 hdx_measures[view->options->measure].heading);
    HDX_TRY(hdx_unnamed_open(&view->unnamed, view->catalog, err));
    return hdx_blame_init(&view->blame, &view->names, view->options, err);
}

hdx_status hdx_view_overlay(hdx_view *view, const hdx_view *other, uint32_t *first_chain,
                            hdx_error *err)
{
    HDX_TRY(hdx_overlay_add_profile(&view->overlay, &view->names, &other->names, first_chain, err));
    view->catalog = view->names.catalog;
    hdx_blame_free(&view->blame);
    return hdx_blame_init(&view->blame, &view->names, view->options, err);
}

hdx_status hdx_view_open_named(hdx_view *view, const hdx_heap_input *input,
                               const hdx_report_options *options, hdx_error *err)
{
    hdx_view_open(view, input, options);
    HDX_TRY(hdx_view_find_names(view, err));
    return hdx_view_assign_blame(view, err);
}

/* Of equal stacks, clang 22 heeds the one with the most bytes, and on a tie one that is not cold.
 */
static void classify(hdx_view *view, const hdx_counters *counters)
{
    hdx_stack_sum *sample = &view->sample;
    const uint64_t size = counters->values[HDX_TOTAL_SIZE];
    if (size < sample->largest)
        return;
    if (size > sample->largest || sample->sums.contexts == 0) {
        sample->largest = size;
        sample->sums.classes = 0;
        sample->cold_rungs = view->rung_count;
    }
    const hdx_hotness class = hdx_view_has_classes(view)
                                  ? hdx_classify(counters, view->options->thresholds)
                                  : HDX_HOTNESS_UNKNOWN;
    sample->sums.classes |= 1U << class;
    uint32_t rungs = 0;
    while (rungs < sample->cold_rungs && hdx_classify(counters, &view->ladder[rungs]) == HDX_COLD)
        rungs++;
    sample->cold_rungs = rungs;
}

static hdx_status add_to_portion(hdx_view *view, uint64_t origin, const hdx_sums *sums,
                                 hdx_error *err)
{
    size_t at = 0;
    while (at < view->portions.count && view->portions.items[at].origin != origin)
        at++;
    if (at == view->portions.count)
        HDX_TRY(hdx_vec_push(&view->inputs->env, &view->portions, (hdx_portion){.origin = origin},
                             err));
    hdx_sums_add(&view->portions.items[at].sums, sums);
    return HDX_OK;
}

static hdx_status add_context(hdx_view *view, const hdx_context *context, hdx_error *err)
{
    hdx_counters counters;
    hdx_counters_unpack(context->counters, &counters);
    classify(view, &counters);
    const hdx_sums sums = {
        .of = {[HDX_MEASURE_BYTES] = counters.values[HDX_TOTAL_SIZE],
               [HDX_MEASURE_COUNT] = counters.values[HDX_ALLOC_COUNT],
               [HDX_MEASURE_LIFETIME] = counters.values[HDX_TOTAL_LIFETIME],
               [HDX_MEASURE_ACCESSES] = counters.values[HDX_TOTAL_ACCESS_COUNT],
               [HDX_MEASURE_PEAK_BYTES] = counters.values[HDX_PEAK_BYTES],
               [HDX_MEASURE_LEAKED_BYTES] = counters.values[HDX_LEAKED_BYTES],
               [HDX_MEASURE_TEMPORARY_COUNT] = counters.values[HDX_TEMPORARY_COUNT]},
        .contexts = 1};
    hdx_sums_add(&view->sample.sums, &sums);
    return view->overlay.chain_of_detour.count
               ? add_to_portion(view, counters.values[HDX_ORIGIN], &sums, err)
               : HDX_OK;
}

static hdx_status advance(hdx_view *view, hdx_error *err)
{
    const hdx_status status = hdx_source_next(view->source, &view->ahead, err);
    if (status != HDX_OK)
        view->ahead = NULL;
    if (++view->reads % CANCEL_INTERVAL == 0 && status == HDX_OK)
        return hdx_check_cancelled(&view->inputs->env, err);
    return hdx_ended(status);
}

static hdx_status gather_sample(hdx_view *view, hdx_error *err)
{
    const hdx_stack *stack = &view->ahead->stack;
    if (stack->caller_count)
        memcpy(view->callers, stack->callers, stack->caller_count * sizeof *view->callers);
    view->sample = (hdx_stack_sum){.stack = {stack->site, stack->caller_count, view->callers}};
    do {
        HDX_TRY(add_context(view, view->ahead, err));
        HDX_TRY(advance(view, err));
    } while (view->ahead && view->ahead->change == HDX_SAME_STACK);

    hdx_sums *sums = &view->sample.sums;
    if (__builtin_popcount(sums->classes) > 1)
        sums->classes = 1 << HDX_NOT_COLD;
    if (sums->classes == 1 << HDX_COLD)
        sums->of[HDX_MEASURE_COLD_BYTES] = sums->of[HDX_MEASURE_BYTES];
    return HDX_OK;
}

/* clang sees one stack, so each portion has the class of the whole. */
static const hdx_stack_sum *take_portion(hdx_view *view)
{
    const hdx_portion *taken = &view->portions.items[--view->portions.count];
    hdx_stack_sum *sample = &view->portion;
    *sample = view->sample;
    sample->sums = taken->sums;
    sample->sums.classes = view->sample.sums.classes;
    if (sample->sums.classes == 1 << HDX_COLD)
        sample->sums.of[HDX_MEASURE_COLD_BYTES] = sample->sums.of[HDX_MEASURE_BYTES];
    if (!taken->origin)
        return sample;
    sample->stack.site = hdx_overlay_chain(&view->overlay, taken->origin, sample->stack.site);
    for (uint32_t i = 0; i < sample->stack.caller_count; i++)
        view->portion_callers[i] =
            hdx_overlay_chain(&view->overlay, taken->origin, view->callers[i]);
    sample->stack.callers = view->portion_callers;
    return sample;
}

hdx_status hdx_view_next(hdx_view *view, const hdx_stack_sum **sample, hdx_error *err)
{
    if (view->reads == 0)
        HDX_TRY(advance(view, err));
    do {
        if (!view->ahead && !view->portions.count) {
            hdx_unnamed_warn(&view->unnamed, &view->inputs->env, view->name);
            hdx_unnamed_close(&view->unnamed);
            return HDX_END;
        }
        if (!view->portions.count)
            HDX_TRY(gather_sample(view, err));
        *sample = view->portions.count ? take_portion(view) : &view->sample;
    } while (!hdx_blame_admits(&view->blame, &(*sample)->stack));
    hdx_sums_add(&view->totals, &(*sample)->sums);
    if (view->unnamed.module_bytes.count)
        hdx_unnamed_count(&view->unnamed, hdx_blame_frame(&view->blame, &(*sample)->stack),
                          (*sample)->sums.of[HDX_MEASURE_BYTES]);
    return HDX_OK;
}
