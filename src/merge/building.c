#include "merge/building.h"

#include "input/inputs.h"
#include "kind/format.h"

static hdx_status close_builder(hdx_building *builder, hdx_status status, hdx_error *err)
{
    builder->ops->close(builder);
    status = hdx_merge_context_close(&builder->context, status, err);
    hdx_free(&builder->context.budget.callers, builder);
    return status;
}

void *hdx_building_new(const hdx_building_ops *ops, const hdx_env *env,
                       const hdx_merge_options *options, hdx_status *status, hdx_error *err)
{
    hdx_env hooks;
    if ((*status = hdx_env_copy(&hooks, env, err)) != HDX_OK)
        return NULL;
    hdx_building *builder = hdx_alloc_zeroed(&hooks, 1, ops->size);
    if (!builder) {
        *status = hdx_fail_memory(err);
        return NULL;
    }
    builder->ops = ops;
    *status = hdx_merge_context_open(&builder->context, &hooks, options, HDX_FORMAT_AUTO, err);
    if (*status == HDX_OK && (*status = ops->open(builder, err)) == HDX_OK)
        return builder;
    *status = close_builder(builder, *status, err);
    return NULL;
}

void hdx_building_free(hdx_building *builder)
{
    if (builder)
        (void)close_builder(builder, HDX_OK, NULL);
}

hdx_status hdx_building_check(const hdx_building *builder, hdx_error *err)
{
    return builder->is_used_up ? hdx_fail(err, HDX_ERR_USAGE, NULL, "the builder is used up")
                               : HDX_OK;
}

hdx_status hdx_building_write(hdx_building *builder, const hdx_destination *destination,
                              hdx_merge_summary *summary, hdx_error *err)
{
    hdx_merge_context *context = &builder->context;
    const uint32_t kinds = HDX_KIND_BIT(builder->ops->kind);
    HDX_TRY(hdx_building_check(builder, err));
    HDX_TRY(hdx_guard_output(NULL, destination, err));
    const hdx_format format =
        context->options.format ? context->options.format : hdx_format_of_output(destination->path);
    if (!(builder->ops->formats >> format & 1))
        return hdx_fail(err, HDX_ERR_USAGE, destination->path,
                        "%s output has no place for this builder's kind of profile",
                        hdx_format_name(format));
    hdx_output *output;
    HDX_TRY(hdx_output_open(context->env, destination, HDX_OUTPUT_WHOLE, &output, err));
    builder->is_used_up = true;
    context->summary.inputs = 1;
    hdx_target target = hdx_target_of(format, destination->path, hdx_output_sink(output), kinds);
    hdx_status status = builder->ops->write(builder, &target, err);
    status = hdx_output_close(output, hdx_target_end(&target, context, status, err), err);
    if (status == HDX_OK)
        hdx_results_copy(summary, &context->summary, sizeof context->summary);
    return hdx_budget_explain(&context->budget, status, err);
}
