/* The merge is a tree of losers with offset-value codes. A code tells where an item first differs
   from a smaller one, the item that beat it, and by which byte. Two items with codes against the
   same item compare as their codes do, unless those are equal: so most matches read no bytes. */
#include "spool/sequences.h"

#include "spool/order.h"

typedef struct sequence {
    hdx_tape_reader tape;
    const uint8_t *at, *end; /* the rest of the block */
    hdx_buffer item;
} sequence;

/* A code, and below it the number of a sequence. The greater one wins. */
typedef uint64_t player;

enum {
    ENDED = 0,
    VALUE_BITS = 9,
    SEQUENCE_BITS = 64 - 32 - VALUE_BITS,
    SEQUENCE_MASK = (1 << SEQUENCE_BITS) - 1
};

_Static_assert(HDX_MAX_SEQUENCES < 1 << SEQUENCE_BITS, "a sequence's number fits");

struct hdx_sequence_merge {
    const hdx_env *env;
    size_t count;
    sequence *sequences;
    player *tree; /* [0] is the winner; sequence i is the leaf count + i; node n hangs from n / 2 */
    bool has_begun;
};

static player player_of(const hdx_sequence_merge *merge, size_t number, size_t shared)
{
    const hdx_buffer *item = &merge->sequences[number].item;
    const unsigned value = shared == item->size ? 257 : 256U - item->data[shared];
    return ((uint64_t)shared << VALUE_BITS | value) << SEQUENCE_BITS | number;
}

static size_t shared_of(player one)
{
    return (size_t)(one >> (SEQUENCE_BITS + VALUE_BITS));
}

static hdx_bytes item_of(const hdx_sequence_merge *merge, player one)
{
    return hdx_buffer_bytes(&merge->sequences[one & SEQUENCE_MASK].item);
}

static inline hdx_status advance(hdx_sequence_merge *merge, size_t number, player *next,
                                 hdx_error *err)
{
    sequence *from = &merge->sequences[number];
    if (from->at == from->end) {
        hdx_bytes block;
        const hdx_status status = hdx_tape_next(&from->tape, &block, err);
        *next = ENDED;
        if (status != HDX_OK)
            return hdx_ended(status);
        from->at = block.data;
        from->end = block.data + block.size;
    }
    const size_t shared = (size_t)hdx_load_varint(&from->at),
                 rest = (size_t)hdx_load_varint(&from->at);
    from->item.size = shared;
    uint8_t *room = hdx_buffer_reserve(&from->item, rest + HDX_SORT_SLACK);
    if (!room)
        return hdx_fail_memory(err);
    (void)hdx_copy_short(room, (hdx_bytes){from->at, rest});
    from->item.size += rest;
    from->at += rest;
    /* With many sequences the processor cannot see this access coming. */
    __builtin_prefetch(from->at + HDX_MIN(128, from->end - from->at));
    *next = player_of(merge, number, shared);
    return HDX_OK;
}

/* For equal codes: gives the smaller item, and codes the other against it. */
static player break_tie(const hdx_sequence_merge *merge, player challenger, player *seat)
{
    const hdx_bytes a = item_of(merge, challenger), b = item_of(merge, *seat);
    const size_t common = hdx_common_prefix(a, b, shared_of(challenger));
    const player both = challenger ^ *seat;
    const player winner = challenger ^ (both & -(player)hdx_precedes(b, a, common));
    *seat = player_of(merge, (winner ^ both) & SEQUENCE_MASK, common);
    return winner;
}

/* Leaves the loser in `seat` and gives the winner. */
static inline player play(const hdx_sequence_merge *merge, player challenger, player *seat)
{
    const player holder = *seat;
    if ((challenger ^ holder) <= SEQUENCE_MASK && challenger != ENDED)
        return break_tie(merge, challenger, seat);
    const player winner = HDX_MAX(challenger, holder);
    *seat = challenger ^ holder ^ winner;
    return winner;
}

/* Plays the first matches below `node`. */
static hdx_status fill(hdx_sequence_merge *merge, size_t node, player *winner, hdx_error *err)
{
    if (node >= merge->count)
        return advance(merge, node - merge->count, winner, err);
    HDX_TRY(fill(merge, 2 * node, winner, err));
    HDX_TRY(fill(merge, 2 * node + 1, &merge->tree[node], err));
    *winner = play(merge, *winner, &merge->tree[node]);
    return HDX_OK;
}

hdx_status hdx_sequence_merge_new(const hdx_env *env, hdx_spool *spool, hdx_tape *sequences,
                                  size_t count, hdx_sequence_merge **out, hdx_error *err)
{
    hdx_sequence_merge *merge = *out = hdx_new(env, hdx_sequence_merge);
    if (!merge)
        return hdx_fail_memory(err);
    merge->env = env;
    merge->sequences = hdx_new_array(env, sequence, count);
    merge->tree = hdx_new_array(env, player, count + 1);
    if (!merge->sequences || !merge->tree)
        return hdx_fail_memory(err);
    merge->count = count;
    for (size_t i = 0; i < count; i++)
        merge->sequences[i] =
            (sequence){.tape = hdx_tape_consume(spool, &sequences[i]), .item.env = env};
    return count ? fill(merge, 1, &merge->tree[0], err) : HDX_OK;
}

void hdx_sequence_merge_free(hdx_sequence_merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->count; i++) {
        hdx_tape_reader_close(&merge->sequences[i].tape);
        hdx_buffer_free(&merge->sequences[i].item);
    }
    hdx_free(merge->env, merge->sequences);
    hdx_free(merge->env, merge->tree);
    hdx_free(merge->env, merge);
}

hdx_status hdx_sequence_merge_next(hdx_sequence_merge *merge, hdx_sorted_item *item, hdx_error *err)
{
    player winner = merge->tree[0];
    if (merge->has_begun && winner != ENDED) {
        const size_t number = winner & SEQUENCE_MASK;
        HDX_TRY(advance(merge, number, &winner, err));
        for (size_t node = (merge->count + number) / 2; node > 0; node /= 2)
            winner = play(merge, winner, &merge->tree[node]);
        merge->tree[0] = winner;
    }
    merge->has_begun = true;
    if (winner == ENDED)
        return HDX_END;
    *item = (hdx_sorted_item){item_of(merge, winner), shared_of(winner)};
    return HDX_OK;
}
