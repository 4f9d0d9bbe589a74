#include "llvm/write_array.h"

#include "spool/tape_copy.h"

enum {
    LEAST_SLOTS = 1 << 12,
    SLOTS_PER_CHAIN = 3,

    /* A node ends when it has so many chains or frames. Nodes of one chain would share a tenth
       more, in three times as long. */
    NODE_CHAINS = 3,
    NODE_FRAMES = 16
};

/* An index is a u32, and LLVM's hash maps reserve the two largest values. */
#define MAX_WORDS (UINT32_MAX - 1)

/* A jump is an i32, and this leaves room for the deepest stack. */
#define MAX_REACH (UINT32_C(1) << 30)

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
    array->nodes = NULL;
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

hdx_status hdx_llvm_array_write(hdx_llvm_array *array, hdx_sink *out, hdx_error *err)
{
    hdx_status status = end_chunk(array, err);
    for (size_t i = array->chunks.count; i-- > 0 && status == HDX_OK;)
        status = hdx_tape_copy(array->spool, &array->chunks.items[i], out, err);
    hdx_llvm_array_free(array);
    return status;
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

/* With a slot for each frame of the chains, starting afresh repeats little of what was made. */
static hdx_status make_trie(hdx_llvm_array *array, hdx_error *err)
{
    const hdx_set *chains = &array->catalog->chains;
    const uint64_t slots = HDX_MAX((uint64_t)SLOTS_PER_CHAIN * hdx_set_count(chains),
                                   chains->bytes.count / sizeof(uint32_t));
    array->slot_count = HDX_MIN(LEAST_SLOTS + slots, MAX_REACH);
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
    if (!array->steps[last].ends_node)
        return;
    const node made = node_of(array, last);
    *probe(array, last, &made) = made;
    array->node_count++;
}

static void start_afresh(hdx_llvm_array *array)
{
    if (array->height - array->fresh_at >= MAX_REACH) {
        array->fresh_at = array->height;
        array->step_count = 0;
    }
    memset(array->nodes, 0, array->slot_count * sizeof(node));
    array->node_count = 0;
    for (uint32_t i = 1; i <= array->step_count; i++)
        remember(array, i);
}

/* A node's slot depends on the chains alone, so all slots can come from memory side by side. */
static void set_step(hdx_llvm_array *array, uint32_t number, uint32_t chain)
{
    hdx_llvm_step *step = &array->steps[number];
    const uint64_t both = (uint64_t)step[-1].hash << 32 | chain;
    const uint32_t start = step[-1].ends_node ? number - 1 : step[-1].node_start;
    const uint32_t frame_count =
        step[-1].frame_count + (uint32_t)hdx_catalog_chain(array->catalog, chain).length;
    step->chain = chain;
    step->frame_count = frame_count;
    step->height = UNKNOWN_HEIGHT;
    step->hash = (uint32_t)((both + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    step->node_start = start;
    step->ends_node = number - start == NODE_CHAINS ||
                      frame_count - array->steps[start].frame_count >= NODE_FRAMES;
    if (step->ends_node)
        __builtin_prefetch(first_slot(array, step));
}

/* Makes the steps those of `stack`, and tells how many of them were made before. */
static uint32_t find_steps(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared)
{
    hdx_llvm_step *steps = array->steps;
    const uint32_t count = stack->caller_count, most = HDX_MIN(array->step_count, count);
    shared = HDX_MIN(shared, most);
    while (shared < most && steps[shared + 1].chain == stack->callers[shared])
        shared++;
    for (uint32_t i = shared; i < count; i++)
        set_step(array, i + 1, stack->callers[i]);
    array->step_count = count;

    uint32_t known = steps[shared].height == UNKNOWN_HEIGHT ? steps[shared].node_start : shared;
    for (uint32_t last = shared + 1; last <= count; last++) {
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
    hdx_error_hint(err, "make the profile smaller with --combine and --prune, or write .hdx");
    return status;
}

hdx_status hdx_llvm_array_add(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared,
                              uint64_t *ticket, hdx_error *err)
{
    if (!array->nodes)
        HDX_TRY(make_trie(array, err));
    if (array->node_count > array->slot_count / 4 * 3 - HDX_MAX_CHAINS ||
        array->height - array->fresh_at >= MAX_REACH)
        start_afresh(array);
    const hdx_chain site = hdx_catalog_chain(array->catalog, stack->site);
    push_callers(array, find_steps(array, stack, shared));
    push(array, site);
    push_word(array, array->steps[array->step_count].frame_count + (uint32_t)site.length);
    *ticket = array->height - 1;
    if (*ticket >= MAX_WORDS)
        return refuse_size(err);
    return array->chunk.size < HDX_BLOCK_SIZE ? hdx_buffer_check(&array->chunk, err)
                                              : end_chunk(array, err);
}

/* A ticket counts words in the order of their making. */
void hdx_llvm_array_redeem(const hdx_llvm_array *array, uint8_t *rows, size_t count,
                           size_t row_size)
{
    const uint32_t last = (uint32_t)array->height - 1;
    for (; count; count--, rows += row_size)
        hdx_store_u32(rows, last - hdx_load_u32(rows));
}
