/* Filters a recording's contexts, puts annotations at their roots, and adds them to a part. */
#include "base/buffer.h"
#include "base/text.h"
#include "heap/model/unnamed.h"
#include "heap/recording/recording.h"

#include <libiberty/demangle.h>

/* What a function, and then a chain, is to the loader. */
enum {
    ROLE_NOISE = 1,
    ROLE_OPERATOR_NEW = 2
};

/* The field of each measure's total. Those of its minimum and its maximum come next. */
static const hdx_field total_fields[HDX_QUANTITY_COUNT] = {
    [HDX_QUANTITY_SIZE] = HDX_TOTAL_SIZE,
    [HDX_QUANTITY_LIFETIME] = HDX_TOTAL_LIFETIME,
    [HDX_QUANTITY_ACCESSES] = HDX_TOTAL_ACCESS_COUNT,
    [HDX_QUANTITY_DENSITY] = HDX_TOTAL_ACCESS_DENSITY,
    [HDX_QUANTITY_LIFETIME_DENSITY] = HDX_TOTAL_LIFETIME_ACCESS_DENSITY,
};

_Static_assert(HDX_RECORDER_MAX_DEPTH + HDX_RECORDER_MAX_NESTING + 1 <= HDX_MAX_CHAINS,
               "a stack and its annotations fit");

typedef struct context_key {
    uint64_t origin;
    uint32_t chains[HDX_MAX_CHAINS]; /* from the root down; as many as it has */
} context_key;

typedef struct loader {
    const hdx_env *env;
    const hdx_recording *recording;
    hdx_catalog *catalog;
    hdx_frame_owners owners;
    uint32_t *place_chains;
    uint32_t *text_chains;
    uint8_t *chain_roles;   /* of the places' chains */
    uint32_t *context_keys; /* in `contexts`, of each recorded one; HDX_NO_ID if it is filtered */
    hdx_ledger contexts;    /* by context_key: several addresses may give one */
} loader;

static void put_piece(const char *piece, size_t size, void *name)
{
    hdx_put_bytes(name, piece, size);
}

/* A name such as operator[] is no pattern for itself. */
static bool matches_any(const char *const *patterns, const char *name)
{
    for (; *patterns; patterns++)
        if (strcmp(*patterns, name) == 0 || hdx_matches_wildcards(*patterns, name))
            return true;
    return false;
}

/* A symbol table also has a compiler's copies of a function, such as f.constprop.0. */
static bool is_noise(const char *const *filters, const char *name, hdx_buffer *plain)
{
    if (!filters || !*filters)
        return false;
    plain->size = 0;
    if (!cplus_demangle_v3_callback(name, DMGL_ANSI, put_piece, plain)) {
        plain->size = 0;
        hdx_put_bytes(plain, name, strcspn(name, "."));
    }
    return matches_any(filters, name) || matches_any(filters, hdx_buffer_text(plain));
}

static hdx_status find_functions(const hdx_catalog *catalog, const char *const *filters,
                                 hdx_set *noise, hdx_set *operators, hdx_error *err)
{
    hdx_buffer plain = {.env = catalog->env};
    hdx_status status = HDX_OK;
    for (uint32_t i = 0; i < hdx_set_count(&catalog->symbols) && status == HDX_OK; i++) {
        const hdx_symbol *symbol = &hdx_set_array(&catalog->symbols, hdx_symbol)[i];
        const char *name = hdx_catalog_string(catalog, symbol->name);
        const bool is_new = hdx_begins_with(name, "_Znw") || hdx_begins_with(name, "_Zna");
        hdx_set *set = is_noise(filters, name, &plain) ? noise : is_new ? operators : NULL;
        status = hdx_buffer_check(&plain, err);
        if (set && status == HDX_OK)
            status = hdx_set_add(catalog->env, set, &symbol->guid, sizeof symbol->guid, NULL, err);
    }
    hdx_buffer_free(&plain);
    return status;
}

static uint8_t role_of(const hdx_catalog *catalog, hdx_chain chain, const hdx_set *noise,
                       const hdx_set *operators)
{
    uint64_t guid = 0;
    for (size_t i = 0; i < chain.length; i++) {
        guid = hdx_catalog_frame(catalog, chain.frames[i]).function;
        if (hdx_set_find(noise, &guid, sizeof guid) != HDX_NO_ID)
            return ROLE_NOISE;
    }
    return hdx_set_find(operators, &guid, sizeof guid) == HDX_NO_ID ? 0 : ROLE_OPERATOR_NEW;
}

static hdx_status assign_roles(loader *self, const char *const *filters, hdx_error *err)
{
    const hdx_catalog *catalog = self->catalog;
    self->chain_roles = hdx_new_array(self->env, uint8_t, hdx_set_count(&catalog->chains));
    if (!self->chain_roles)
        return hdx_fail_memory(err);
    hdx_set noise = {0}, operators = {0};
    const hdx_status status = find_functions(catalog, filters, &noise, &operators, err);
    for (uint32_t i = 0; i < hdx_set_count(&catalog->chains); i++)
        self->chain_roles[i] = role_of(catalog, hdx_catalog_chain(catalog, i), &noise, &operators);
    hdx_set_free(self->env, &noise);
    hdx_set_free(self->env, &operators);
    return status;
}

/* Puts the chains of a label and those above it at the start of `chains`, root first. */
static hdx_status put_labels(loader *self, uint32_t label, uint32_t *chains, size_t *count,
                             hdx_error *err)
{
    const hdx_recorded_label *labels = hdx_set_array(&self->recording->labels, hdx_recorded_label);
    *count = label == HDX_NO_ID ? 0 : labels[label].depth;
    for (; label != HDX_NO_ID; label = labels[label].parent) {
        const uint32_t text = labels[label].text;
        const hdx_function function = {
            .name = (const char *)hdx_set_member(&self->recording->texts, text).data};
        if (self->text_chains[text] == HDX_NO_ID)
            HDX_TRY(hdx_add_named_chain(self->catalog, function, &self->text_chains[text], err));
        chains[labels[label].depth - 1] = self->text_chains[text];
    }
    return HDX_OK;
}

static bool has_noise(const loader *self, const uint32_t *places, size_t depth)
{
    for (size_t i = 0; i < depth; i++)
        if (self->chain_roles[self->place_chains[places[i]]] == ROLE_NOISE)
            return true;
    return false;
}

/* A program's own operator new calls malloc(), but the site of interest is what calls it. */
static hdx_status gather_context(loader *self, hdx_recorded_context context,
                                 const hdx_account *account, uint32_t *key, hdx_error *err)
{
    const hdx_bytes stack = hdx_set_member(&self->recording->stacks, context.stack);
    const uint32_t *places = (const uint32_t *)(const void *)stack.data;
    size_t depth = stack.size / sizeof *places, site = 0, count;
    if (has_noise(self, places, depth)) {
        hdx_tally_add(&self->catalog->traits, HDX_TALLY_FILTERED_BYTES,
                      account->totals.spreads[HDX_QUANTITY_SIZE].total);
        *key = HDX_NO_ID;
        return HDX_OK;
    }
    while (site + 1 < depth &&
           self->chain_roles[self->place_chains[places[site]]] == ROLE_OPERATOR_NEW)
        site++;
    context_key found;
    HDX_TRY(put_labels(self, context.label, found.chains, &count, err));
    HDX_TRY(hdx_frame_owners_origin(&self->owners, self->catalog, self->place_chains, places + site,
                                    depth - site, &found.origin, err));
    while (depth > site)
        found.chains[count++] = self->place_chains[places[--depth]];
    const size_t size = offsetof(context_key, chains) + count * sizeof *found.chains;
    return hdx_ledger_add(self->env, &self->contexts, (hdx_bytes){(const uint8_t *)&found, size},
                          account, key, err);
}

static hdx_counters counters_of(const hdx_account *account, const hdx_recording *recording)
{
    const hdx_totals *totals = &account->totals;
    hdx_counters counters = {.fields = HDX_FIELD_BIT(HDX_ALLOC_COUNT)};
    counters.values[HDX_ALLOC_COUNT] = totals->count;
    const size_t known = recording->traits.flags & HDX_TRAIT_NO_ACCESSES ? HDX_QUANTITY_ACCESSES
                                                                         : HDX_QUANTITY_COUNT;
    for (size_t i = 0; i < known; i++) {
        const hdx_spread *spread = &totals->spreads[i];
        const uint64_t values[] = {spread->total, spread->least, spread->most};
        for (unsigned at = 0; at < HDX_COUNT_OF(values); at++) {
            counters.fields |= HDX_FIELD_BIT(total_fields[i] + at);
            counters.values[total_fields[i] + at] = values[at];
        }
    }
    if (recording->has_version_1)
        return counters;
    counters.fields |= HDX_FIELD_BIT(HDX_PEAK_BYTES) | HDX_FIELD_BIT(HDX_LEAKED_BYTES) |
                       HDX_FIELD_BIT(HDX_TEMPORARY_COUNT);
    counters.values[HDX_PEAK_BYTES] = account->peak_bytes;
    counters.values[HDX_LEAKED_BYTES] = account->leaked_bytes;
    counters.values[HDX_TEMPORARY_COUNT] = account->temporaries;
    return counters;
}

static hdx_stack stack_of(const loader *self, uint32_t id)
{
    const hdx_bytes key = hdx_set_member(&self->contexts.keys, id);
    const size_t start = offsetof(context_key, chains);
    const uint32_t *chains = (const uint32_t *)(const void *)(key.data + start);
    const uint32_t caller_count = (uint32_t)((key.size - start) / sizeof *chains) - 1;
    return (hdx_stack){chains[caller_count], caller_count, chains};
}

static hdx_status add_contexts(loader *self, hdx_part *part, hdx_error *err)
{
    hdx_unnamed unnamed;
    hdx_status status = hdx_unnamed_open(&unnamed, self->catalog, err);
    for (uint32_t i = 0; i < self->contexts.accounts.count && status == HDX_OK; i++) {
        const hdx_stack stack = stack_of(self, i);
        hdx_counters counters = counters_of(&self->contexts.accounts.items[i], self->recording);
        counters.values[HDX_ORIGIN] = hdx_load_u64(hdx_set_member(&self->contexts.keys, i).data);
        counters.fields |= counters.values[HDX_ORIGIN] ? HDX_FIELD_BIT(HDX_ORIGIN) : 0;
        hdx_unnamed_count(&unnamed, hdx_catalog_chain(self->catalog, stack.site).frames[0],
                          counters.values[HDX_TOTAL_SIZE]);
        status = hdx_part_add_stack(part, &stack, &counters, err);
    }
    if (status == HDX_OK)
        hdx_unnamed_warn(&unnamed, self->env, NULL);
    hdx_unnamed_close(&unnamed);
    return status;
}

static hdx_status add_whole_stack(loader *self, uint32_t context, hdx_u32_vec *frames,
                                  uint32_t *chain, hdx_error *err)
{
    const hdx_stack stack = stack_of(self, context);
    frames->count = 0;
    for (uint32_t left = stack.caller_count + 1; left-- > 0;) {
        const hdx_chain piece = hdx_catalog_chain(self->catalog, stack.callers[left]);
        for (size_t i = 0; i < piece.length; i++)
            HDX_TRY(hdx_vec_push(self->env, frames, piece.frames[i], err));
    }
    return hdx_catalog_add_chain(self->catalog, (hdx_chain){frames->items, frames->count}, chain,
                                 err);
}

static hdx_status add_timeline(loader *self, const hdx_recorded_timeline *timeline,
                               hdx_u32_vec *frames, hdx_error *err)
{
    for (size_t i = 0; i < timeline->samples.count; i++) {
        const hdx_recorded_sample *each = &timeline->samples.items[i];
        hdx_heap_sample sample = {timeline->process, each->time, each->bytes,
                                  each->context != HDX_NO_ID, 0};
        if (sample.has_chain && self->context_keys[each->context] == HDX_NO_ID)
            continue;
        if (sample.has_chain)
            HDX_TRY(add_whole_stack(self, self->context_keys[each->context], frames, &sample.chain,
                                    err));
        HDX_TRY(hdx_catalog_add_heap_sample(self->catalog, sample, err));
    }
    return HDX_OK;
}

static hdx_status add_timelines(loader *self, hdx_error *err)
{
    hdx_u32_vec frames = {0};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < HDX_COUNT_OF(self->recording->timelines) && status == HDX_OK; i++)
        status = add_timeline(self, &self->recording->timelines[i], &frames, err);
    hdx_vec_free(self->env, &frames);
    return status;
}

static hdx_status gather(loader *self, const hdx_recording_lookup *lookup, hdx_error *err)
{
    const hdx_recording *recording = self->recording;
    const size_t text_count = hdx_set_count(&recording->texts);
    self->place_chains = hdx_new_array(self->env, uint32_t, hdx_set_count(&recording->places));
    self->text_chains = hdx_new_array(self->env, uint32_t, text_count);
    self->context_keys = hdx_new_array(self->env, uint32_t, recording->contexts.accounts.count);
    if (!self->place_chains || !self->text_chains || !self->context_keys)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < text_count; i++)
        self->text_chains[i] = HDX_NO_ID;
    HDX_TRY(hdx_recording_symbolize(recording, lookup, self->catalog, &self->owners,
                                    self->place_chains, err));
    HDX_TRY(hdx_frame_owners_finish(&self->owners, self->catalog, true, err));
    HDX_TRY(assign_roles(self, lookup->filters, err));
    const hdx_ledger *recorded = &recording->contexts;
    for (size_t i = 0; i < recorded->accounts.count; i++)
        HDX_TRY(gather_context(self, hdx_set_array(&recorded->keys, hdx_recorded_context)[i],
                               &recorded->accounts.items[i], &self->context_keys[i], err));
    return HDX_OK;
}

static void summarize(const loader *self, hdx_recording_summary *summary)
{
    summary->sessions = self->recording->sessions;
    summary->contexts = self->contexts.accounts.count;
    summary->traits = self->catalog->traits;
    summary->was_full = self->recording->was_full;
    for (size_t i = 0; i < self->contexts.accounts.count && !self->recording->has_version_1; i++) {
        const hdx_account *account = &self->contexts.accounts.items[i];
        summary->peak_bytes = hdx_saturating_add(summary->peak_bytes, account->peak_bytes);
        summary->leaked_bytes = hdx_saturating_add(summary->leaked_bytes, account->leaked_bytes);
    }
    for (size_t i = 0; i < self->contexts.accounts.count; i++) {
        const hdx_totals *totals = &self->contexts.accounts.items[i].totals;
        summary->allocations = hdx_saturating_add(summary->allocations, totals->count);
        summary->allocated_bytes =
            hdx_saturating_add(summary->allocated_bytes, totals->spreads[HDX_QUANTITY_SIZE].total);
    }
}

hdx_status hdx_recording_load(const hdx_recording *recording, const hdx_recording_lookup *lookup,
                              hdx_part *part, hdx_recording_summary *summary, hdx_error *err)
{
    loader self = {
        .env = recording->env, .recording = recording, .catalog = hdx_part_catalog(part)};
    self.catalog->traits = recording->traits;
    hdx_status status = gather(&self, lookup, err);
    if (status == HDX_OK)
        status = add_contexts(&self, part, err);
    if (status == HDX_OK)
        status = add_timelines(&self, err);
    summarize(&self, summary);
    hdx_free(self.env, self.place_chains);
    hdx_free(self.env, self.text_chains);
    hdx_free(self.env, self.chain_roles);
    hdx_free(self.env, self.context_keys);
    hdx_frame_owners_free(self.env, &self.owners);
    hdx_ledger_free(self.env, &self.contexts);
    return status;
}
