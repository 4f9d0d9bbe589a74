#include "heap/symbolize/places.h"

#include "base/sort.h"

enum {
    ADDRESS_BITS = 28, /* of a sort key; the comparator tells larger numbers apart */
    MODULE_BITS = 64 - ADDRESS_BITS
};

typedef struct resolving {
    const hdx_address *places;
    uint32_t count; /* of those that are wanted */
    uint32_t *ids;
    uint64_t *addresses;
    uint32_t *found;
} resolving;

static uint64_t key_of(const void *places, uint32_t id)
{
    const hdx_address *place = (const hdx_address *)places + id;
    if (place->module >> MODULE_BITS)
        return UINT64_MAX;
    return place->module << ADDRESS_BITS | HDX_MIN(place->address, (1u << ADDRESS_BITS) - 1);
}

static int compare_places(const void *places, uint32_t first, uint32_t second)
{
    const hdx_address *a = (const hdx_address *)places + first,
                      *b = (const hdx_address *)places + second;
    return a->module != b->module ? HDX_ORDER(a->module, b->module)
                                  : HDX_ORDER(a->address, b->address);
}

static hdx_status list_wanted(const hdx_env *env, resolving *self, uint32_t total,
                              const bool *is_wanted, hdx_error *err)
{
    const hdx_sort_rules rules = {self->places, key_of, compare_places};
    HDX_TRY(hdx_sort_ids(env, rules, self->ids, total, err));
    for (uint32_t i = 0; i < total; i++) {
        const uint32_t id = self->ids[i];
        if (is_wanted && !is_wanted[id])
            continue;
        self->addresses[self->count] = self->places[id].address;
        self->found[self->count] = HDX_CHAIN_UNKNOWN;
        self->ids[self->count++] = id;
    }
    return HDX_OK;
}

static hdx_status ask_each_module(const hdx_env *env, const resolving *self, hdx_answer_fn answer,
                                  void *context, hdx_error *err)
{
    for (uint32_t first = 0, end = 0; first < self->count; first = end) {
        const uint64_t module = self->places[self->ids[first]].module;
        while (end < self->count && self->places[self->ids[end]].module == module)
            end++;
        hdx_progress(env, "symbolizing", first, self->count);
        const hdx_question question = {module, self->addresses + first, self->ids + first,
                                       end - first, self->found + first};
        HDX_TRY(answer(context, &question, err));
    }
    return HDX_OK;
}

hdx_status hdx_resolve_places(const hdx_env *env, const hdx_set *places, const bool *is_wanted,
                              hdx_answer_fn answer, void *context, uint32_t *chains, hdx_error *err)
{
    const uint32_t total = hdx_set_count(places);
    resolving self = {.places = hdx_set_array(places, hdx_address),
                      .ids = hdx_new_array(env, uint32_t, total),
                      .addresses = hdx_new_array(env, uint64_t, total),
                      .found = hdx_new_array(env, uint32_t, total)};
    hdx_status status = self.ids && self.addresses && self.found
                            ? list_wanted(env, &self, total, is_wanted, err)
                            : hdx_fail_memory(err);
    if (status == HDX_OK)
        status = ask_each_module(env, &self, answer, context, err);
    for (uint32_t id = 0; id < total; id++)
        chains[id] = HDX_CHAIN_UNKNOWN;
    for (uint32_t i = 0; i < self.count; i++)
        chains[self.ids[i]] = self.found[i];
    hdx_free(env, self.ids);
    hdx_free(env, self.addresses);
    hdx_free(env, self.found);
    return status;
}
