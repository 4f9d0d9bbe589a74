/* Takes the gathered functions of a profile to a writer. */
#include "counters/merge/profile.h"

#include "counters/indexed/write.h"
#include "counters/text/text.h"
#include "table/generator.h"

#include <inttypes.h>

enum {
    CONTAINER_OF_NOTHING = 7 /* every release from clang 11 on reads it */
};

static void tell_losses(hdx_pgo_profile *self)
{
    const hdx_env *env = self->context->env;
    const hdx_pgo_traces *traces = &self->metadata.traces;
    hdx_pgo_losses_tell(&self->losses);
    if (self->saturated.size)
        hdx_warn(
            env, NULL, "use smaller weights",
            "%.500s: counter overflow: its counts, and maybe those of others, stop at 2^64 - 3",
            hdx_buffer_text(&self->saturated));
    if (self->metadata.had_uniformity)
        hdx_warn(env, NULL, "for a GPU's profile, use llvm-profdata",
                 "the uniformity of a GPU's threads is left out; the counters are kept");
    if (traces->was_cut)
        hdx_note(env, NULL, NULL, "temporal traces are cut after %" PRIu64 " functions",
                 traces->longest);
    if (traces->kept.count && traces->kept.count < traces->stream_size)
        hdx_note(env, NULL, NULL, "a sample of %zu of the %" PRIu64 " temporal traces is kept",
                 traces->kept.count, traces->stream_size);
}

/* The order in which they were gathered was a guess at the one that the table needs. */
static hdx_status take_in_table_order(hdx_pgo_profile *self, hdx_pgo_source **out, hdx_error *err)
{
    hdx_pgo_sorter sorter = {.env = self->context->env,
                             .spool = self->spool,
                             .bucket_count = hdx_table_bucket_count(self->census.names)};
    if (sorter.bucket_count == self->bucket_count)
        return hdx_pgo_tape_replay(&self->functions, self->bucket_count, out, err);
    hdx_status status = hdx_pgo_sorter_add_tape(&sorter, &self->functions, err);
    if (status == HDX_OK)
        status = hdx_pgo_sorter_finish(&sorter, out, err);
    hdx_pgo_sorter_free(&sorter);
    return status;
}

static hdx_status write_indexed(hdx_pgo_profile *self, hdx_target *target, hdx_error *err)
{
    const hdx_merge_options *options = &self->context->options;
    hdx_pgo_metadata *metadata = &self->metadata;
    const bool is_partial = self->selection.options.is_partial;
    if (!metadata->has_functions && !is_partial) {
        metadata->container = CONTAINER_OF_NOTHING;
        metadata->is_converted = true;
    }
    const bool is_alone = !(target->kinds & ~HDX_KIND_BIT(HDX_KIND_COUNTERS));
    const hdx_pgo_target wanted = {options->for_clang, options->container_version,
                                   is_alone ? 0 : HDX_SINCE_MEMPROF, is_partial};
    const hdx_pgo_plan plan =
        hdx_pgo_choose_plan(self->context->env, &self->census, metadata, wanted);
    hdx_pgo_source *source;
    HDX_TRY(take_in_table_order(self, &source, err));
    const hdx_status status = hdx_pgo_write_indexed(source, &self->census, metadata, plan,
                                                    self->spool, &target->container, err);
    hdx_pgo_source_close(source);
    return status;
}

static hdx_status write_text(hdx_pgo_profile *self, const hdx_target *target, hdx_error *err)
{
    hdx_pgo_source *source;
    HDX_TRY(hdx_pgo_tape_replay(&self->functions, self->bucket_count, &source, err));
    const hdx_status status =
        hdx_pgo_write_text(source, &self->metadata, NULL, self->spool, target->sink, err);
    hdx_pgo_source_close(source);
    return status;
}

hdx_status hdx_pgo_profile_write(hdx_pgo_profile *self, hdx_target *target, hdx_error *err)
{
    hdx_merge_summary *summary = &self->context->summary;
    HDX_TRY(hdx_pgo_select_metadata(self->context->env, &self->selection, &self->metadata, err));
    tell_losses(self);
    HDX_TRY(target->format == HDX_FORMAT_PROFTEXT ? write_text(self, target, err)
                                                  : write_indexed(self, target, err));
    summary->pgo_functions = self->census.records;
    summary->spilled_bytes += hdx_spool_spilled(self->spool);
    return HDX_OK;
}
