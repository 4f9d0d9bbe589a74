/* A copy is sorted as its content and then its owner, so the copies of a context come together.
   The content is varints (the site, the number of callers, each caller, the size of the counters)
   and the packed counters; no content is a prefix of another. */
#include "heap/collect/copies.h"

enum {
    OWNER_SIZE = 8
};

typedef struct hdx_share {
    uint64_t function;
    uint64_t count;
} share;

void hdx_copies_free(hdx_copies *copies)
{
    const hdx_env *env = copies->catalog->env;
    (void)hdx_feed_close(&copies->feed, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(copies->sorter);
    hdx_vec_free(env, &copies->held);
    hdx_vec_free(env, &copies->needed);
    hdx_vec_free(env, &copies->functions);
    *copies = hdx_copies_open(copies->catalog, copies->spool, copies->take, copies->taker);
}

static hdx_status set_aside(hdx_copies *copies, uint64_t owner, const hdx_context *context,
                            hdx_error *err)
{
    if (!copies->sorter) {
        HDX_TRY(hdx_sorter_new(copies->catalog->env, copies->spool, &copies->sorter, err));
        copies->feed = hdx_feed_open(copies->sorter);
    }
    const hdx_stack *stack = &context->stack;
    const hdx_bytes counters = context->counters;
    const size_t varints = (size_t)stack->caller_count + 3;
    uint8_t *out = hdx_buffer_reserve(&copies->feed.items,
                                      varints * HDX_MAX_VARINT_SIZE + counters.size + OWNER_SIZE);
    if (!out)
        return hdx_fail_memory(err);
    out = hdx_store_varint(hdx_store_varint(out, stack->site), stack->caller_count);
    for (uint32_t i = 0; i < stack->caller_count; i++)
        out = hdx_store_varint(out, stack->callers[i]);
    out = hdx_copy_to(hdx_store_varint(out, counters.size), counters.data, counters.size);
    hdx_store_key64(out, owner);
    hdx_buffer_end_at(&copies->feed.items, out + OWNER_SIZE);
    return hdx_feed_end_item(&copies->feed, err);
}

static hdx_context decode(const uint8_t *at, uint32_t callers[HDX_MAX_CHAINS])
{
    hdx_context context = {.stack.callers = callers};
    context.stack.site = (uint32_t)hdx_load_varint(&at);
    context.stack.caller_count = (uint32_t)hdx_load_varint(&at);
    for (uint32_t i = 0; i < context.stack.caller_count; i++)
        callers[i] = (uint32_t)hdx_load_varint(&at);
    context.counters.size = (size_t)hdx_load_varint(&at);
    context.counters.data = at;
    return context;
}

/* Counts a function that is not less than any before it. */
static hdx_status count_in(const hdx_env *env, hdx_shares *list, uint64_t function, hdx_error *err)
{
    if (list->count == 0 || list->items[list->count - 1].function != function)
        HDX_TRY(hdx_vec_push(env, list, ((share){function, 0}), err));
    list->items[list->count - 1].count++;
    return HDX_OK;
}

static hdx_status find_needs(hdx_copies *self, uint32_t site, hdx_error *err)
{
    self->needed.count = 0;
    HDX_TRY(hdx_catalog_functions_of(self->catalog, site, &self->functions, err));
    for (size_t i = 0; i < self->functions.count; i++)
        HDX_TRY(count_in(self->catalog->env, &self->needed, self->functions.items[i], err));
    self->site = site;
    return HDX_OK;
}

/* Takes as many complete sets out of `held` as it has, and tells how many. */
static uint64_t take_sets(hdx_shares *held, const hdx_shares *needed)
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

static hdx_status take_explicit(hdx_copies *self, uint64_t owner, const hdx_context *context,
                                hdx_error *err)
{
    hdx_context owned = *context;
    owned.is_explicit = true;
    owned.owner = owner;
    return self->take(self->taker, &owned, err);
}

/* Hands on the complete sets among the copies at hand. */
static hdx_status match(hdx_copies *self, const hdx_context *context,
                        hdx_status (*take_rest)(hdx_copies *, uint64_t, const hdx_context *,
                                                hdx_error *),
                        hdx_error *err)
{
    if (context->stack.site != self->site)
        HDX_TRY(find_needs(self, context->stack.site, err));
    for (uint64_t sets = take_sets(&self->held, &self->needed); sets > 0; sets--)
        HDX_TRY(self->take(self->taker, context, err));
    for (size_t i = 0; i < self->held.count; i++)
        for (uint64_t left = self->held.items[i].count; left > 0; left--)
            HDX_TRY(take_rest(self, self->held.items[i].function, context, err));
    self->held.count = 0;
    return HDX_OK;
}

hdx_status hdx_copies_add(hdx_copies *copies, const uint64_t *owners, size_t count,
                          const hdx_context *context, hdx_error *err)
{
    if (count == 1 && hdx_catalog_chain(copies->catalog, context->stack.site).length > 1)
        return set_aside(copies, owners[0], context, err);
    copies->held.count = 0;
    for (size_t i = 0; i < count; i++)
        HDX_TRY(count_in(copies->catalog->env, &copies->held, owners[i], err));
    return match(copies, context, set_aside, err);
}

static hdx_status flush_held(hdx_copies *self, const hdx_buffer *content, hdx_error *err)
{
    if (self->held.count == 0)
        return HDX_OK;
    uint32_t callers[HDX_MAX_CHAINS];
    const hdx_context context = decode(content->data, callers);
    return match(self, &context, take_explicit, err);
}

static hdx_status flush_all(hdx_copies *self, hdx_buffer *content, hdx_error *err)
{
    HDX_TRY(hdx_feed_close(&self->feed, HDX_OK, err));
    hdx_sorted_item copy;
    hdx_status status;
    while ((status = hdx_sorter_next(self->sorter, &copy, err)) == HDX_OK) {
        const size_t size = copy.bytes.size - OWNER_SIZE;
        if (copy.shared < size) {
            HDX_TRY(flush_held(self, content, err));
            content->size = 0;
            hdx_put_bytes(content, copy.bytes.data, size);
            HDX_TRY(hdx_buffer_check(content, err));
        }
        const uint64_t owner = hdx_load_key64(copy.bytes.data + size);
        HDX_TRY(count_in(self->catalog->env, &self->held, owner, err));
    }
    return status == HDX_END ? flush_held(self, content, err) : status;
}

hdx_status hdx_copies_flush(hdx_copies *copies, hdx_error *err)
{
    hdx_buffer content = {.env = copies->catalog->env};
    const hdx_status status = copies->sorter ? flush_all(copies, &content, err) : HDX_OK;
    hdx_buffer_free(&content);
    hdx_copies_free(copies);
    return status;
}
