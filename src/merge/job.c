#include "merge/job.h"

#include "base/output.h"
#include "heap/hdx/native.h"
#include "heap/transform/combine.h"
#include "heap/transform/meter.h"
#include "heap/transform/prune.h"
#include "heap/yaml/yaml.h"

#include <math.h>
#include <strings.h>

enum {
    CONTAINER_OF_LLVM_22 = 13
};

static hdx_format format_by_suffix(const char *path)
{
    const char *suffix = path ? strrchr(path, '.') : NULL;
    if (suffix && strcasecmp(suffix, ".hdx") == 0)
        return HDX_FORMAT_HDX;
    if (suffix && (strcasecmp(suffix, ".yaml") == 0 || strcasecmp(suffix, ".yml") == 0))
        return HDX_FORMAT_YAML;
    return suffix && strcasecmp(suffix, ".proftext") == 0 ? HDX_FORMAT_PROFTEXT : HDX_FORMAT_LLVM;
}

static hdx_status check_options(const hdx_job *job, hdx_error *err)
{
    const hdx_merge_options *options = &job->options;
    const bool has_llvm_options = options->for_clang || options->memprof_version ||
                                  options->container_version || options->full_schema;
    const char *mistake = NULL;
    if ((unsigned)options->format > HDX_FORMAT_YAML && options->format != HDX_FORMAT_PROFTEXT)
        mistake = "the output format must be hdx, llvm, yaml or proftext";
    else if ((unsigned)options->failure_mode > HDX_FAIL_NEVER)
        mistake = "unknown failure mode";
    else if (has_llvm_options && options->format != HDX_FORMAT_LLVM &&
             options->format != HDX_FORMAT_AUTO)
        mistake = "hdx_merge_options.for_clang, hdx_merge_options.memprof_version and "
                  "hdx_merge_options.full_schema are for LLVM output";
    else if (options->full_schema && options->fields == HDX_FIELDS_CLANG)
        mistake = "hdx_merge_options.full_schema and HDX_FIELDS_CLANG contradict each other";
    else if (options->prune && (job->keep & HDX_FIELDS_CLANG) != HDX_FIELDS_CLANG)
        mistake = "pruning needs the four fields that clang reads";
    return mistake ? hdx_fail(err, HDX_ERR_USAGE, NULL, "%s", mistake) : HDX_OK;
}

static hdx_status plan(hdx_job *job, const hdx_merge_options *given, const char *output,
                       hdx_error *err)
{
    hdx_merge_options *options = &job->options;
    HDX_TRY(hdx_options_copy(options, sizeof *options, given, err));
    if (options->format == HDX_FORMAT_AUTO && output)
        options->format = format_by_suffix(output);
    hdx_thresholds *thresholds = &job->census.thresholds;
    *thresholds = options->thresholds ? *options->thresholds : hdx_default_thresholds();
    if (options->prune)
        HDX_TRY(hdx_pruning_suit_clang(thresholds, options->for_clang, err));
    options->thresholds = thresholds;
    job->llvm = (hdx_llvm_options){.for_clang = options->for_clang,
                                   .memprof_version = options->memprof_version,
                                   .container_version = options->container_version,
                                   .full_schema = options->full_schema,
                                   .thresholds = thresholds};
    if (options->like_llvm_profdata && !options->for_clang && !options->memprof_version)
        job->llvm.memprof_version = HDX_MEMPROF_V3;
    if (options->like_llvm_profdata && !options->for_clang && !options->container_version)
        job->llvm.container_version = CONTAINER_OF_LLVM_22;
    job->keep = options->fields ? options->fields : HDX_FIELDS_EVERY;
    if (options->format == HDX_FORMAT_YAML)
        job->keep &= HDX_FIELDS_ALL;
    if (options->format == HDX_FORMAT_LLVM)
        HDX_TRY(hdx_llvm_plan(&job->llvm, &job->keep, err));
    return check_options(job, err);
}

hdx_status hdx_job_new(const hdx_env *env, const hdx_merge_options *options, const char *output,
                       hdx_job **out, hdx_error *err)
{
    hdx_job *job = *out = hdx_new(env, hdx_job);
    if (!job)
        return hdx_fail_memory(err);
    job->budget.callers = *env;
    job->env = &job->budget.env;
    hdx_status status = plan(job, options, output, err);
    if (status == HDX_OK)
        status = hdx_budget_open(&job->budget, env, job->options.memory_limit, job->options.threads,
                                 err);
    if (status == HDX_OK)
        status = hdx_collector_new(job->env, job->budget.spool, &job->collector, err);
    if (status == HDX_OK)
        status = hdx_pgo_collection_open(&job->counters, job->env, job->options.pgo, err);
    job->archives.env = job->env;
    job->archives.spool = job->budget.spool;
    job->archives.keep = job->keep;
    job->archives.may_fail_late = job->options.failure_mode == HDX_FAIL_IF_ANY;
    if (status == HDX_OK)
        return HDX_OK;
    *out = NULL;
    return hdx_job_end(job, status, err);
}

hdx_status hdx_job_end(hdx_job *job, hdx_status status, hdx_error *err)
{
    if (!job)
        return status;
    status = hdx_budget_explain(&job->budget, status, err);
    hdx_collector_free(job->collector);
    hdx_archives_free(&job->archives);
    hdx_pgo_collection_close(&job->counters);
    hdx_free(&job->budget.callers, job->with_accesses);
    hdx_free(&job->budget.callers, job->without_accesses);
    hdx_budget_close(&job->budget);
    hdx_free(&job->budget.callers, job);
    return status;
}

/* The collector takes the census on several threads. Archives pass it by, so with any of them it
   is taken again, of the union. */
static hdx_status join_archives(hdx_job *job, const hdx_u32_vec *chain_ids, hdx_source **source,
                                hdx_error *err)
{
    job->census = (hdx_census){.thresholds = job->census.thresholds};
    hdx_budget_update(&job->budget);
    HDX_TRY(hdx_archives_unite(&job->archives, *source, chain_ids, source, err));
    return hdx_meter(job->env, *source, (hdx_readings){.census = &job->census}, source, err);
}

hdx_status hdx_job_source(hdx_job *job, hdx_source **out, hdx_error *err)
{
    hdx_collector *collector = job->collector;
    hdx_u32_vec chain_ids = {0};
    job->collector = NULL;
    if (job->options.combine)
        hdx_collector_catalog(collector)->traits.flags |= HDX_TRAIT_COMBINED;
    hdx_collector_count_into(collector, &job->census);
    hdx_collector_renumber_into(collector, &chain_ids);
    hdx_budget_update(&job->budget);
    hdx_status status = hdx_collector_finish(collector, job->budget.threads, out, err);
    job->expected_contexts = job->census.contexts + job->archives.context_count;
    if (status == HDX_OK && job->archives.list.count)
        status = join_archives(job, &chain_ids, out, err);
    hdx_vec_free(job->env, &chain_ids);
    if (status == HDX_OK && job->options.combine)
        status = hdx_combine(job->env, *out, out, err);
    return status;
}

/* Runs the rest of the pipeline into one of the two writers that consume a source. */
static hdx_status write_source(hdx_job *job, hdx_format format, hdx_sink *sink, hdx_error *err)
{
    const hdx_env *env = job->env;
    hdx_source *source;
    uint64_t whole = 0, kept = 0;
    HDX_TRY(hdx_job_source(job, &source, err));
    HDX_TRY(hdx_meter(env, source,
                      (hdx_readings){.count = &whole, .expected = &job->expected_contexts}, &source,
                      err));
    if (job->options.prune) {
        HDX_TRY(hdx_prune(env, source, job->budget.spool, job->options.thresholds, &source, err));
        HDX_TRY(hdx_meter(env, source, (hdx_readings){.count = &kept}, &source, err));
    }

    hdx_writing writing = {env, source, sink, job->budget.threads, 0, 0};
    const hdx_status status = format == HDX_FORMAT_LLVM
                                  ? hdx_llvm_write(&writing, job->budget.spool, &job->llvm, err)
                                  : hdx_native_write(&writing, err);
    const uint64_t *tallies = source->catalog->traits.tallies;
    job->summary.version = writing.version;
    job->summary.runs = tallies[HDX_TALLY_RUNS];
    job->summary.unsymbolized_bytes = tallies[HDX_TALLY_UNSYMBOLIZED_BYTES];
    job->summary.contexts = job->options.prune ? kept : whole;
    job->summary.pruned_contexts = whole - job->summary.contexts;
    job->summary.functions = writing.record_count;
    hdx_source_close(source);
    return status;
}

hdx_status hdx_job_reader(hdx_job *job, const hdx_reader_options *options, hdx_reader **out,
                          hdx_error *err)
{
    hdx_output *scratch;
    hdx_file file;
    HDX_TRY(hdx_output_open_scratch(job->env, &scratch, err));
    const hdx_status status = write_source(job, HDX_FORMAT_HDX, hdx_output_sink(scratch), err);
    HDX_TRY(hdx_output_read_back(scratch, status, hdx_temp_dir(job->env), &file, err));
    return hdx_native_open(&job->budget.callers, &file, options, out, err);
}

/* YAML lists contexts by function, which is what the lazy reader gives. */
static hdx_status write_yaml(hdx_job *job, hdx_sink *sink, hdx_error *err)
{
    hdx_reader *reader;
    HDX_TRY(hdx_job_reader(job, NULL, &reader, err));
    const hdx_status status = hdx_yaml_write(reader, NULL, sink, err);
    hdx_reader_close(reader);
    job->summary.version = 0;
    return status;
}

static void warn_of_result(const hdx_job *job, const char *output, const hdx_traits *traits)
{
    const hdx_merge_options *options = &job->options;
    const bool wants_histograms = !options->fields || options->fields & HDX_FIELDS_HISTOGRAM;
    if (options->format != HDX_FORMAT_HDX && wants_histograms &&
        job->seen_fields & HDX_FIELDS_HISTOGRAM)
        hdx_warn(job->env, output, "an .hdx file keeps them",
                 "this format has no place for the access histograms, which are left out");
    const uint64_t lost = job->summary.unsymbolized_bytes;
    if (job->summary.raw_inputs && lost > job->census.bytes / 9 &&
        lost / job->summary.raw_inputs > HDX_MIB)
        hdx_note(job->env, NULL,
                 "libstdc++ does so for std::string, unless you build with -std=c++20; "
                 "MEMPROF_OPTIONS=fast_unwind_on_malloc=0 gets every stack, at ten times the CPU",
                 "more than a tenth of the bytes have no stack, and so get no hint: a library "
                 "without frame pointers or debug info allocated them");
    if (options->prune && fmod(options->thresholds->cold_lifetime, 1) != 0)
        hdx_warn(job->env, output, "prune at the threshold that the compile will use",
                 "clang takes a lifetime in whole seconds, and this is pruned at %g",
                 options->thresholds->cold_lifetime);
    if (job->census.contexts && !job->census.cold_contexts &&
        hdx_clang_classifies_as_we_do(options->for_clang) &&
        !(traits->flags & HDX_TRAIT_NO_ACCESSES))
        hdx_warn(
            job->env, NULL,
            "'heapdex info' shows what lower thresholds would find, and clang's flags for them",
            "nothing is cold: no context has an average lifetime of %g s or more and an access "
            "density below %g",
            options->thresholds->cold_lifetime, options->thresholds->cold_density);
}

hdx_status hdx_job_write_heap(hdx_job *job, const char *output, const hdx_file *pgo, hdx_sink *sink,
                              hdx_error *err)
{
    job->llvm.pgo = pgo;
    if (job->options.format == HDX_FORMAT_AUTO)
        job->options.format = format_by_suffix(output);
    const hdx_format format = job->options.format;
    if (format == HDX_FORMAT_PROFTEXT)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, output,
                        "this format holds counters, and has no place for a heap profile");
    const hdx_traits traits = hdx_collector_catalog(job->collector)->traits;
    if (format != HDX_FORMAT_HDX && traits.flags & HDX_TRAIT_NO_ACCESSES) {
        hdx_error_set(
            err, HDX_ERR_INCOMPATIBLE, job->without_accesses, NULL, HDX_NO_OFFSET,
            "recorded without access counts, so clang would take it to be cold everywhere");
        hdx_error_hint(err, "keep it as .hdx; for hints, profile a build with -fmemory-profile");
        return HDX_ERR_INCOMPATIBLE;
    }
    const hdx_status status = format == HDX_FORMAT_YAML ? write_yaml(job, sink, err)
                                                        : write_source(job, format, sink, err);
    if (status != HDX_OK)
        return status == HDX_ERR_LIMIT || status == HDX_ERR_INCOMPATIBLE
                   ? hdx_error_blame(err, status, output)
                   : status;
    warn_of_result(job, output, &traits);
    job->summary.format = format;
    job->summary.cold_contexts = job->census.cold_contexts;
    job->summary.allocated_bytes = job->census.bytes;
    job->summary.output_size = hdx_sink_offset(sink);
    job->summary.spilled_bytes = hdx_spool_spilled(job->budget.spool);
    return HDX_OK;
}
