#include "llvm/write_array.h"

#include "spool/tape_copy.h"

enum {
    LEAST_SLOTS = 1 << 14,
    SLOTS_PER_CHAIN = 6
};

/* An index is a u32, and LLVM's hash maps reserve the two largest values. */
#define MAX_WORDS (UINT32_MAX - 1)

/* A jump is an i32, and this leaves room for the deepest stack. */
#define MAX_REACH (UINT32_C(1) << 30)

/* A caller below the callers whose innermost frame is at `parent`. */
typedef struct hdx_llvm_node {
    uint32_t parent;
    uint32_t chain_plus_one; /* 0 in a free slot */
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

/* The slot of a step's node, or the free one where it belongs. */
static node *probe(const hdx_llvm_array *array, const hdx_llvm_step *step)
{
    node *slot = first_slot(array, step);
    while (slot->chain_plus_one &&
           (slot->chain_plus_one != step->chain + 1 || slot->parent != step[-1].height))
        slot = slot + 1 == array->nodes + array->slot_count ? array->nodes : slot + 1;
    return slot;
}

static void remember(hdx_llvm_array *array, const hdx_llvm_step *step)
{
    *probe(array, step) = (node){step[-1].height, step->chain + 1, step->height};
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
        remember(array, &array->steps[i]);
}

/* Makes the steps those of `stack`, and tells how many of them were made before. A node's slot
   depends on the chains alone, so all slots can come from memory side by side. */
static uint32_t find_steps(hdx_llvm_array *array, const hdx_stack *stack, uint32_t known)
{
    hdx_llvm_step *steps = array->steps;
    const uint32_t count = stack->caller_count, most = HDX_MIN(array->step_count, count);
    known = HDX_MIN(known, most);
    while (known < most && steps[known + 1].chain == stack->callers[known])
        known++;
    for (uint32_t i = known; i < count; i++) {
        const uint32_t chain = stack->callers[i];
        const uint64_t both = (uint64_t)steps[i].hash << 32 | chain;
        steps[i + 1].chain = chain;
        steps[i + 1].hash = (uint32_t)((both + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
        steps[i + 1].frame_count =
            steps[i].frame_count + (uint32_t)hdx_catalog_chain(array->catalog, chain).length;
        __builtin_prefetch(first_slot(array, &steps[i + 1]));
    }
    array->step_count = count;
    for (const node *found; known < count; steps[++known].height = found->height)
        if (!(found = probe(array, &steps[known + 1]))->chain_plus_one)
            break;
    return known;
}

static void push_callers(hdx_llvm_array *array, uint32_t known)
{
    hdx_llvm_step *step = &array->steps[known];
    if (step->frame_count)
        push_word(array, step->height - (uint32_t)array->height - 1);
    while (step++ < array->steps + array->step_count) {
        const hdx_chain chain = hdx_catalog_chain(array->catalog, step->chain);
        push(array, chain);
        step->height = chain.length ? (uint32_t)array->height : step[-1].height;
        remember(array, step);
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
    if (array->node_count > array->slot_count / 8 * 7 - HDX_MAX_CHAINS ||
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
