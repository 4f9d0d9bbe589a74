#include "heap/transform/prune.h"

#include "heap/model/context_tape.h"
#include "heap/transform/prune_trie.h"

/* The largest context of one class among equal stacks. */
typedef struct champion {
    hdx_hotness hotness;
    uint64_t size;
    hdx_buffer counters;
} champion;

/* What is needed only until the choice is made. */
typedef struct pruner {
    const hdx_env *env;
    hdx_thresholds thresholds;
    hdx_trail stack;             /* the one whose contexts are being read */
    champion champions[HDX_HOT]; /* in the order in which they came */
    size_t champion_count;

    hdx_context_tape candidates; /* the champions of all stacks */
    uint8_t *site_classes;       /* a mask for each chain */
    uint8_t *kept;               /* a bit for each candidate */
    hdx_places places;
    hdx_trie *trie;
} pruner;

typedef struct pruned_source {
    hdx_source base;
    const hdx_env *env;
    hdx_source *input;
    hdx_catalog catalog; /* borrows the contents of the input's */
    hdx_context_tape contexts;
} pruned_source;

/* Sees the counters as clang will: at LLVM's widths, and with zeros for those that are absent. */
static champion assess(const pruner *self, hdx_bytes packed)
{
    hdx_counters counters;
    hdx_counters_unpack(packed, &counters);
    counters.fields = HDX_FIELDS_CLANG;
    (void)hdx_counters_narrow(&counters);
    return (champion){.hotness = hdx_classify(&counters, &self->thresholds),
                      .size = counters.values[HDX_TOTAL_SIZE]};
}

static hdx_status challenge(pruner *self, hdx_bytes packed, hdx_error *err)
{
    champion newcomer = assess(self, packed);
    size_t at = 0;
    while (at < self->champion_count && self->champions[at].hotness != newcomer.hotness)
        at++;
    if (at == self->champion_count)
        self->champion_count++;
    else if (self->champions[at].size >= newcomer.size)
        return HDX_OK;

    newcomer.counters = self->champions[at].counters;
    newcomer.counters.size = 0;
    hdx_put_bytes(&newcomer.counters, packed.data, packed.size);
    for (; at + 1 < self->champion_count; at++)
        self->champions[at] = self->champions[at + 1];
    self->champions[at] = newcomer;
    return hdx_buffer_check(&newcomer.counters, err);
}

static hdx_status end_stack(pruner *self, hdx_error *err)
{
    hdx_context context = self->stack.last;
    context.stack.callers = self->stack.callers;
    for (size_t i = 0; i < self->champion_count; i++) {
        const champion *winner = &self->champions[i];
        context.counters = hdx_buffer_bytes(&winner->counters);
        self->site_classes[context.stack.site] |= HDX_CLASS_BIT(winner->hotness);
        HDX_TRY(hdx_context_tape_put(&self->candidates, context, (uint8_t)winner->hotness, err));
    }
    self->champion_count = 0;
    return HDX_OK;
}

static hdx_status gather(pruner *self, hdx_source *input, hdx_error *err)
{
    self->site_classes = hdx_new_array(self->env, uint8_t, hdx_set_count(&input->catalog->chains));
    if (!self->site_classes)
        return hdx_fail_memory(err);
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(input, &context, err)) == HDX_OK) {
        if (context->change != HDX_SAME_STACK) {
            HDX_TRY(end_stack(self, err));
            hdx_context first = *context;
            hdx_trail_follow(&self->stack, &first);
        }
        HDX_TRY(challenge(self, context->counters, err));
    }
    return status == HDX_END ? end_stack(self, err) : status;
}

/* Most sites can meet only their own class. One context stands for each of those, unsorted. */
static hdx_status fill_trie(pruner *self, hdx_error *err)
{
    hdx_candidate candidate = {0};
    uint64_t group_count = 0;
    const hdx_context *context;
    uint8_t mark;
    hdx_status status = hdx_context_tape_rewind(&self->candidates, false, err);
    while (status == HDX_OK &&
           (status = hdx_context_tape_next(&self->candidates, &context, &mark, err)) == HDX_OK) {
        candidate.hotness = mark;
        const bool is_first = context->change == HDX_NEW_GROUP;
        const bool is_mixed =
            self->site_classes[context->stack.site] != HDX_CLASS_BIT(candidate.hotness);
        if (candidate.hotness == HDX_COLD || (is_first && !is_mixed))
            hdx_keep(self->kept, candidate.number);
        if (is_first && is_mixed)
            candidate.group = group_count++;
        if (is_mixed)
            status = hdx_trie_add(self->trie, &context->stack, candidate, err);
        candidate.number++;
    }
    return hdx_ended(status);
}

static hdx_status choose(pruner *self, const hdx_catalog *catalog, hdx_error *err)
{
    self->kept = hdx_new_array(self->env, uint8_t, self->candidates.count / 8 + 1);
    if (!self->kept)
        return hdx_fail_memory(err);
    HDX_TRY(hdx_places_init(&self->places, self->env, catalog, err));
    HDX_TRY(hdx_places_spread(&self->places, self->site_classes, err));
    HDX_TRY(hdx_trie_new(&self->places, self->candidates.spool, self->kept, &self->trie, err));
    HDX_TRY(fill_trie(self, err));
    return hdx_trie_choose(self->trie, err);
}

static hdx_status copy_kept(pruner *self, pruned_source *result, hdx_error *err)
{
    HDX_TRY(hdx_context_tape_rewind(&self->candidates, true, err));
    for (uint64_t number = 0; number < self->candidates.count; number++) {
        const hdx_context *context;
        uint8_t hotness;
        HDX_TRY(hdx_context_tape_next(&self->candidates, &context, &hotness, err));
        if (!hdx_is_kept(self->kept, number))
            continue;
        const uint32_t fields = hdx_packed_fields(context->counters);
        result->catalog.fields_present |= fields;
        result->catalog.fields_absent |= HDX_FIELDS_EVERY & ~fields;
        HDX_TRY(hdx_context_tape_put(&result->contexts, *context, hotness, err));
    }
    return hdx_context_tape_rewind(&result->contexts, true, err);
}

static void free_pruner(pruner *self)
{
    hdx_trie_free(self->trie);
    hdx_places_free(&self->places);
    hdx_free(self->env, self->kept);
    hdx_free(self->env, self->site_classes);
    hdx_context_tape_free(&self->candidates);
    for (size_t i = 0; i < HDX_COUNT_OF(self->champions); i++)
        hdx_buffer_free(&self->champions[i].counters);
    hdx_free(self->env, self);
}

static hdx_status fill_source(pruned_source *result, hdx_error *err)
{
    const hdx_env *env = result->env;
    if (result->catalog.traits.flags & HDX_TRAIT_NO_ACCESSES)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                        "a profile without access counts has no cold contexts to prune by");
    pruner *self = hdx_new(env, pruner);
    if (!self)
        return hdx_fail_memory(err);
    self->env = self->places.env = self->places.paths.env = self->candidates.pending.env = env;
    self->thresholds = result->catalog.traits.pruned_at;
    self->candidates.spool = result->contexts.spool;
    for (size_t i = 0; i < HDX_COUNT_OF(self->champions); i++)
        self->champions[i].counters.env = env;

    hdx_status status = gather(self, result->input, err);
    if (status == HDX_OK)
        status = choose(self, &result->catalog, err);
    if (status == HDX_OK)
        status = copy_kept(self, result, err);
    free_pruner(self);
    return status;
}

static hdx_status next_context(hdx_source *source, const hdx_context **context, hdx_error *err)
{
    uint8_t hotness;
    return hdx_context_tape_next(&((pruned_source *)source)->contexts, context, &hotness, err);
}

static void close_source(hdx_source *source)
{
    pruned_source *self = (pruned_source *)source;
    hdx_context_tape_free(&self->contexts);
    hdx_source_close(self->input);
    hdx_free(self->env, self);
}

hdx_status hdx_prune(const hdx_env *env, hdx_source *input, hdx_spool *spool,
                     const hdx_thresholds *thresholds, hdx_source **out, hdx_error *err)
{
    *out = NULL;
    pruned_source *result = hdx_new(env, pruned_source);
    if (!result) {
        hdx_source_close(input);
        return hdx_fail_memory(err);
    }
    result->base = (hdx_source){&result->catalog, next_context, close_source};
    result->env = result->contexts.pending.env = env;
    result->input = input;
    result->contexts.spool = spool;
    result->catalog = *input->catalog;
    result->catalog.fields_present = result->catalog.fields_absent = 0;
    result->catalog.traits.flags |= HDX_TRAIT_PRUNED;
    result->catalog.traits.pruned_at = thresholds ? *thresholds : hdx_default_thresholds();

    const hdx_status status = fill_source(result, err);
    if (status == HDX_OK)
        *out = &result->base;
    else
        close_source(&result->base);
    return status;
}

/* clang holds its thresholds as floats. */
static bool is_same_threshold(double a, double b)
{
    return HDX_ORDER((float)a, (float)b) == 0;
}

/* Telling hot from not cold only adds contexts, so it does no harm where that is not asked. */
bool hdx_pruning_covers(const hdx_traits *traits, const hdx_thresholds *thresholds)
{
    const hdx_thresholds *had = &traits->pruned_at;
    const bool covers_cold = is_same_threshold(had->cold_lifetime, thresholds->cold_lifetime) &&
                             is_same_threshold(had->cold_density, thresholds->cold_density);
    const bool covers_hot =
        had->use_hot_hints && is_same_threshold(had->hot_density, thresholds->hot_density);
    return !(traits->flags & HDX_TRAIT_PRUNED) ||
           (covers_cold && (covers_hot || !thresholds->use_hot_hints));
}

hdx_status hdx_pruning_suit_clang(hdx_thresholds *thresholds, uint32_t release, hdx_error *err)
{
    if (!hdx_clang_classifies_as_we_do(release))
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "cannot prune for clang %u, which tells what is cold by other counters",
                        (unsigned)release);
    if (release >= 17 && release <= 19)
        thresholds->use_hot_hints = true; /* they have no way to turn them off */
    return HDX_OK;
}
