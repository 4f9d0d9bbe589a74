/* The merge is a tree of losers with offset-value codes. A code tells where an item first differs
   from a smaller one, the item that beat it, and by which byte. Two items with codes against the
   same item compare as their codes do, unless those are equal: so most matches read no bytes. */
#include "spool/runs.h"

#include "spool/order.h"

typedef struct run {
    hdx_tape_reader tape;
    const uint8_t *at, *end; /* the rest of the block */
    hdx_buffer item;
} run;

/* The greater code wins. */
typedef struct player {
    uint64_t code;
    run *run;
} player;

enum {
    ENDED = 0,
    VALUE_BITS = 9
};

struct hdx_run_merge {
    const hdx_env *env;
    size_t count;
    run *runs;
    player *tree; /* [0] is the winner; run i is the leaf count + i; node n hangs from n / 2 */
    bool has_begun;
};

static uint64_t code_of(const hdx_buffer *item, size_t shared)
{
    const unsigned value = shared == item->size ? 257 : 256U - item->data[shared];
    return (uint64_t)shared << VALUE_BITS | value;
}

static inline hdx_status advance(run *from, uint64_t *code, hdx_error *err)
{
    if (from->at == from->end) {
        hdx_bytes block;
        const hdx_status status = hdx_tape_next(&from->tape, &block, err);
        *code = ENDED;
        if (status != HDX_OK)
            return hdx_ended(status);
        from->at = block.data;
        from->end = block.data + block.size;
    }
    const size_t shared = hdx_load_varint(&from->at), rest = hdx_load_varint(&from->at);
    from->item.size = shared;
    uint8_t *room = hdx_buffer_reserve(&from->item, rest + HDX_SORT_SLACK);
    if (!room)
        return hdx_fail_memory(err);
    memcpy(room, from->at, rest);
    from->item.size += rest;
    from->at += rest;
    /* With many runs the processor cannot see this access coming. */
    __builtin_prefetch(from->at + HDX_MIN(128, from->end - from->at));
    *code = code_of(&from->item, shared);
    return HDX_OK;
}

/* For equal codes: leaves the smaller item in `winner`, and codes the other against it. */
static void break_tie(player *winner, player *loser)
{
    const hdx_bytes a = hdx_buffer_bytes(&winner->run->item);
    const hdx_bytes b = hdx_buffer_bytes(&loser->run->item);
    const size_t common = hdx_common_prefix(a, b, winner->code >> VALUE_BITS);
    const bool swaps = hdx_precedes(b, a, common);
    run *const first = winner->run, *const second = loser->run;
    winner->run = swaps ? second : first;
    loser->run = swaps ? first : second;
    loser->code = code_of(&loser->run->item, common);
}

/* Leaves the loser in `seat` and gives the winner. */
static inline player play(player challenger, player *seat)
{
    if (challenger.code == seat->code && challenger.code != ENDED) {
        break_tie(&challenger, seat);
        return challenger;
    }
    const player both[2] = {challenger, *seat};
    const bool holder_wins = seat->code > challenger.code;
    *seat = both[!holder_wins];
    return both[holder_wins];
}

/* Plays the first matches below `node`. */
static hdx_status fill(hdx_run_merge *merge, size_t node, player *winner, hdx_error *err)
{
    if (node >= merge->count) {
        winner->run = &merge->runs[node - merge->count];
        return advance(winner->run, &winner->code, err);
    }
    HDX_TRY(fill(merge, 2 * node, winner, err));
    HDX_TRY(fill(merge, 2 * node + 1, &merge->tree[node], err));
    *winner = play(*winner, &merge->tree[node]);
    return HDX_OK;
}

hdx_status hdx_run_merge_new(const hdx_env *env, hdx_spool *spool, hdx_tape *runs, size_t count,
                             hdx_run_merge **out, hdx_error *err)
{
    hdx_run_merge *merge = *out = hdx_new(env, hdx_run_merge);
    if (!merge)
        return hdx_fail_memory(err);
    merge->env = env;
    merge->runs = hdx_new_array(env, run, count);
    merge->tree = hdx_new_array(env, player, count + 1);
    if (!merge->runs || !merge->tree)
        return hdx_fail_memory(err);
    merge->count = count;
    for (size_t i = 0; i < count; i++)
        merge->runs[i] = (run){.tape = hdx_tape_consume(spool, &runs[i]), .item.env = env};
    return count ? fill(merge, 1, &merge->tree[0], err) : HDX_OK;
}

void hdx_run_merge_free(hdx_run_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->count; i++) {
        hdx_tape_reader_close(&merge->runs[i].tape);
        hdx_buffer_free(&merge->runs[i].item);
    }
    hdx_free(merge->env, merge->runs);
    hdx_free(merge->env, merge->tree);
    hdx_free(merge->env, merge);
}

hdx_status hdx_run_merge_next(hdx_run_merge *merge, hdx_sorted_item *item, hdx_error *err)
{
    player winner = merge->tree[0];
    if (merge->has_begun && winner.code != ENDED) {
        HDX_TRY(advance(winner.run, &winner.code, err));
        const size_t leaf = merge->count + (size_t)(winner.run - merge->runs);
        for (size_t node = leaf / 2; node > 0; node /= 2)
            winner = play(winner, &merge->tree[node]);
        merge->tree[0] = winner;
    }
    merge->has_begun = true;
    if (winner.code == ENDED)
        return HDX_END;
    *item = (hdx_sorted_item){hdx_buffer_bytes(&winner.run->item), winner.code >> VALUE_BITS};
    return HDX_OK;
}
