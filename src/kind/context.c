#include "kind/context.h"

static hdx_status check_options(const hdx_merge_options *options, hdx_error *err)
{
    const bool has_llvm_options = options->for_clang || options->memprof_version ||
                                  options->container_version || options->full_schema;
    const char *mistake = NULL;
    if ((unsigned)options->format > HDX_FORMAT_SAMPLES_EXTBINARY ||
        options->format == HDX_FORMAT_RAW || options->format == HDX_FORMAT_PROFRAW)
        mistake = "the output format must be hdx, llvm, yaml, proftext or one of samples";
    else if ((unsigned)options->failure_mode > HDX_FAIL_NEVER)
        mistake = "unknown failure mode";
    else if (has_llvm_options && options->format != HDX_FORMAT_LLVM &&
             options->format != HDX_FORMAT_AUTO && options->format < HDX_FORMAT_SAMPLES_BINARY)
        mistake = "hdx_merge_options.for_clang, hdx_merge_options.memprof_version and "
                  "hdx_merge_options.full_schema are for LLVM output";
    if (mistake)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "%s", mistake);
    return hdx_container_check_target(options->for_clang, options->container_version, err);
}

hdx_status hdx_merge_context_open(hdx_merge_context *context, const hdx_env *env,
                                  const hdx_merge_options *options, hdx_format format,
                                  hdx_error *err)
{
    hdx_merge_options *ours = &context->options;
    *context = (hdx_merge_context){.budget.callers = *env, .env = &context->budget.env};
    HDX_TRY(hdx_options_copy(ours, sizeof *ours, options, err));
    if (ours->format == HDX_FORMAT_AUTO)
        ours->format = format;
    HDX_TRY(check_options(ours, err));
    return hdx_budget_open(&context->budget, env, ours->memory_limit, ours->threads, err);
}

hdx_status hdx_merge_context_close(hdx_merge_context *context, hdx_status status, hdx_error *err)
{
    status = hdx_budget_explain(&context->budget, status, err);
    hdx_budget_close(&context->budget);
    return status;
}

hdx_status hdx_target_end(hdx_target *target, hdx_merge_context *context, hdx_status status,
                          hdx_error *err)
{
    status = hdx_container_end(&target->container, status, err);
    context->summary.format = target->format;
    context->summary.output_size = hdx_sink_offset(target->sink);
    context->summary.spilled_bytes += hdx_spool_spilled(context->budget.spool);
    return hdx_output_close(target->second_output, status, err);
}
