#include "heap/raw/pending.h"

#include "heap/collect/restage.h"
#include "heap/raw/dropped.h"
#include "port/memory.h"

typedef struct raw_input {
    char *name; /* NULL once it is rejected */
    uint64_t runs;
    hdx_staged contexts;
    hdx_tape places; /* the number among all of each of its own */
} raw_input;

struct hdx_pending_raw {
    const hdx_env *env;
    const hdx_binaries *binaries;
    hdx_budget *budget;
    hdx_spool *spool;
    hdx_raw_places places;
    HDX_VEC(raw_input) inputs;
    hdx_u32_vec ids; /* of the input at hand */
};

/* What symbolizing has found. */
typedef struct findings {
    hdx_pending_raw *pending;
    const hdx_raw_destination *destination;
    bool *is_wanted;      /* by place: an input that is still in has it */
    uint32_t *chains;     /* by place, in `catalog` */
    hdx_error **failures; /* by binary */
    hdx_catalog catalog;
    hdx_frame_owners owners;
    bool has_failure;
    bool is_tainted; /* it holds something from a binary or an input that failed */
} findings;

hdx_status hdx_pending_raw_new(const hdx_env *env, const hdx_binaries *binaries, hdx_budget *budget,
                               hdx_pending_raw **out, hdx_error *err)
{
    *out = hdx_new(env, hdx_pending_raw);
    if (!*out)
        return hdx_fail_memory(err);
    **out = (hdx_pending_raw){
        .env = env, .binaries = binaries, .budget = budget, .spool = budget->spool};
    return HDX_OK;
}

static void drop_input(hdx_pending_raw *self, raw_input *input)
{
    hdx_free(self->env, input->name);
    hdx_staged_free(self->env, self->spool, &input->contexts);
    hdx_tape_free(self->spool, &input->places);
    *input = (raw_input){0};
}

void hdx_pending_raw_free(hdx_pending_raw *pending)
{
    if (!pending)
        return;
    for (size_t i = 0; i < pending->inputs.count; i++)
        drop_input(pending, &pending->inputs.items[i]);
    hdx_vec_free(pending->env, &pending->inputs);
    hdx_vec_free(pending->env, &pending->ids);
    hdx_raw_places_free(pending->env, &pending->places);
    hdx_free(pending->env, pending);
}

hdx_status hdx_pending_raw_add(hdx_pending_raw *pending, const char *name, hdx_part *part,
                               hdx_raw_places *places, hdx_error *err)
{
    HDX_TRY(hdx_vec_push(pending->env, &pending->inputs, (raw_input){0}, err));
    raw_input *input = &pending->inputs.items[pending->inputs.count - 1];
    input->name = hdx_copy_text(pending->env, name);
    if (!input->name)
        return hdx_fail_memory(err);
    input->runs = hdx_saturating_multiply(hdx_part_catalog(part)->traits.tallies[HDX_TALLY_RUNS],
                                          hdx_part_weight(part));
    HDX_TRY(hdx_part_take_contexts(part, &input->contexts, err));
    HDX_TRY(hdx_raw_places_absorb(pending->env, &pending->places, places, &pending->ids, err));
    return hdx_ids_store(pending->spool, &input->places, &pending->ids, err);
}

static hdx_status load_ids(hdx_pending_raw *self, const raw_input *input, hdx_error *err)
{
    return hdx_ids_load(self->env, self->spool, &input->places, &self->ids, err);
}

static const hdx_address *place_of(const hdx_pending_raw *self, uint32_t id)
{
    return &hdx_set_array(&self->places.places, hdx_address)[id];
}

static uint64_t binary_of(const hdx_pending_raw *self, uint32_t id)
{
    return hdx_set_array(&self->places.modules, hdx_module)[place_of(self, id)->module].binary;
}

hdx_status hdx_pending_raw_spill(hdx_pending_raw *pending, hdx_error *err)
{
    for (size_t i = 0; i < pending->inputs.count; i++)
        HDX_TRY(hdx_staged_spill(pending->spool, &pending->inputs.items[i].contexts, err));
    hdx_release_memory();
    return HDX_OK;
}

/* If the symbolizer does not fit beside the contexts, they go to disk. */
static hdx_status ask_symbolizer(findings *found, const hdx_binary *binary,
                                 const hdx_question *asked, hdx_error *err)
{
    hdx_pending_raw *self = found->pending;
    const hdx_raw_destination *destination = found->destination;
    for (bool has_made_room = false;; has_made_room = true) {
        uint64_t needed = 0;
        const hdx_symbolize_options options = {.threads = self->budget->threads,
                                               .omits_names = !destination->wants_names,
                                               .owners =
                                                   destination->wants_names ? &found->owners : NULL,
                                               .places = asked->places,
                                               .memory_budget = hdx_budget_room(self->budget),
                                               .memory_needed = &needed,
                                               .is_last_try = has_made_room};
        const hdx_status status = hdx_symbolize(self->binaries, binary, &options, asked->addresses,
                                                asked->count, &found->catalog, asked->chains, err);
        if (status != HDX_ERR_LIMIT || needed == 0)
            return status;
        if (has_made_room)
            return hdx_budget_refuse(self->budget, needed, binary->path, "symbolizing", err);
        HDX_TRY(destination->make_room(destination->context, err));
        HDX_TRY(hdx_pending_raw_spill(self, err));
    }
}

/* A failure that is the binary's fault is kept for the inputs that need the binary. */
static hdx_status answer(void *context, const hdx_question *asked, hdx_error *err)
{
    findings *found = context;
    const hdx_pending_raw *self = found->pending;
    const uint64_t binary = hdx_set_array(&self->places.modules, hdx_module)[asked->module].binary;
    if (binary == HDX_NO_BINARY || found->failures[binary])
        return HDX_OK;
    hdx_error why;
    const hdx_status status =
        ask_symbolizer(found, &self->binaries->list.items[binary], asked, &why);
    if (status == HDX_OK)
        return HDX_OK;
    if (!hdx_is_fault_of_input(self->env, &why) || status == HDX_ERR_LIMIT)
        return hdx_error_copy(err, &why);
    found->failures[binary] = hdx_new(self->env, hdx_error);
    if (!found->failures[binary])
        return hdx_fail_memory(err);
    *found->failures[binary] = why;
    found->is_tainted = found->has_failure = true;
    for (size_t i = 0; i < asked->count; i++)
        asked->chains[i] = HDX_CHAIN_UNKNOWN;
    return HDX_OK;
}

static hdx_status find_wanted(hdx_pending_raw *self, findings *found, hdx_error *err)
{
    memset(found->is_wanted, 0, hdx_set_count(&self->places.places));
    for (size_t i = 0; i < self->inputs.count; i++) {
        HDX_TRY(load_ids(self, &self->inputs.items[i], err));
        for (size_t k = 0; k < self->ids.count; k++)
            found->is_wanted[self->ids.items[k]] = true;
    }
    return HDX_OK;
}

/* Judges the input whose ids are at hand. A binary that was only found in a directory may fail, if
   the input has addresses in others. */
static hdx_status judge(const hdx_pending_raw *self, const findings *found, const char *name,
                        hdx_error *why)
{
    const hdx_error *failure = NULL;
    const char *path = NULL;
    bool has_chain = self->ids.count == 0;
    for (size_t i = 0; i < self->ids.count; i++) {
        const uint64_t binary = binary_of(self, self->ids.items[i]);
        if (binary == HDX_NO_BINARY)
            continue;
        path = self->binaries->list.items[binary].path;
        has_chain |= found->chains[self->ids.items[i]] < HDX_CHAIN_IN_RUNTIME;
        if (has_chain && !found->has_failure)
            break;
        failure = found->failures[binary] ? found->failures[binary] : failure;
        if (found->failures[binary] && self->binaries->list.items[binary].was_named) {
            has_chain = false;
            break;
        }
    }
    if (has_chain)
        return HDX_OK;
    if (failure) {
        hdx_error_set(why, failure->status, name, NULL, HDX_NO_OFFSET, "%s", failure->message);
        hdx_error_hint(why, "%s", failure->hint);
        return failure->status;
    }
    hdx_error_set(why, HDX_ERR_SYMBOLS, name, NULL, HDX_NO_OFFSET,
                  "no debug info covers any of its addresses in %s", path ? path : "the binaries");
    hdx_error_hint(why, "compile with -g -fdebug-info-for-profiling -fno-omit-frame-pointer, and "
                        "pass each library that allocates with hdx_inputs_add_binary()");
    return HDX_ERR_SYMBOLS;
}

static hdx_status weed_out(hdx_pending_raw *self, findings *found, hdx_error *err)
{
    for (size_t i = 0; i < self->inputs.count; i++) {
        raw_input *input = &self->inputs.items[i];
        hdx_error why;
        HDX_TRY(load_ids(self, input, err));
        if (judge(self, found, input->name, &why) == HDX_OK)
            continue;
        HDX_TRY(found->destination->reject(found->destination->context, &why, err));
        drop_input(self, input);
        found->is_tainted = true;
    }
    return HDX_OK;
}

static hdx_status hand_on(hdx_pending_raw *self, const findings *found, size_t number,
                          const hdx_u32_vec *chain_ids, hdx_error *err)
{
    uint64_t *runs =
        &hdx_collector_catalog(found->destination->collector)->traits.tallies[HDX_TALLY_RUNS];
    for (size_t i = 0; i < self->inputs.count; i++) {
        raw_input *input = &self->inputs.items[i];
        HDX_TRY(load_ids(self, input, err));
        for (size_t k = 0; k < self->ids.count; k++) {
            const uint32_t chain = found->chains[self->ids.items[k]];
            self->ids.items[k] = chain < chain_ids->count ? chain_ids->items[chain] : HDX_NO_ID;
        }
        HDX_TRY(hdx_collector_commit_stacks(found->destination->collector, number, &input->contexts,
                                            &self->ids, err));
        *runs = hdx_saturating_add(*runs, input->runs);
        drop_input(self, input);
    }
    return HDX_OK;
}

static hdx_status tell_of_losses(const hdx_pending_raw *self, findings *found, hdx_error *err)
{
    for (size_t i = 0; i < self->binaries->list.count; i++)
        if (found->failures[i] && !self->binaries->list.items[i].was_named)
            hdx_warn_of(self->env, found->failures[i]);
    bool *is_dropped = found->is_wanted;
    for (uint32_t id = 0; id < hdx_set_count(&self->places.places); id++)
        is_dropped[id] &= found->chains[id] == HDX_CHAIN_UNKNOWN;
    return hdx_tell_of_dropped(self->env, self->binaries, &self->places, is_dropped, err);
}

static hdx_status decide_origin(void *context, const uint32_t *places, size_t count,
                                uint64_t *origin, hdx_error *err)
{
    findings *found = context;
    return hdx_frame_owners_origin(&found->owners, &found->catalog, found->chains, places, count,
                                   origin, err);
}

static hdx_status tell_namesakes_apart(hdx_pending_raw *self, findings *found, hdx_error *err)
{
    HDX_TRY(hdx_frame_owners_finish(&found->owners, &found->catalog,
                                    found->destination->wants_origins, err));
    for (size_t i = 0; i < self->inputs.count && hdx_frame_owners_need_origins(&found->owners);
         i++) {
        HDX_TRY(load_ids(self, &self->inputs.items[i], err));
        const hdx_origin_giver giver = {self->ids.items, found, decide_origin};
        HDX_TRY(hdx_restage(self->env, self->spool, giver, &self->inputs.items[i].contexts, err));
    }
    hdx_frame_owners_free(self->env, &found->owners);
    return HDX_OK;
}

static hdx_status resolve(hdx_pending_raw *self, findings *found, hdx_error *err)
{
    /* What fails must leave no trace, not even a name: then the rest is symbolized again. */
    do {
        hdx_catalog_free(&found->catalog);
        hdx_frame_owners_free(self->env, &found->owners);
        found->is_tainted = false;
        HDX_TRY(find_wanted(self, found, err));
        HDX_TRY(hdx_resolve_places(self->env, &self->places.places, found->is_wanted, answer, found,
                                   found->chains, err));
        HDX_TRY(weed_out(self, found, err));
    } while (found->is_tainted);
    HDX_TRY(tell_namesakes_apart(self, found, err));
    hdx_release_memory();

    hdx_u32_vec chain_ids = {0};
    size_t input;
    hdx_status status = hdx_collector_take_catalog(found->destination->collector, &found->catalog,
                                                   1, &chain_ids, &input, err);
    if (status == HDX_OK)
        status = hand_on(self, found, input, &chain_ids, err);
    hdx_vec_free(self->env, &chain_ids);
    if (status != HDX_OK || *found->destination->has_failed)
        return status;
    return tell_of_losses(self, found, err);
}

hdx_status hdx_pending_raw_finish(hdx_pending_raw *pending, const hdx_raw_destination *destination,
                                  hdx_error *err)
{
    if (pending->inputs.count == 0)
        return HDX_OK;
    const hdx_env *env = pending->env;
    const uint32_t place_count = hdx_set_count(&pending->places.places);
    const size_t binary_count = pending->binaries->list.count;
    findings found = {.pending = pending,
                      .destination = destination,
                      .is_wanted = hdx_new_array(env, bool, place_count),
                      .chains = hdx_new_array(env, uint32_t, place_count),
                      .failures = hdx_new_array(env, hdx_error *, binary_count),
                      .catalog.env = env};
    const hdx_status status = found.is_wanted && found.chains && found.failures
                                  ? resolve(pending, &found, err)
                                  : hdx_fail_memory(err);
    for (size_t i = 0; found.failures && i < binary_count; i++)
        hdx_free(env, found.failures[i]);
    hdx_free(env, (void *)found.failures);
    hdx_free(env, found.chains);
    hdx_free(env, found.is_wanted);
    hdx_catalog_free(&found.catalog);
    hdx_frame_owners_free(env, &found.owners);
    return status;
}
