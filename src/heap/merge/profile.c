#include "heap/merge/profile.h"

#include "heap/hdx/native.h"
#include "heap/transform/combine.h"
#include "heap/transform/meter.h"
#include "heap/transform/prune.h"
#include "heap/yaml/yaml.h"

#include <math.h>

enum {
    CONTAINER_OF_LLVM_22 = 13
};

static hdx_status plan(hdx_heap_profile *self, hdx_error *err)
{
    hdx_merge_options *options = &self->context->options;
    hdx_thresholds *thresholds = &self->census.thresholds;
    *thresholds = options->thresholds ? *options->thresholds : hdx_default_thresholds();
    if (options->prune)
        HDX_TRY(hdx_pruning_suit_clang(thresholds, options->for_clang, err));
    options->thresholds = thresholds;
    self->llvm = (hdx_llvm_options){.for_clang = options->for_clang,
                                    .memprof_version = options->memprof_version,
                                    .container_version = options->container_version,
                                    .full_schema = options->full_schema,
                                    .thresholds = thresholds};
    if (options->like_llvm_profdata && !options->for_clang && !options->memprof_version)
        self->llvm.memprof_version = HDX_MEMPROF_V3;
    if (options->like_llvm_profdata && !options->for_clang && !options->container_version)
        self->llvm.container_version = CONTAINER_OF_LLVM_22;
    self->keep = options->fields ? options->fields : HDX_FIELDS_EVERY;
    if (options->format == HDX_FORMAT_YAML)
        self->keep &= HDX_FIELDS_ALL;
    if (options->format == HDX_FORMAT_LLVM)
        HDX_TRY(hdx_llvm_plan(&self->llvm, &self->keep, err));
    if (options->full_schema && options->fields == HDX_FIELDS_CLANG)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "hdx_merge_options.full_schema and HDX_FIELDS_CLANG contradict each other");
    if (options->prune && (self->keep & HDX_FIELDS_CLANG) != HDX_FIELDS_CLANG)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "pruning needs the four fields that clang reads");
    return HDX_OK;
}

hdx_status hdx_heap_profile_open(hdx_heap_profile *self, hdx_merge_context *context, hdx_error *err)
{
    self->context = context;
    HDX_TRY(plan(self, err));
    self->archives.env = context->env;
    self->archives.spool = context->budget.spool;
    self->archives.keep = self->keep;
    self->archives.may_fail_late = context->options.failure_mode == HDX_FAIL_IF_ANY;
    return hdx_collector_new(context->env, context->budget.spool, &self->collector, err);
}

void hdx_heap_profile_close(hdx_heap_profile *self)
{
    if (!self->context)
        return;
    hdx_collector_free(self->collector);
    hdx_archives_free(&self->archives);
    hdx_free(self->context->env, self->without_accesses);
}

/* The collector takes the census on several threads. Archives pass it by, so with any of them it
   is taken again, of the union. */
static hdx_status join_archives(hdx_heap_profile *self, const hdx_u32_vec *chain_ids,
                                hdx_source **source, hdx_error *err)
{
    self->census = (hdx_census){.thresholds = self->census.thresholds};
    hdx_budget_update(&self->context->budget);
    HDX_TRY(hdx_archives_unite(&self->archives, *source, chain_ids, source, err));
    return hdx_meter(self->context->env, *source, (hdx_readings){.census = &self->census}, source,
                     err);
}

static hdx_status decide_contests(hdx_heap_profile *self, hdx_contests *contests, hdx_error *err)
{
    HDX_TRY(hdx_contests_find(contests, err));
    if (!hdx_has_contests(contests))
        return HDX_OK;
    if (!(self->keep & HDX_FIELD_BIT(HDX_ORIGIN)))
        return hdx_contests_give_up(contests, err);
    HDX_TRY(hdx_archives_pour(&self->archives, self->collector, err));
    return hdx_collector_decide(self->collector, contests, err);
}

static hdx_status tell_namesakes_apart(hdx_heap_profile *self, hdx_error *err)
{
    hdx_contests contests = {.catalog = hdx_collector_catalog(self->collector)};
    const hdx_status status = decide_contests(self, &contests, err);
    hdx_contests_free(&contests);
    return status;
}

hdx_status hdx_heap_profile_source(hdx_heap_profile *self, hdx_source **out, hdx_error *err)
{
    *out = NULL;
    HDX_TRY(tell_namesakes_apart(self, err));
    hdx_collector *collector = self->collector;
    hdx_u32_vec chain_ids = {0};
    self->collector = NULL;
    if (self->context->options.combine)
        hdx_collector_catalog(collector)->traits.flags |= HDX_TRAIT_COMBINED;
    hdx_collector_count_into(collector, &self->census);
    hdx_collector_renumber_into(collector, &chain_ids);
    hdx_budget_update(&self->context->budget);
    hdx_status status = hdx_collector_finish(collector, self->context->budget.threads, out, err);
    self->expected_contexts = self->census.contexts + self->archives.context_count;
    if (status == HDX_OK && self->archives.list.count)
        status = join_archives(self, &chain_ids, out, err);
    hdx_vec_free(self->context->env, &chain_ids);
    if (status == HDX_OK && self->context->options.combine)
        status = hdx_combine(self->context->env, *out, out, err);
    return status;
}

/* Runs the rest of the pipeline into one of the two writers that consume a source. */
static hdx_status write_source(hdx_heap_profile *self, hdx_format format, hdx_sink *sink,
                               hdx_error *err)
{
    const hdx_env *env = self->context->env;
    hdx_source *source;
    uint64_t whole = 0, kept = 0;
    HDX_TRY(hdx_heap_profile_source(self, &source, err));
    HDX_TRY(hdx_meter(env, source,
                      (hdx_readings){.count = &whole, .expected = &self->expected_contexts},
                      &source, err));
    if (self->context->options.prune) {
        HDX_TRY(hdx_prune(env, source, self->context->budget.spool,
                          self->context->options.thresholds, &source, err));
        HDX_TRY(hdx_meter(env, source, (hdx_readings){.count = &kept}, &source, err));
    }

    hdx_writing writing = {env, source, sink, self->context->budget.threads, 0, 0};
    const hdx_status status =
        format == HDX_FORMAT_LLVM
            ? hdx_llvm_write(&writing, self->context->budget.spool, &self->llvm, err)
            : hdx_native_write(&writing, err);
    const uint64_t *tallies = source->catalog->traits.tallies;
    self->context->summary.version = writing.version;
    self->context->summary.runs = tallies[HDX_TALLY_RUNS];
    self->context->summary.unsymbolized_bytes = tallies[HDX_TALLY_UNSYMBOLIZED_BYTES];
    self->context->summary.contexts = self->context->options.prune ? kept : whole;
    self->context->summary.pruned_contexts = whole - self->context->summary.contexts;
    self->context->summary.functions = writing.record_count;
    hdx_source_close(source);
    return status;
}

hdx_status hdx_heap_profile_reader(hdx_heap_profile *self, const hdx_reader_options *options,
                                   hdx_reader **out, hdx_error *err)
{
    hdx_output *scratch;
    hdx_file file;
    HDX_TRY(hdx_output_open_scratch(self->context->env, &scratch, err));
    const hdx_status status = write_source(self, HDX_FORMAT_HDX, hdx_output_sink(scratch), err);
    HDX_TRY(hdx_output_read_back(scratch, status, hdx_temp_dir(self->context->env), &file, err));
    return hdx_native_open(&self->context->budget.callers, &file, options, out, err);
}

/* YAML lists contexts by function, which is what the lazy reader gives. */
static hdx_status write_yaml(hdx_heap_profile *self, hdx_sink *sink, hdx_error *err)
{
    hdx_reader *reader;
    HDX_TRY(hdx_heap_profile_reader(self, NULL, &reader, err));
    const hdx_status status = hdx_yaml_write(reader, NULL, sink, err);
    hdx_reader_close(reader);
    self->context->summary.version = 0;
    return status;
}

static void warn_of_result(const hdx_heap_profile *self, const char *output,
                           const hdx_traits *traits)
{
    const hdx_merge_options *options = &self->context->options;
    const bool wants_histograms = !options->fields || options->fields & HDX_FIELDS_HISTOGRAM;
    if (options->format != HDX_FORMAT_HDX && wants_histograms &&
        self->seen_fields & HDX_FIELDS_HISTOGRAM)
        hdx_warn(self->context->env, output, "an .hdx file keeps them",
                 "this format has no place for the access histograms, which are left out");
    const uint64_t lost = self->context->summary.unsymbolized_bytes;
    if (self->context->summary.raw_inputs && lost > self->census.bytes / 9 &&
        lost / self->context->summary.raw_inputs > HDX_MIB)
        hdx_note(self->context->env, NULL,
                 "libstdc++ does so for std::string, unless you build with -std=c++20; "
                 "MEMPROF_OPTIONS=fast_unwind_on_malloc=0 gets every stack, at ten times the CPU",
                 "more than a tenth of the bytes have no stack, and so get no hint: a library "
                 "without frame pointers or debug info allocated them");
    if (options->prune && fmod(options->thresholds->cold_lifetime, 1) != 0)
        hdx_warn(self->context->env, output, "prune at the threshold that the compile will use",
                 "clang takes a lifetime in whole seconds, and this is pruned at %g",
                 options->thresholds->cold_lifetime);
    if (self->census.contexts && !self->census.cold_contexts &&
        hdx_clang_classifies_as_we_do(options->for_clang) &&
        !(traits->flags & HDX_TRAIT_NO_ACCESSES))
        hdx_warn(
            self->context->env, NULL,
            "'heapdex info' shows what lower thresholds would find, and clang's flags for them",
            "nothing is cold: no context has an average lifetime of %g s or more and an access "
            "density below %g",
            options->thresholds->cold_lifetime, options->thresholds->cold_density);
}

static hdx_status refuse_text(const hdx_heap_profile *self, const hdx_target *target,
                              hdx_error *err)
{
    if (target->kinds == HDX_KIND_BIT(HDX_KIND_HEAP))
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, target->name,
                        "this format holds counters, and has no place for a heap profile");
    hdx_warn(self->context->env, target->name, "for its text, merge the heap profiles alone",
             "the text of counters has no place for the heap profile, which is left out");
    return HDX_OK;
}

hdx_status hdx_heap_profile_write(hdx_heap_profile *self, hdx_target *target, hdx_error *err)
{
    const hdx_format format = self->context->options.format = target->format;
    const char *output = target->name;
    hdx_sink *sink = target->sink;
    if (format == HDX_FORMAT_PROFTEXT)
        return refuse_text(self, target, err);
    self->llvm.container = &target->container;
    const hdx_traits traits = hdx_collector_catalog(self->collector)->traits;
    if (format != HDX_FORMAT_HDX && traits.flags & HDX_TRAIT_NO_ACCESSES) {
        hdx_error_set(
            err, HDX_ERR_INCOMPATIBLE, self->without_accesses, NULL, HDX_NO_OFFSET,
            "recorded without access counts, so clang would take it to be cold everywhere");
        hdx_error_hint(err, "keep it as .hdx; for hints, profile a build with -fmemory-profile");
        return HDX_ERR_INCOMPATIBLE;
    }
    const hdx_status status = format == HDX_FORMAT_YAML ? write_yaml(self, sink, err)
                                                        : write_source(self, format, sink, err);
    if (status != HDX_OK)
        return status == HDX_ERR_LIMIT || status == HDX_ERR_INCOMPATIBLE
                   ? hdx_error_blame(err, status, output)
                   : status;
    warn_of_result(self, output, &traits);
    self->context->summary.cold_contexts = self->census.cold_contexts;
    self->context->summary.allocated_bytes = self->census.bytes;
    return HDX_OK;
}

hdx_status hdx_heap_profile_write_alone(hdx_heap_profile *self, hdx_format format, const char *name,
                                        hdx_sink *sink, hdx_error *err)
{
    hdx_target target = hdx_target_of(format, name, sink, HDX_KIND_BIT(HDX_KIND_HEAP));
    return hdx_target_end(&target, self->context, hdx_heap_profile_write(self, &target, err), err);
}
