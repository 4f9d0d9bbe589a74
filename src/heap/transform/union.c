/* A tree of losers picks the least stack. Each player knows how far its stack agrees with a smaller
   one, the stack that beat it. Of two that know this of the same stack, the one that agrees further
   is the smaller, so most matches look at no stack. The counters of all contexts with the least
   stack are then sorted, since they are the end of the canonical order. */
#include "heap/transform/union.h"

#include "spool/sorter.h"

enum {
    ENDED,
    OTHER_GROUP,
    SAME_GROUP, /* plus the number of callers that agree */
    SAME_STACK = SAME_GROUP + HDX_MAX_CHAINS
};

typedef struct member {
    hdx_source *source;
    const hdx_context *context;
} member;

typedef struct player {
    size_t agreement;
    member *member;
} player;

typedef struct union_source {
    hdx_source base;
    const hdx_env *env;
    hdx_spool *spool;
    size_t count;
    member *members;
    player *tree; /* [0] is the winner; member i is the leaf count + i; node n hangs from n / 2 */

    /* The stack at hand. Its counters are in the feed or, if they are very many, in the sorter. */
    hdx_context context;
    uint32_t callers[HDX_MAX_CHAINS];
    hdx_sorter *sorter;
    hdx_feed feed;
    size_t given, total;
} union_source;

static hdx_status advance(player *next, hdx_error *err)
{
    member *from = next->member;
    const hdx_status status = hdx_source_next(from->source, &from->context, err);
    next->agreement = status != HDX_OK                          ? ENDED
                      : from->context->change == HDX_SAME_STACK ? SAME_STACK
                      : from->context->change == HDX_NEW_GROUP ? OTHER_GROUP
                                                               : SAME_GROUP + from->context->shared;
    return hdx_ended(status);
}

/* Gives the order of two contexts, and raises `*agreement` to how far they do agree. */
static int compare(const hdx_context *a, const hdx_context *b, size_t *agreement)
{
    const int order = *agreement == OTHER_GROUP ? hdx_compare_groups(a, b) : 0;
    if (order)
        return order;
    const hdx_stack *first = &a->stack, *second = &b->stack;
    const size_t common = HDX_MIN(first->caller_count, second->caller_count);
    size_t at = HDX_MAX(*agreement, (size_t)SAME_GROUP) - SAME_GROUP;
    while (at < common && first->callers[at] == second->callers[at])
        at++;
    const bool is_same = at == common && first->caller_count == second->caller_count;
    *agreement = is_same ? SAME_STACK : SAME_GROUP + at;
    return at < common ? HDX_ORDER(first->callers[at], second->callers[at])
                       : HDX_ORDER(first->caller_count, second->caller_count);
}

/* Leaves the loser in `seat` and gives the winner. */
static player play(player challenger, player *seat)
{
    const player holder = *seat;
    size_t agreement = HDX_MIN(challenger.agreement, holder.agreement);
    bool holder_wins = holder.agreement > challenger.agreement;
    if (holder.agreement == challenger.agreement && agreement != ENDED && agreement != SAME_STACK)
        holder_wins = compare(holder.member->context, challenger.member->context, &agreement) < 0;
    *seat = (player){agreement, holder_wins ? challenger.member : holder.member};
    return holder_wins ? holder : challenger;
}

/* Plays the first matches below `node`. */
static hdx_status fill(union_source *self, size_t node, player *winner, hdx_error *err)
{
    if (node >= self->count) {
        winner->member = &self->members[node - self->count];
        return advance(winner, err);
    }
    HDX_TRY(fill(self, 2 * node, winner, err));
    HDX_TRY(fill(self, 2 * node + 1, &self->tree[node], err));
    *winner = play(*winner, &self->tree[node]);
    return HDX_OK;
}

static void begin_stack(union_source *self, player winner)
{
    hdx_context *context = &self->context;
    *context = *winner.member->context;
    context->change = winner.agreement == OTHER_GROUP ? HDX_NEW_GROUP : HDX_NEW_STACK;
    context->shared = (uint32_t)(HDX_MAX(winner.agreement, (size_t)SAME_GROUP) - SAME_GROUP);
    for (uint32_t i = context->shared; i < context->stack.caller_count; i++)
        self->callers[i] = context->stack.callers[i];
    context->stack.callers = self->callers;
}

static hdx_status gather_counters(union_source *self, hdx_error *err)
{
    player winner = self->tree[0];
    do {
        const hdx_bytes counters = winner.member->context->counters;
        hdx_put_bytes(&self->feed.items, counters.data, counters.size);
        HDX_TRY(hdx_feed_end_item(&self->feed, err));
        self->total++;
        HDX_TRY(advance(&winner, err));
        if (winner.agreement == SAME_STACK)
            continue;
        const size_t leaf = self->count + (size_t)(winner.member - self->members);
        for (size_t node = leaf / 2; node > 0; node /= 2)
            winner = play(winner, &self->tree[node]);
    } while (winner.agreement == SAME_STACK);
    self->tree[0] = winner;
    return HDX_OK;
}

static hdx_status next_stack(union_source *self, hdx_error *err)
{
    if (self->tree[0].agreement == ENDED)
        return HDX_END;
    if (!self->feed.sorter) {
        hdx_sorter_free(self->sorter);
        HDX_TRY(hdx_sorter_new(self->env, self->spool, &self->sorter, err));
        self->feed = hdx_feed_open(self->sorter);
    }
    hdx_feed_clear(&self->feed);
    self->given = self->total = 0;
    begin_stack(self, self->tree[0]);
    HDX_TRY(gather_counters(self, err));
    const hdx_status status = hdx_feed_sort_here(&self->feed, err);
    return status == HDX_NOT_FOUND ? hdx_feed_close(&self->feed, HDX_OK, err) : status;
}

static hdx_status next_context(hdx_source *source, const hdx_context **out, hdx_error *err)
{
    union_source *self = (union_source *)source;
    self->context.change = HDX_SAME_STACK;
    self->context.shared = self->context.stack.caller_count;
    if (self->given == self->total)
        HDX_TRY(next_stack(self, err));
    hdx_sorted_item counters;
    if (self->feed.sorter)
        counters.bytes = hdx_feed_item(&self->feed, self->given);
    else
        HDX_TRY(hdx_sorter_next(self->sorter, &counters, err));
    self->given++;
    self->context.counters = counters.bytes;
    *out = &self->context;
    return HDX_OK;
}

static void close_source(hdx_source *source)
{
    union_source *self = (union_source *)source;
    (void)hdx_feed_close(&self->feed, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(self->sorter);
    for (size_t i = self->count; i-- > 0;)
        hdx_source_close(self->members[i].source);
    hdx_free(self->env, self->members);
    hdx_free(self->env, self->tree);
    hdx_free(self->env, self);
}

hdx_status hdx_union(const hdx_env *env, hdx_spool *spool, hdx_source *const *inputs, size_t count,
                     hdx_source **out, hdx_error *err)
{
    *out = NULL;
    member *members = hdx_new_array(env, member, count);
    union_source *self = members ? hdx_new(env, union_source) : NULL;
    if (!self) {
        hdx_free(env, members);
        for (size_t i = count; i-- > 0;)
            hdx_source_close(inputs[i]);
        return hdx_fail_memory(err);
    }
    for (size_t i = 0; i < count; i++)
        members[i].source = inputs[i];
    self->base = (hdx_source){inputs[0]->catalog, next_context, close_source};
    self->env = env;
    self->spool = spool;
    self->count = count;
    self->members = members;
    self->tree = hdx_new_array(env, player, count);
    const hdx_status status = self->tree ? fill(self, 1, self->tree, err) : hdx_fail_memory(err);
    if (status == HDX_OK)
        *out = &self->base;
    else
        close_source(&self->base);
    return status;
}
