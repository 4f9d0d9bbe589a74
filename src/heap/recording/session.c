#include "heap/recording/session.h"

enum {
    MILLISECOND = 1000000,
    PROCESS_ID_BITS = 22,
    LEAST_SHARE = 500 /* a timeline has no stack with less than this part of the peak */
};

/* A block may name a context that a running process added after its chunk was read. */
static void end_blocks(hdx_read_session *self)
{
    for (size_t i = 0; i < self->blocks.count; i++) {
        const hdx_block_entry *block = &self->blocks.items[i];
        if (block->context > self->contexts.count)
            continue;
        hdx_session_context *context = &self->contexts.items[block->context - 1];
        hdx_totals_add_block(&context->entry.totals, block, self->end, true);
        hdx_count_at_peak(&context->entry.heap, block, self->entry.peak);
        context->leaked_bytes = hdx_saturating_add(context->leaked_bytes, hdx_block_bytes(block));
    }
}

static uint64_t bytes_at_peak(const hdx_read_session *self, const hdx_session_context *context)
{
    return context->entry.heap.peak >= self->entry.peak ? context->entry.heap.bytes_at_peak : 0;
}

static hdx_status add_context(hdx_recording *recording, const hdx_read_session *self,
                              hdx_session_context *context, hdx_error *err)
{
    const hdx_context_identity *identity = &context->entry.identity;
    const hdx_account account = {context->entry.totals, bytes_at_peak(self, context),
                                 context->leaked_bytes, context->entry.heap.temporaries};
    hdx_recorded_context key = {context->stack, (uint32_t)identity->label};
    const uint64_t *id = &identity->correlation;
    const uint32_t late = *id ? hdx_set_find(&self->correlations, id, sizeof *id) : HDX_NO_ID;
    const uint32_t text =
        late == HDX_NO_ID ? (uint32_t)identity->text : self->correlation_texts.items[late];
    if (text != HDX_NO_ID)
        HDX_TRY(hdx_add_label(recording, text, &key.label, err));
    if (identity->is_cut) {
        hdx_tally_add(&recording->traits, HDX_TALLY_CUT_ALLOCATIONS, account.totals.count);
        hdx_tally_add(&recording->traits, HDX_TALLY_CUT_BYTES,
                      account.totals.spreads[HDX_QUANTITY_SIZE].total);
    }
    return hdx_ledger_add(recording->env, &recording->contexts,
                          (hdx_bytes){(const uint8_t *)&key, sizeof key}, &account, &context->key,
                          err);
}

static void add_traits(hdx_recording *recording, const hdx_read_session *self)
{
    const hdx_session_entry *entry = &self->entry;
    hdx_traits *traits = &recording->traits;
    if (entry->flags & HDX_SESSION_SAMPLED)
        traits->flags |= HDX_TRAIT_SAMPLED;
    if (entry->flags & HDX_SESSION_HAS_ACCESSES)
        recording->has_accesses = true;
    else if (self->contexts.count)
        traits->flags |= HDX_TRAIT_NO_ACCESSES;
    recording->has_version_1 |= self->is_version_1;
    recording->was_full |= (entry->flags & HDX_SESSION_FILE_WAS_FULL) != 0;
    hdx_tally_add(traits, HDX_TALLY_DROPPED_ALLOCATIONS, entry->dropped_allocations);
    hdx_tally_add(traits, HDX_TALLY_DROPPED_BYTES, entry->dropped_bytes);
    hdx_tally_add(traits, HDX_TALLY_DROPPED_ANNOTATIONS, entry->dropped_annotations);
}

static int compare_moments(const void *left, const void *right)
{
    const hdx_moment_entry *a = left, *b = right;
    return a->time != b->time ? HDX_ORDER(a->time, b->time) : HDX_ORDER(b->bytes, a->bytes);
}

/* The recorder's moments may miss the peak and the end, of which all is known. */
static hdx_status complete_moments(const hdx_env *env, hdx_read_session *self, hdx_error *err)
{
    hdx_moment_entry peak = {.time = self->entry.peak_at};
    hdx_moment_entry end = {.time = HDX_MAX(self->end, peak.time)};
    for (size_t i = 0; i < self->contexts.count; i++) {
        hdx_moment_add(&peak, i + 1, bytes_at_peak(self, &self->contexts.items[i]));
        hdx_moment_add(&end, i + 1, self->contexts.items[i].leaked_bytes);
    }
    HDX_TRY(hdx_vec_push(env, &self->moments, peak, err));
    HDX_TRY(hdx_vec_push(env, &self->moments, end, err));
    hdx_vec_sort(&self->moments, compare_moments);
    return HDX_OK;
}

static hdx_status add_samples(const hdx_env *env, const hdx_read_session *self,
                              const hdx_moment_entry *moment, uint64_t time,
                              hdx_recorded_timeline *timeline, hdx_error *err)
{
    hdx_recorded_sample sample = {time, moment->bytes, HDX_NO_ID};
    HDX_TRY(hdx_vec_push(env, &timeline->samples, sample, err));
    for (size_t i = 0; i < HDX_COUNT_OF(moment->largest); i++) {
        const hdx_context_share *share = &moment->largest[i];
        if (share->context - 1 >= self->contexts.count ||
            share->bytes <= timeline->peak / LEAST_SHARE)
            continue;
        sample.bytes = share->bytes;
        sample.context = self->contexts.items[share->context - 1].key;
        if (sample.context != HDX_NO_ID)
            HDX_TRY(hdx_vec_push(env, &timeline->samples, sample, err));
    }
    return HDX_OK;
}

/* No two moments get the same millisecond. */
static hdx_status add_timeline(hdx_recording *recording, hdx_read_session *self, hdx_error *err)
{
    const hdx_session_entry *entry = &self->entry;
    hdx_recorded_timeline *lowest = recording->timelines;
    for (size_t i = 1; i < HDX_COUNT_OF(recording->timelines); i++)
        if (recording->timelines[i].peak < lowest->peak)
            lowest = &recording->timelines[i];
    if (entry->peak <= lowest->peak)
        return HDX_OK;
    lowest->process = entry->started_at << PROCESS_ID_BITS ^ entry->process;
    lowest->peak = entry->peak;
    lowest->samples.count = 0;
    HDX_TRY(complete_moments(recording->env, self, err));
    for (uint64_t i = 0, earliest = 0; i < self->moments.count; i++) {
        const hdx_moment_entry *moment = &self->moments.items[i];
        const uint64_t age = moment->time - HDX_MIN(moment->time, entry->started_at);
        const uint64_t time = HDX_MAX(age / MILLISECOND, earliest);
        HDX_TRY(add_samples(recording->env, self, moment, time, lowest, err));
        earliest = time + 1;
    }
    return HDX_OK;
}

hdx_status hdx_recording_fold(hdx_recording *recording, hdx_read_session *self, hdx_error *err)
{
    self->end =
        HDX_MAX(self->entry.flags & HDX_SESSION_STOPPED ? 0 : self->end, self->entry.last_seen_at);
    end_blocks(self);
    for (size_t i = 0; i < self->contexts.count; i++)
        if (self->contexts.items[i].entry.totals.count)
            HDX_TRY(add_context(recording, self, &self->contexts.items[i], err));
    add_traits(recording, self);
    recording->sessions++;
    return add_timeline(recording, self, err);
}
