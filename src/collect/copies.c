/* A copy is sorted as its content and then its owner, so the copies of a context come together.
   The content is varints (the site, the number of callers, each caller, the size of the counters)
   and the packed counters; no content is a prefix of another. */
#include "collect/copies.h"

enum {
    OWNER_SIZE = 8
};

/* How often each function occurs, by ascending GUID. */
typedef struct share {
    uint64_t function;
    uint64_t count;
} share;
typedef HDX_VEC(share) shares;

typedef struct settling {
    const hdx_catalog *catalog;
    hdx_take_fn take;
    void *taker;
    hdx_buffer content; /* of the copies at hand */
    shares held;        /* by their owners */
    uint32_t site;
    shares needed; /* for one set of copies of `site` */
} settling;

void hdx_copies_free(hdx_copies *copies)
{
    (void)hdx_batch_close(&copies->batch, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(copies->sorter);
    copies->sorter = NULL;
}

hdx_status hdx_copies_add(hdx_copies *copies, uint64_t owner, const hdx_stack *stack,
                          hdx_bytes counters, hdx_error *err)
{
    if (!copies->sorter) {
        HDX_TRY(hdx_sorter_new(copies->env, copies->spool, &copies->sorter, err));
        copies->batch = hdx_batch_open(copies->sorter);
    }
    const size_t varints = (size_t)stack->caller_count + 3;
    uint8_t *out = hdx_buffer_reserve(&copies->batch.items,
                                      varints * HDX_MAX_VARINT_SIZE + counters.size + OWNER_SIZE);
    if (!out)
        return hdx_fail_memory(err);
    out = hdx_store_varint(hdx_store_varint(out, stack->site), stack->caller_count);
    for (uint32_t i = 0; i < stack->caller_count; i++)
        out = hdx_store_varint(out, stack->callers[i]);
    out = mempcpy(hdx_store_varint(out, counters.size), counters.data, counters.size);
    hdx_store_key64(out, owner);
    hdx_buffer_end_at(&copies->batch.items, out + OWNER_SIZE);
    return hdx_batch_end_item(&copies->batch, err);
}

static hdx_context decode(const uint8_t *at, uint32_t callers[HDX_MAX_CHAINS])
{
    hdx_context context = {.stack.callers = callers};
    context.stack.site = (uint32_t)hdx_load_varint(&at);
    context.stack.caller_count = (uint32_t)hdx_load_varint(&at);
    for (uint32_t i = 0; i < context.stack.caller_count; i++)
        callers[i] = (uint32_t)hdx_load_varint(&at);
    context.counters.size = hdx_load_varint(&at);
    context.counters.data = at;
    return context;
}

/* Counts a function that is not less than any before it. */
static hdx_status count_in(const hdx_env *env, shares *list, uint64_t function, hdx_error *err)
{
    if (list->count == 0 || list->items[list->count - 1].function != function)
        HDX_TRY(hdx_vec_push(env, list, ((share){function, 0}), err));
    list->items[list->count - 1].count++;
    return HDX_OK;
}

static hdx_status find_needs(settling *self, uint32_t site, hdx_error *err)
{
    const hdx_env *env = self->catalog->env;
    hdx_u64_vec functions = {0};
    self->site = site;
    self->needed.count = 0;
    hdx_status status = hdx_catalog_functions_of(self->catalog, site, &functions, err);
    for (size_t i = 0; i < functions.count && status == HDX_OK; i++)
        status = count_in(env, &self->needed, functions.items[i], err);
    hdx_vec_free(env, &functions);
    return status;
}

/* Takes as many complete sets out of `held` as it has, and tells how many. */
static uint64_t take_sets(shares *held, const shares *needed)
{
    uint64_t sets = UINT64_MAX;
    size_t found = 0;
    for (size_t i = 0; i < held->count && found < needed->count; i++) {
        if (held->items[i].function == needed->items[found].function) {
            const uint64_t enough_for = held->items[i].count / needed->items[found++].count;
            sets = HDX_MIN(sets, enough_for);
        }
    }
    if (found == 0 || found < needed->count)
        return 0;
    for (size_t i = 0, next = 0; next < needed->count; i++)
        if (held->items[i].function == needed->items[next].function)
            held->items[i].count -= sets * needed->items[next++].count;
    return sets;
}

static hdx_status hand_on(const settling *self, const hdx_context *context, uint64_t times,
                          hdx_error *err)
{
    for (; times > 0; times--)
        HDX_TRY(self->take(self->taker, context, err));
    return HDX_OK;
}

static hdx_status settle_held(settling *self, hdx_error *err)
{
    if (self->held.count == 0)
        return HDX_OK;
    uint32_t callers[HDX_MAX_CHAINS];
    hdx_context context = decode(self->content.data, callers);
    if (context.stack.site != self->site)
        HDX_TRY(find_needs(self, context.stack.site, err));
    HDX_TRY(hand_on(self, &context, take_sets(&self->held, &self->needed), err));
    context.is_explicit = true;
    for (size_t i = 0; i < self->held.count; i++) {
        context.owner = self->held.items[i].function;
        HDX_TRY(hand_on(self, &context, self->held.items[i].count, err));
    }
    self->held.count = 0;
    return HDX_OK;
}

static hdx_status settle_all(settling *self, hdx_sorter *sorter, hdx_error *err)
{
    hdx_sorted_item copy;
    hdx_status status;
    while ((status = hdx_sorter_next(sorter, &copy, err)) == HDX_OK) {
        const size_t size = copy.bytes.size - OWNER_SIZE;
        if (copy.shared < size) {
            HDX_TRY(settle_held(self, err));
            self->content.size = 0;
            hdx_put_bytes(&self->content, copy.bytes.data, size);
            HDX_TRY(hdx_buffer_check(&self->content, err));
        }
        const uint64_t owner = hdx_load_key64(copy.bytes.data + size);
        HDX_TRY(count_in(self->catalog->env, &self->held, owner, err));
    }
    return status == HDX_END ? settle_held(self, err) : status;
}

hdx_status hdx_copies_settle(hdx_copies *copies, const hdx_catalog *catalog, hdx_take_fn take,
                             void *taker, hdx_error *err)
{
    if (!copies->sorter)
        return HDX_OK;
    settling self = {.catalog = catalog,
                     .take = take,
                     .taker = taker,
                     .content.env = copies->env,
                     .site = HDX_NO_ID};
    hdx_status status = hdx_batch_close(&copies->batch, HDX_OK, err);
    if (status == HDX_OK)
        status = settle_all(&self, copies->sorter, err);
    hdx_buffer_free(&self.content);
    hdx_vec_free(copies->env, &self.held);
    hdx_vec_free(copies->env, &self.needed);
    hdx_copies_free(copies);
    return status;
}
