/* A caller's data is the one part of a heap profile. */
#include <heapdex/builder.h>

#include "heap/merge/profile.h"
#include "input/inputs.h"
#include "kind/format.h"

struct hdx_builder {
    hdx_merge_context context;
    hdx_heap_profile profile;
    hdx_part *part; /* NULL once it is written */
    hdx_catalog *catalog;
};

static hdx_status close_builder(hdx_builder *builder, hdx_status status, hdx_error *err)
{
    hdx_part_free(builder->part);
    hdx_heap_profile_close(&builder->profile);
    status = hdx_merge_context_close(&builder->context, status, err);
    hdx_free(&builder->context.budget.callers, builder);
    return status;
}

static hdx_status open_builder(hdx_builder *builder, const hdx_env *env,
                               const hdx_merge_options *options, hdx_error *err)
{
    HDX_TRY(hdx_merge_context_open(&builder->context, env, options, HDX_FORMAT_AUTO, err));
    HDX_TRY(hdx_heap_profile_open(&builder->profile, &builder->context, err));
    HDX_TRY(hdx_heap_profile_new_part(&builder->profile, &builder->part, err));
    builder->catalog = hdx_part_catalog(builder->part);
    builder->catalog->traits.flags = 0;
    return HDX_OK;
}

hdx_status hdx_builder_new(const hdx_env *env, const hdx_merge_options *options, hdx_builder **out,
                           hdx_error *err)
{
    hdx_env hooks;
    *out = NULL;
    HDX_TRY(hdx_env_copy(&hooks, env, err));
    hdx_builder *builder = hdx_new(&hooks, hdx_builder);
    if (!builder)
        return hdx_fail_memory(err);
    const hdx_status status = open_builder(builder, &hooks, options, err);
    if (status != HDX_OK)
        return close_builder(builder, status, err);
    *out = builder;
    return HDX_OK;
}

void hdx_builder_free(hdx_builder *builder)
{
    if (builder)
        (void)close_builder(builder, HDX_OK, NULL);
}

static hdx_status check_unwritten(const hdx_builder *builder, hdx_error *err)
{
    return builder->part ? HDX_OK : hdx_fail(err, HDX_ERR_USAGE, NULL, "the builder is used up");
}

static hdx_status add_copy(hdx_builder *builder, uint64_t owner, const hdx_alloc_site *site,
                           hdx_error *err)
{
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    HDX_TRY(hdx_catalog_add_stack(builder->catalog, site->frames, site->frame_count, room, &stack,
                                  err));
    return hdx_part_add_copy(builder->part, owner, &stack, &site->counters, err);
}

static hdx_status add_call_site(hdx_builder *builder, uint64_t owner, const hdx_call_site *site,
                                hdx_error *err)
{
    uint32_t chain;
    HDX_TRY(hdx_catalog_add_frames(builder->catalog, site->frames, site->frame_count, &chain, err));
    return hdx_catalog_add_call_site(builder->catalog, owner, chain, site->callees,
                                     site->callee_count, err);
}

hdx_status hdx_builder_add_record(hdx_builder *builder, const hdx_record *record, hdx_error *err)
{
    HDX_TRY(check_unwritten(builder, err));
    if (record->alloc_site_count == 0 && record->call_site_count == 0)
        return hdx_catalog_add_bare_record(builder->catalog, record->guid, err);
    for (size_t i = 0; i < record->alloc_site_count; i++)
        HDX_TRY(add_copy(builder, record->guid, &record->alloc_sites[i], err));
    for (size_t i = 0; i < record->call_site_count; i++)
        HDX_TRY(add_call_site(builder, record->guid, &record->call_sites[i], err));
    return HDX_OK;
}

hdx_status hdx_builder_add_context(hdx_builder *builder, const hdx_alloc_site *context,
                                   hdx_error *err)
{
    HDX_TRY(check_unwritten(builder, err));
    if (context->frame_count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "a context without frames belongs to no function");
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    HDX_TRY(hdx_catalog_add_stack(builder->catalog, context->frames, context->frame_count, room,
                                  &stack, err));
    return hdx_part_add_stack(builder->part, &stack, &context->counters, err);
}

hdx_status hdx_builder_add_function(hdx_builder *builder, const hdx_function *function,
                                    hdx_error *err)
{
    HDX_TRY(check_unwritten(builder, err));
    return hdx_catalog_add_function(builder->catalog, function, err);
}

hdx_status hdx_builder_add_data_entry(hdx_builder *builder, const hdx_data_entry *entry,
                                      hdx_error *err)
{
    HDX_TRY(check_unwritten(builder, err));
    return hdx_catalog_add_data_entry(builder->catalog, entry, err);
}

void hdx_builder_set_traits(hdx_builder *builder, const hdx_traits *traits)
{
    if (builder->part)
        builder->catalog->traits = *traits;
}

hdx_status hdx_builder_write(hdx_builder *builder, const hdx_destination *destination,
                             hdx_merge_summary *summary, hdx_error *err)
{
    hdx_merge_context *context = &builder->context;
    const hdx_format format = context->options.format;
    hdx_output *output;
    HDX_TRY(check_unwritten(builder, err));
    HDX_TRY(hdx_guard_output(NULL, destination, err));
    HDX_TRY(hdx_output_open(context->env, destination, HDX_OUTPUT_WHOLE, &output, err));
    context->summary.inputs = 1;
    builder->profile.seen_fields = hdx_part_seen_fields(builder->part);
    hdx_status status = hdx_collector_commit(builder->profile.collector, builder->part, err);
    hdx_part_free(builder->part);
    builder->part = NULL;
    if (status == HDX_OK)
        status = hdx_heap_profile_write_alone(
            &builder->profile, format ? format : hdx_format_of_output(destination->path),
            destination->path, hdx_output_sink(output), err);
    status = hdx_output_close(output, status, err);
    if (status == HDX_OK)
        hdx_results_copy(summary, &context->summary, sizeof context->summary);
    return hdx_budget_explain(&context->budget, status, err);
}
