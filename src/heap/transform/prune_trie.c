#include "heap/transform/prune_trie.h"

#include "spool/sorter.h"

/* A sorted item is a path and then its candidate. */
enum {
    NUMBER_AT = 0,
    GROUP_AT = 8,
    HOTNESS_AT = 16,
    CANDIDATE_SIZE = 17
};

/* A node on the path in hand. Turns count the sorted items from 1. */
typedef struct node {
    uint64_t first_turn;
    hdx_u64_vec waiting; /* candidates that are needed if a second class turns up below it */
} node;

struct hdx_trie {
    const hdx_env *env;
    const hdx_places *places;
    uint8_t *kept;
    hdx_sorter *sorter;
    hdx_feed batch;
    hdx_u64_vec last_turns; /* of each group, or 0 */

    uint64_t turn;
    hdx_hotness hotness; /* of the last item */
    size_t node_count;
    size_t mixed_count; /* of the nodes, from the root on, that have several classes below them */
    node nodes[HDX_MAX_PLACES + 1]; /* by depth; the root is the empty path */
};

hdx_status hdx_trie_new(const hdx_places *places, hdx_spool *spool, uint8_t *kept, hdx_trie **out,
                        hdx_error *err)
{
    hdx_sorter *sorter;
    HDX_TRY(hdx_sorter_new(places->env, spool, &sorter, err));
    hdx_trie *trie = hdx_new(places->env, hdx_trie);
    if (!trie) {
        hdx_sorter_free(sorter);
        return hdx_fail_memory(err);
    }
    trie->env = places->env;
    trie->places = places;
    trie->kept = kept;
    trie->sorter = sorter;
    trie->batch = hdx_feed_open(sorter);
    *out = trie;
    return HDX_OK;
}

void hdx_trie_free(hdx_trie *trie)
{
    if (!trie)
        return;
    (void)hdx_feed_close(&trie->batch, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(trie->sorter);
    hdx_vec_free(trie->env, &trie->last_turns);
    for (size_t depth = 0; depth < HDX_COUNT_OF(trie->nodes); depth++)
        hdx_vec_free(trie->env, &trie->nodes[depth].waiting);
    hdx_free(trie->env, trie);
}

hdx_status hdx_trie_add(hdx_trie *trie, const hdx_stack *stack, hdx_candidate candidate,
                        hdx_error *err)
{
    if (candidate.group == trie->last_turns.count)
        HDX_TRY(hdx_vec_push(trie->env, &trie->last_turns, 0, err));

    /* What happens past the depth of the paths is unknown, so a deeper stack stays. */
    if (!hdx_places_put_path(trie->places, stack, &trie->batch.items))
        hdx_keep(trie->kept, candidate.number);

    uint8_t bytes[CANDIDATE_SIZE];
    hdx_store_key64(bytes + NUMBER_AT, candidate.number);
    hdx_store_key64(bytes + GROUP_AT, candidate.group);
    bytes[HOTNESS_AT] = (uint8_t)candidate.hotness;
    hdx_put_bytes(&trie->batch.items, bytes, sizeof bytes);
    return hdx_feed_end_item(&trie->batch, err);
}

static hdx_candidate load_candidate(const uint8_t *bytes)
{
    return (hdx_candidate){hdx_load_key64(bytes + NUMBER_AT), hdx_load_key64(bytes + GROUP_AT),
                           (hdx_hotness)bytes[HOTNESS_AT]};
}

/* Nobody needs the candidates that wait at a node which is left with one class. */
static void leave_nodes(hdx_trie *trie, size_t count)
{
    while (trie->node_count > count)
        trie->nodes[--trie->node_count].waiting.count = 0;
    trie->mixed_count = HDX_MIN(trie->mixed_count, trie->node_count);
}

static void mix_nodes(hdx_trie *trie)
{
    for (; trie->mixed_count < trie->node_count; trie->mixed_count++) {
        const hdx_u64_vec *waiting = &trie->nodes[trie->mixed_count].waiting;
        for (size_t i = 0; i < waiting->count; i++)
            hdx_keep(trie->kept, waiting->items[i]);
    }
}

static void enter_nodes(hdx_trie *trie, size_t count)
{
    while (trie->node_count < count)
        trie->nodes[trie->node_count++].first_turn = trie->turn;
}

/* A candidate counts if the classes are mixed where it parts from the last one of its group. */
static hdx_status judge(hdx_trie *trie, hdx_candidate candidate, hdx_error *err)
{
    uint64_t *last_turn = &trie->last_turns.items[candidate.group];
    size_t common = trie->node_count;
    while (common > trie->mixed_count && trie->nodes[common - 1].first_turn > *last_turn)
        common--;
    *last_turn = trie->turn;
    if (common > trie->mixed_count)
        return hdx_vec_push(trie->env, &trie->nodes[common - 1].waiting, candidate.number, err);
    hdx_keep(trie->kept, candidate.number);
    return HDX_OK;
}

static hdx_status visit(hdx_trie *trie, hdx_sorted_item item, hdx_error *err)
{
    const size_t path_size = item.bytes.size - CANDIDATE_SIZE;
    const hdx_candidate candidate = load_candidate(item.bytes.data + path_size);
    trie->turn++;
    leave_nodes(trie, 1 + item.shared / trie->places->width);
    if (candidate.hotness != trie->hotness)
        mix_nodes(trie);
    trie->hotness = candidate.hotness;
    enter_nodes(trie, path_size / trie->places->width); /* the zero place counts for the root */
    return judge(trie, candidate, err);
}

hdx_status hdx_trie_choose(hdx_trie *trie, hdx_error *err)
{
    hdx_status status = hdx_feed_close(&trie->batch, HDX_OK, err);
    trie->batch = (hdx_feed){0};
    hdx_sorted_item item;
    while (status == HDX_OK && (status = hdx_sorter_next(trie->sorter, &item, err)) == HDX_OK)
        status = visit(trie, item, err);
    return hdx_ended(status);
}
