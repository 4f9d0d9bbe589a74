#include "raw/resolver.h"

#include "base/memory.h"
#include "raw/dropped.h"
#include "symbolize/symbolize.h"

typedef struct raw_input {
    char *name; /* NULL once it is rejected */
    uint64_t runs;
    hdx_staged contexts;
    hdx_tape places; /* the resolver's number for each of its own */
} raw_input;

struct hdx_resolver {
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
    hdx_collector *collector;
    bool *is_wanted;      /* by place: an input that is still in has it */
    uint32_t *chains;     /* by place, in `catalog` */
    hdx_error **failures; /* by binary */
    hdx_catalog catalog;
    bool is_tainted; /* it holds something from a binary or an input that failed */
} findings;

hdx_status hdx_resolver_new(const hdx_env *env, const hdx_binaries *binaries, hdx_budget *budget,
                            hdx_resolver **out, hdx_error *err)
{
    *out = hdx_new(env, hdx_resolver);
    if (!*out)
        return hdx_fail_memory(err);
    **out =
        (hdx_resolver){.env = env, .binaries = binaries, .budget = budget, .spool = budget->spool};
    return HDX_OK;
}

static void drop_input(hdx_resolver *self, raw_input *input)
{
    hdx_free(self->env, input->name);
    hdx_staged_free(self->env, self->spool, &input->contexts);
    hdx_tape_free(self->spool, &input->places);
    *input = (raw_input){0};
}

void hdx_resolver_free(hdx_resolver *resolver)
{
    if (!resolver)
        return;
    for (size_t i = 0; i < resolver->inputs.count; i++)
        drop_input(resolver, &resolver->inputs.items[i]);
    hdx_vec_free(resolver->env, &resolver->inputs);
    hdx_vec_free(resolver->env, &resolver->ids);
    hdx_raw_places_free(resolver->env, &resolver->places);
    hdx_free(resolver->env, resolver);
}

hdx_status hdx_resolver_add(hdx_resolver *resolver, const char *name, hdx_part *part,
                            const hdx_raw_places *places, hdx_error *err)
{
    HDX_TRY(hdx_vec_push(resolver->env, &resolver->inputs, (raw_input){0}, err));
    raw_input *input = &resolver->inputs.items[resolver->inputs.count - 1];
    input->name = hdx_copy_text(resolver->env, name);
    if (!input->name)
        return hdx_fail_memory(err);
    input->runs = hdx_saturating_multiply(hdx_part_catalog(part)->traits.tallies[HDX_TALLY_RUNS],
                                          hdx_part_weight(part));
    HDX_TRY(hdx_part_take_contexts(part, &input->contexts, err));
    HDX_TRY(hdx_raw_places_absorb(resolver->env, &resolver->places, places, &resolver->ids, err));
    return hdx_ids_store(resolver->spool, &input->places, &resolver->ids, err);
}

static hdx_status load_ids(hdx_resolver *self, const raw_input *input, hdx_error *err)
{
    return hdx_ids_load(self->env, self->spool, &input->places, &self->ids, err);
}

static const hdx_place *place_of(const hdx_resolver *self, uint32_t id)
{
    return &hdx_set_array(&self->places.places, hdx_place)[id];
}

static uint64_t binary_of(const hdx_resolver *self, uint32_t id)
{
    return hdx_set_array(&self->places.modules, hdx_module)[place_of(self, id)->module].binary;
}

static hdx_status make_room(hdx_resolver *self, hdx_collector *collector, hdx_error *err)
{
    for (size_t i = 0; i < self->inputs.count; i++)
        HDX_TRY(hdx_staged_spill(self->spool, &self->inputs.items[i].contexts, err));
    HDX_TRY(hdx_collector_spill(collector, err));
    hdx_release_memory();
    return HDX_OK;
}

/* The addresses of one binary, ascending, and their chains. */
typedef struct question {
    const hdx_binary *binary;
    const uint64_t *addresses;
    uint32_t *chains;
    size_t count;
} question;

/* If the symbolizer does not fit beside the contexts, they go to disk. */
static hdx_status ask_symbolizer(hdx_resolver *self, findings *found, const question *asked,
                                 hdx_error *err)
{
    for (bool has_made_room = false;; has_made_room = true) {
        uint64_t needed = 0;
        const hdx_symbolize_options options = {.threads = self->budget->threads,
                                               .memory_budget = hdx_budget_room(self->budget),
                                               .memory_needed = &needed};
        const hdx_status status =
            hdx_symbolize(self->binaries, asked->binary, &options, asked->addresses, asked->count,
                          &found->catalog, asked->chains, err);
        if (status != HDX_ERR_LIMIT || needed == 0)
            return status;
        if (has_made_room)
            return hdx_budget_refuse(self->budget, needed, asked->binary->path, "symbolizing", err);
        HDX_TRY(make_room(self, found->collector, err));
    }
}

/* A failure that is the binary's fault is kept for the inputs that need the binary. */
static hdx_status symbolize_binary(hdx_resolver *self, findings *found, const question *asked,
                                   hdx_error *err)
{
    hdx_error why;
    const hdx_status status = ask_symbolizer(self, found, asked, &why);
    if (status == HDX_OK)
        return HDX_OK;
    if (!hdx_is_fault_of_input(self->env, &why) || status == HDX_ERR_LIMIT)
        return hdx_error_copy(err, &why);
    hdx_error *kept = found->failures[asked->binary - self->binaries->list.items] =
        hdx_new(self->env, hdx_error);
    if (!kept)
        return hdx_fail_memory(err);
    *kept = why;
    found->is_tainted = true;
    return HDX_OK;
}

typedef struct wanted_place {
    uint64_t binary, address;
    uint32_t id;
} wanted_place;

static int compare_wanted(const void *first, const void *second)
{
    const wanted_place *a = first, *b = second;
    return a->binary != b->binary ? HDX_ORDER(a->binary, b->binary)
                                  : HDX_ORDER(a->address, b->address);
}

static hdx_status symbolize_list(hdx_resolver *self, findings *found, const wanted_place *list,
                                 size_t count, hdx_error *err)
{
    uint64_t *addresses = hdx_new_array(self->env, uint64_t, count);
    uint32_t *chains = hdx_new_array(self->env, uint32_t, count);
    hdx_status status = addresses && chains ? HDX_OK : hdx_fail_memory(err);
    for (size_t first = 0, end = 0; first < count && status == HDX_OK; first = end) {
        for (; end < count && list[end].binary == list[first].binary; end++)
            addresses[end] = list[end].address;
        const question asked = {&self->binaries->list.items[list[first].binary], addresses + first,
                                chains + first, end - first};
        hdx_progress(self->env, "symbolizing", first, count);
        status = symbolize_binary(self, found, &asked, err);
    }
    for (size_t i = 0; i < count && status == HDX_OK; i++)
        if (!found->failures[list[i].binary])
            found->chains[list[i].id] = chains[i];
    hdx_free(self->env, addresses);
    hdx_free(self->env, chains);
    return status;
}

static hdx_status symbolize_wanted(hdx_resolver *self, findings *found, hdx_error *err)
{
    const uint32_t place_count = hdx_set_count(&self->places.places);
    wanted_place *list = hdx_new_array(self->env, wanted_place, place_count);
    if (!list)
        return hdx_fail_memory(err);
    size_t count = 0;
    for (uint32_t id = 0; id < place_count; id++) {
        const uint64_t binary = binary_of(self, id);
        found->chains[id] = HDX_CHAIN_UNKNOWN;
        if (found->is_wanted[id] && binary != HDX_NO_BINARY && !found->failures[binary])
            list[count++] = (wanted_place){binary, place_of(self, id)->address, id};
    }
    hdx_sort_array(list, count, sizeof *list, compare_wanted);
    const hdx_status status = symbolize_list(self, found, list, count, err);
    hdx_free(self->env, list);
    return status;
}

static hdx_status find_wanted(hdx_resolver *self, findings *found, hdx_error *err)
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
static hdx_status judge(const hdx_resolver *self, const findings *found, const char *name,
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
                        "pass each library that allocates with --binary");
    return HDX_ERR_SYMBOLS;
}

static hdx_status weed_out(hdx_resolver *self, findings *found, hdx_reject_fn reject, void *context,
                           hdx_error *err)
{
    for (size_t i = 0; i < self->inputs.count; i++) {
        raw_input *input = &self->inputs.items[i];
        hdx_error why;
        HDX_TRY(load_ids(self, input, err));
        if (judge(self, found, input->name, &why) == HDX_OK)
            continue;
        HDX_TRY(reject(context, &why, err));
        drop_input(self, input);
        found->is_tainted = true;
    }
    return HDX_OK;
}

static hdx_status hand_on(hdx_resolver *self, const findings *found, const hdx_u32_vec *chain_ids,
                          hdx_error *err)
{
    uint64_t *runs = &hdx_collector_catalog(found->collector)->traits.tallies[HDX_TALLY_RUNS];
    for (size_t i = 0; i < self->inputs.count; i++) {
        raw_input *input = &self->inputs.items[i];
        HDX_TRY(load_ids(self, input, err));
        for (size_t k = 0; k < self->ids.count; k++) {
            const uint32_t chain = found->chains[self->ids.items[k]];
            self->ids.items[k] = chain < chain_ids->count ? chain_ids->items[chain] : HDX_NO_ID;
        }
        HDX_TRY(hdx_collector_commit_stacks(found->collector, &input->contexts, &self->ids, err));
        *runs = hdx_saturating_add(*runs, input->runs);
        drop_input(self, input);
    }
    return HDX_OK;
}

static hdx_status tell_of_losses(const hdx_resolver *self, findings *found, hdx_error *err)
{
    for (size_t i = 0; i < self->binaries->list.count; i++)
        if (found->failures[i] && !self->binaries->list.items[i].was_named)
            hdx_warn_of(self->env, found->failures[i]);
    bool *is_dropped = found->is_wanted;
    for (uint32_t id = 0; id < hdx_set_count(&self->places.places); id++)
        is_dropped[id] &= found->chains[id] == HDX_CHAIN_UNKNOWN;
    return hdx_tell_of_dropped(self->env, self->binaries, &self->places, is_dropped, err);
}

static hdx_status resolve(hdx_resolver *self, findings *found, hdx_reject_fn reject, void *context,
                          hdx_error *err)
{
    /* What fails must leave no trace, not even a name: then the rest is symbolized again. */
    do {
        hdx_catalog_free(&found->catalog);
        found->is_tainted = false;
        HDX_TRY(find_wanted(self, found, err));
        HDX_TRY(symbolize_wanted(self, found, err));
        HDX_TRY(weed_out(self, found, reject, context, err));
    } while (found->is_tainted);
    hdx_release_memory();

    hdx_u32_vec chain_ids = {0};
    hdx_status status = hdx_catalog_absorb(hdx_collector_catalog(found->collector), &found->catalog,
                                           1, &chain_ids, err);
    if (status == HDX_OK)
        status = hand_on(self, found, &chain_ids, err);
    hdx_vec_free(self->env, &chain_ids);
    return status == HDX_OK ? tell_of_losses(self, found, err) : status;
}

hdx_status hdx_resolver_finish(hdx_resolver *resolver, hdx_collector *collector,
                               hdx_reject_fn reject, void *context, hdx_error *err)
{
    if (resolver->inputs.count == 0)
        return HDX_OK;
    const hdx_env *env = resolver->env;
    const uint32_t place_count = hdx_set_count(&resolver->places.places);
    const size_t binary_count = resolver->binaries->list.count;
    findings found = {.collector = collector,
                      .is_wanted = hdx_new_array(env, bool, place_count),
                      .chains = hdx_new_array(env, uint32_t, place_count),
                      .failures = hdx_new_array(env, hdx_error *, binary_count),
                      .catalog.env = env};
    const hdx_status status = found.is_wanted && found.chains && found.failures
                                  ? resolve(resolver, &found, reject, context, err)
                                  : hdx_fail_memory(err);
    for (size_t i = 0; found.failures && i < binary_count; i++)
        hdx_free(env, found.failures[i]);
    hdx_free(env, (void *)found.failures);
    hdx_free(env, found.chains);
    hdx_free(env, found.is_wanted);
    hdx_catalog_free(&found.catalog);
    return status;
}
