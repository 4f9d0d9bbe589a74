#include "heap/llvm/write_array.h"

#include "spool/tape_copy.h"

enum {
    LEAST_SLOTS = 1 << 12,
    SLOTS_PER_CHAIN = 3,
    WORDS_PER_SLOT = 16, /* in a full segment */

    /* A node ends when it has so many chains or frames. Nodes of one chain would share a tenth
       more, in three times as long. */
    NODE_CHAINS = 3,
    NODE_FRAMES = 16
};

/* An index is a u32, and LLVM's hash maps reserve the two largest values. */
#define MAX_WORDS (UINT32_MAX - 1)

/* A jump is an i32, and must reach across a segment. */
#define MAX_SLOTS ((UINT32_C(1) << 30) / WORDS_PER_SLOT)

#define UNKNOWN_HEIGHT UINT32_MAX

/* A few callers, below those whose innermost frame is at `parent`. */
typedef struct hdx_llvm_node {
    uint32_t parent;
    uint32_t chains_plus_one[NODE_CHAINS]; /* the first is 0 in a free slot */
    uint32_t height;
} node;

void hdx_llvm_array_free(hdx_llvm_array *array)
{
    const hdx_env *env = array->chunk.env;
    for (size_t i = 0; i < array->chunks.count; i++)
        hdx_tape_free(array->spool, &array->chunks.items[i]);
    hdx_vec_free(env, &array->chunks);
    hdx_buffer_free(&array->chunk);
    hdx_free(env, array->nodes);
    hdx_vec_free(env, &array->segment_ends);
}

/* Turns the words round, as they will be in the file. */
static hdx_status end_chunk(hdx_llvm_array *array, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&array->chunk, err));
    uint32_t *words = (void *)array->chunk.data;
    for (size_t low = 0, high = array->chunk.size / sizeof *words; low + 1 < high; low++) {
        const uint32_t word = words[--high];
        words[high] = words[low];
        words[low] = word;
    }
    HDX_TRY(hdx_vec_push(array->chunk.env, &array->chunks, (hdx_tape){0}, err));
    return hdx_tape_flush(array->spool, &array->chunks.items[array->chunks.count - 1],
                          &array->chunk, err);
}

static hdx_status end_segment(hdx_llvm_array *array, hdx_error *err)
{
    HDX_TRY(end_chunk(array, err));
    for (; array->chunks.count; array->chunks.count--) {
        hdx_tape *chunk = &array->chunks.items[array->chunks.count - 1];
        HDX_TRY(hdx_tape_copy(array->spool, chunk, array->out, err));
        hdx_tape_free(array->spool, chunk);
    }
    array->step_count = array->hashed_count = 0;
    return hdx_vec_push(array->chunk.env, &array->segment_ends, array->height, err);
}

hdx_status hdx_llvm_array_finish(hdx_llvm_array *array, hdx_error *err)
{
    hdx_free(array->chunk.env, array->nodes);
    array->nodes = NULL;
    return end_segment(array, err);
}

static void push(hdx_llvm_array *array, hdx_chain chain)
{
    uint8_t *room = hdx_buffer_extend(&array->chunk, chain.length * sizeof *chain.frames);
    for (size_t i = 0; room && i < chain.length; i++)
        hdx_store_u32(room + i * sizeof *chain.frames, chain.frames[chain.length - 1 - i]);
    array->height += chain.length;
}

static void push_word(hdx_llvm_array *array, uint32_t word)
{
    hdx_put_u32(&array->chunk, word);
    array->height++;
}

/* With a slot for each frame of the chains, a new segment repeats little of the old. */
static hdx_status make_trie(hdx_llvm_array *array, hdx_error *err)
{
    const hdx_set *chains = &array->catalog->chains;
    const uint64_t slots = HDX_MAX((uint64_t)SLOTS_PER_CHAIN * hdx_set_count(chains),
                                   chains->bytes.count / sizeof(uint32_t));
    array->slot_count = HDX_MIN(LEAST_SLOTS + slots, MAX_SLOTS);
    array->nodes = hdx_new_table(array->chunk.env, array->slot_count, sizeof(node));
    return array->nodes ? HDX_OK : hdx_fail_memory(err);
}

static node *first_slot(const hdx_llvm_array *array, const hdx_llvm_step *step)
{
    return &array->nodes[(uint64_t)step->hash * array->slot_count >> 32];
}

/* The node that ends with step `last`. */
static node node_of(const hdx_llvm_array *array, uint32_t last)
{
    const hdx_llvm_step *steps = array->steps;
    const uint32_t start = steps[last].node_start;
    node made = {.parent = steps[start].height, .height = steps[last].height};
    for (uint32_t i = 0; i < NODE_CHAINS; i++)
        made.chains_plus_one[i] = start + i < last ? steps[start + i + 1].chain + 1 : 0;
    return made;
}

/* The slot of a node, or the free one where it belongs. */
static node *probe(const hdx_llvm_array *array, uint32_t last, const node *wanted)
{
    node *slot = first_slot(array, &array->steps[last]);
    while (slot->chains_plus_one[0] && memcmp(slot, wanted, offsetof(node, height)) != 0)
        slot = slot + 1 == array->nodes + array->slot_count ? array->nodes : slot + 1;
    return slot;
}

static void remember(hdx_llvm_array *array, uint32_t last)
{
    if (last > array->hashed_count || !array->steps[last].ends_node)
        return;
    const node made = node_of(array, last);
    *probe(array, last, &made) = made;
    array->node_count++;
}

/* A new segment repeats the shared frames, so the old one must have earned that. */
static hdx_status make_room(hdx_llvm_array *array, hdx_error *err)
{
    const size_t count = array->segment_ends.count;
    const uint64_t size = array->height - (count ? array->segment_ends.items[count - 1] : 0);
    const bool has_earned = size >= 4 * (uint64_t)array->steps[array->step_count].frame_count;
    if (array->node_count < array->slot_count / 4 * 3 - HDX_MAX_CHAINS &&
        (size < WORDS_PER_SLOT * array->slot_count || !has_earned))
        return HDX_OK;
    memset(array->nodes, 0, array->slot_count * sizeof(node));
    array->node_count = 0;
    return has_earned ? end_segment(array, err) : HDX_OK;
}

/* A node's slot depends on the chains alone, so all slots can come from memory side by side. */
static void hash_step(hdx_llvm_array *array, uint32_t number)
{
    hdx_llvm_step *step = &array->steps[number];
    const uint64_t both = (uint64_t)step[-1].hash << 32 | step->chain;
    const uint32_t start = step[-1].ends_node ? number - 1 : step[-1].node_start;
    step->hash = (uint32_t)((both + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    step->node_start = start;
    step->ends_node = number - start == NODE_CHAINS ||
                      step->frame_count - array->steps[start].frame_count >= NODE_FRAMES;
    __builtin_prefetch(step->ends_node ? first_slot(array, step) : array->nodes);
}

/* Makes the steps those of `stack`, and tells how many of them the last stack had too. */
static uint32_t set_steps(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared)
{
    hdx_llvm_step *steps = array->steps;
    const uint32_t count = stack->caller_count, most = HDX_MIN(array->step_count, count);
    shared = HDX_MIN(shared, most);
    while (shared < most && steps[shared + 1].chain == stack->callers[shared])
        shared++;
    for (uint32_t i = shared; i < count; i++) {
        const hdx_chain chain = hdx_catalog_chain(array->catalog, stack->callers[i]);
        steps[i + 1].chain = stack->callers[i];
        steps[i + 1].frame_count = steps[i].frame_count + (uint32_t)chain.length;
        steps[i + 1].height = UNKNOWN_HEIGHT;
    }
    array->step_count = count;
    array->hashed_count = HDX_MIN(array->hashed_count, shared);
    return shared;
}

/* How many steps were made before. The trie is left alone if it has little to add. */
static uint32_t find_known_steps(hdx_llvm_array *array, uint32_t shared)
{
    hdx_llvm_step *steps = array->steps;
    uint32_t known = steps[shared].height == UNKNOWN_HEIGHT ? steps[shared].node_start : shared;
    if (2 * (uint64_t)steps[known].frame_count >= steps[array->step_count].frame_count)
        return known;
    while (array->hashed_count < array->step_count)
        hash_step(array, ++array->hashed_count);
    for (uint32_t last = shared + 1; last <= array->step_count; last++) {
        if (!steps[last].ends_node)
            continue;
        const node wanted = node_of(array, last), *found = probe(array, last, &wanted);
        if (!found->chains_plus_one[0])
            break;
        steps[known = last].height = found->height;
    }
    return known;
}

static void push_callers(hdx_llvm_array *array, uint32_t known)
{
    hdx_llvm_step *steps = array->steps;
    if (steps[known].frame_count)
        push_word(array, steps[known].height - (uint32_t)array->height - 1);
    for (uint32_t i = known + 1; i <= array->step_count; i++) {
        const hdx_chain chain = hdx_catalog_chain(array->catalog, steps[i].chain);
        push(array, chain);
        steps[i].height = chain.length ? (uint32_t)array->height : steps[i - 1].height;
        remember(array, i);
    }
}

static hdx_status refuse_size(hdx_error *err)
{
    const hdx_status status =
        hdx_fail(err, HDX_ERR_LIMIT, NULL,
                 "the call stacks pass the limit of LLVM's format, whose indexes have 32 bits");
    hdx_error_hint(err, "make the profile smaller with hdx_merge_options.combine and "
                        "hdx_merge_options.prune, or write .hdx");
    return status;
}

hdx_status hdx_llvm_array_add(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared,
                              uint64_t *ticket, hdx_error *err)
{
    if (!array->nodes)
        HDX_TRY(make_trie(array, err));
    HDX_TRY(make_room(array, err));
    const hdx_chain site = hdx_catalog_chain(array->catalog, stack->site);
    push_callers(array, find_known_steps(array, set_steps(array, stack, shared)));
    push(array, site);
    push_word(array, array->steps[array->step_count].frame_count + (uint32_t)site.length);
    *ticket = array->height - 1;
    if (*ticket >= MAX_WORDS)
        return refuse_size(err);
    return array->chunk.size < HDX_BLOCK_SIZE ? hdx_buffer_check(&array->chunk, err)
                                              : end_chunk(array, err);
}

/* A ticket counts words in the order of their making, which is backwards within each segment. */
void hdx_llvm_array_redeem(const hdx_llvm_array *array, uint8_t *rows, size_t count,
                           size_t row_size)
{
    uint64_t start = 0, end = 0;
    for (; count; count--, rows += row_size) {
        const uint32_t ticket = hdx_load_u32(rows);
        if (ticket < start || ticket >= end) {
            const size_t segment = hdx_vec_count_up_to(&array->segment_ends, ticket);
            start = segment ? array->segment_ends.items[segment - 1] : 0;
            end = array->segment_ends.items[segment];
        }
        hdx_store_u32(rows, (uint32_t)(start + (end - 1 - ticket)));
    }
}
