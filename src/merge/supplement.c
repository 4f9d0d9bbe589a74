#include "merge/supplement.h"

#include "base/guid.h"
#include "counters/indexed/summarizer.h"
#include "counters/merge/merger.h"
#include "merge/static_names.h"
#include "samples/reader/cursor.h"

#define DEFAULT_ZERO_SHARE 0.7F
#define HOT_MARK UINT64_MAX
#define WARM_MARK (UINT64_MAX - 1)
#define AMBIGUOUS (HDX_NO_ID - 1)

enum {
    DEFAULT_LEAST_COUNTERS = 10,
    THRESHOLD_MULTIPLE = 3 /* what a function's largest count is raised to */
};

/* What the samples say of a function, wherever it was inlined. */
typedef struct heat {
    uint64_t entries, max_count;
} heat;

typedef struct supplement {
    const hdx_env *env;
    hdx_samples_options options;
    hdx_samples_cursor *cursor;
    hdx_pgo_summarizer summarizer;
    uint64_t hot_samples, cold_samples; /* thresholds */

    hdx_set guids;       /* of the counters' functions that have one record */
    HDX_VEC(heat) heats; /* numbered as those */

    /* Counters know a static function by its file too, and samples do not. */
    hdx_set aliases;
    hdx_u32_vec meanings; /* of each alias: a function, or AMBIGUOUS */
    hdx_buffer name;
} supplement;

static hdx_status add_alias(supplement *self, const char *name, uint32_t function, hdx_error *err)
{
    const bool is_unique = self->cursor->reader->info.flags & HDX_SAMPLES_UNIQUE_SUFFIXES;
    if (!hdx_name_static_as_sampled(name, is_unique, &self->name))
        return HDX_OK;
    HDX_TRY(hdx_buffer_check(&self->name, err));
    const uint64_t guid = hdx_hash_name(hdx_buffer_bytes(&self->name));
    uint32_t alias;
    HDX_TRY(hdx_set_add(self->env, &self->aliases, &guid, sizeof guid, &alias, err));
    if (alias == self->meanings.count)
        return hdx_vec_push(self->env, &self->meanings, function, err);
    self->meanings.items[alias] = AMBIGUOUS;
    return HDX_OK;
}

static hdx_status survey_counters(void *context, hdx_pgo_function *function, hdx_error *err)
{
    supplement *self = context;
    for (const hdx_pgo_sum *it = function->sums.items;
         it < function->sums.items + function->sum_count; it++)
        if (!it->shape.is_mark)
            HDX_TRY(hdx_pgo_summarizer_add(&self->summarizer, it->counters.items,
                                           it->shape.counter_count, err));
    if (function->sum_count != 1)
        return HDX_OK;
    uint32_t number;
    HDX_TRY(
        hdx_set_add(self->env, &self->guids, &function->guid, sizeof function->guid, &number, err));
    HDX_TRY(hdx_vec_push(self->env, &self->heats, (heat){0}, err));
    return add_alias(self, hdx_pgo_name(function), number, err);
}

static uint32_t find_function(const supplement *self, uint32_t name)
{
    const uint64_t guid = hdx_samples_guid_of(&self->cursor->reader->names, name);
    const uint32_t number = hdx_set_find(&self->guids, &guid, sizeof guid);
    const uint32_t alias = hdx_set_find(&self->aliases, &guid, sizeof guid);
    return number != HDX_NO_ID || alias == HDX_NO_ID ? number : self->meanings.items[alias];
}

/* A body that has no counters of its own was inlined before they were placed, so it counts for
   `owner`, the function that it lies in. */
static void survey_body(supplement *self, const hdx_samples_function *function, uint32_t body,
                        uint32_t owner)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const hdx_samples_children children = hdx_samples_children_of(function, body);
    const uint32_t own = find_function(self, nodes[body].name);
    if (own == AMBIGUOUS && body == 0)
        hdx_warn(self->env, NULL, "build with -funique-internal-linkage-names",
                 "Static function %.1000s has multiple promoted names, cannot adjust profile.",
                 hdx_samples_text(&self->cursor->reader->names, nodes[body].name));
    owner = own < AMBIGUOUS ? own : owner;
    if (owner != HDX_NO_ID) {
        heat *it = &self->heats.items[owner];
        if (own != HDX_NO_ID)
            it->entries =
                hdx_saturating_add(it->entries, hdx_samples_cursor_entries(self->cursor, body));
        for (uint32_t i = children.lines; i < children.calls; i = function->ends.items[i])
            it->max_count = HDX_MAX(it->max_count, nodes[i].count);
    }
    for (uint32_t i = children.calls; i < children.vtables; i = function->ends.items[i])
        survey_body(self, function, i, owner);
}

static hdx_status survey_samples(void *context, hdx_samples_function *function, hdx_error *err)
{
    HDX_TRY(hdx_samples_measure(function, err));
    survey_body(context, function, 0, HDX_NO_ID);
    return HDX_OK;
}

static void scale(uint64_t *count, uint64_t to, uint64_t from)
{
    *count = HDX_MIN(hdx_multiply_divide(*count, to, 0, from), HDX_PGO_MAX_COUNT);
}

static void scale_sum(hdx_pgo_sum *sum, uint64_t to, uint64_t from)
{
    for (size_t i = 0; i < sum->shape.counter_count; i++)
        scale(&sum->counters.items[i], to, from);
    for (size_t site = 0; site < hdx_pgo_site_total(sum->shape.site_counts); site++)
        for (size_t i = 0; i < sum->sites.items[site].count; i++)
            scale(&sum->sites.items[site].values[i].count, to, from);
}

/* Counters that are mostly 0 tell nothing of the branches, so such a function is only marked. */
static void raise_sum(const supplement *self, hdx_pgo_sum *sum, bool is_hot)
{
    const hdx_samples_options *options = &self->options;
    const hdx_pgo_summary *summary = &self->summarizer.summary;
    const uint64_t cold =
        options->supplement_cold_count ? options->supplement_cold_count : summary->cold_threshold;
    const uint32_t count = sum->shape.counter_count, least = options->supplement_least_counters;
    uint64_t max_count = 0, zeros = 0;
    for (size_t i = 0; i < count; i++) {
        max_count = HDX_MAX(max_count, sum->counters.items[i]);
        zeros += sum->counters.items[i] == 0;
    }
    if (max_count > cold || count < (least ? least : DEFAULT_LEAST_COUNTERS))
        return;
    const double *zero_share = options->supplement_zero_share;
    const uint64_t wanted =
        hdx_saturating_multiply(is_hot ? summary->hot_threshold : cold, THRESHOLD_MULTIPLE);
    if (max_count == 0 ||
        (float)zeros / (float)count > (zero_share ? (float)*zero_share : DEFAULT_ZERO_SHARE)) {
        sum->counters.items[0] = is_hot ? HOT_MARK : WARM_MARK;
        sum->shape.is_mark = true;
    } else if (wanted > max_count) {
        scale_sum(sum, wanted, max_count);
    }
}

static hdx_status raise_counters(void *context, hdx_pgo_function *function, hdx_error *err)
{
    const supplement *self = context;
    const uint32_t number = hdx_set_find(&self->guids, &function->guid, sizeof function->guid);
    (void)err;
    if (number == HDX_NO_ID)
        return HDX_OK;
    const uint64_t samples =
        HDX_MAX(self->heats.items[number].entries, self->heats.items[number].max_count);
    if (samples && samples >= self->cold_samples)
        raise_sum(self, function->sums.items, samples >= self->hot_samples);
    return HDX_OK;
}

static hdx_status run(supplement *self, const hdx_reader *reader, hdx_pgo_profile *profile,
                      hdx_error *err)
{
    if (!hdx_samples_reader_of(reader))
        return hdx_fail(err, HDX_ERR_FORMAT, hdx_inputs_get(self->options.supplement, 0, NULL),
                        "holds no samples to supplement the counters with");
    const hdx_samples_summary *summary;
    HDX_TRY(hdx_samples_cursor_new(reader, &self->cursor, err));
    HDX_TRY(hdx_samples_cursor_summary(self->cursor, &summary, err));
    self->hot_samples = hdx_samples_threshold(summary, HDX_HOT_SHARE);
    self->cold_samples = hdx_samples_threshold(summary, HDX_COLD_SHARE);
    HDX_TRY(hdx_pgo_profile_revise(profile, survey_counters, self, err));
    HDX_TRY(hdx_pgo_summarizer_finish(&self->summarizer, err));
    HDX_TRY(hdx_samples_cursor_walk(self->cursor, survey_samples, self, err));
    return hdx_pgo_profile_revise(profile, raise_counters, self, err);
}

hdx_status hdx_job_supplement(hdx_job *job, const hdx_destination *destination, hdx_error *err)
{
    const hdx_merge_context *context = &job->shared.context;
    const hdx_env *env = context->env;
    supplement self = {.env = env,
                       .summarizer.histogram = {.env = env, .spool = context->budget.spool},
                       .name.env = env};
    HDX_TRY(hdx_options_copy(&self.options, sizeof self.options, context->options.samples, err));
    if (!self.options.supplement)
        return HDX_OK;
    if (!job->mergers[HDX_KIND_COUNTERS]->has_inputs)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                        "hdx_samples_options.supplement needs inputs with counters");
    HDX_TRY(hdx_guard_output(self.options.supplement, destination, err));
    hdx_reader *reader;
    hdx_status status = hdx_inputs_open(self.options.supplement, NULL, &reader, err);
    if (status == HDX_OK)
        status = run(&self, reader, hdx_pgo_profile_of(job->mergers[HDX_KIND_COUNTERS]), err);
    hdx_samples_cursor_free(self.cursor);
    hdx_reader_close(reader);
    hdx_histogram_free(&self.summarizer.histogram);
    hdx_set_free(env, &self.guids);
    hdx_vec_free(env, &self.heats);
    hdx_set_free(env, &self.aliases);
    hdx_vec_free(env, &self.meanings);
    hdx_buffer_free(&self.name);
    return status;
}
