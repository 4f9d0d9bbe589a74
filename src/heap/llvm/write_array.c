#include "heap/llvm/write_array.h"

#include "spool/tape_copy.h"

enum {
    LEAST_SLOTS = 1 << 12,
    SLOTS_PER_CHAIN = 3,
    WORDS_PER_SLOT = 16, /* in a full segment */
    BUCKET_SLOTS = 3,
    CACHE_LINE = 64,
    MANY_CHAINS = 1 << 15,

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
typedef struct node {
    uint32_t parent;
    uint32_t chains_plus_one[NODE_CHAINS]; /* the first is 0 in a free slot */
} node;

typedef struct hdx_llvm_bucket {
    node nodes[BUCKET_SLOTS];
    uint32_t heights[BUCKET_SLOTS];
    uint32_t next; /* the slot to take next; one that was just found is passed over */
} bucket;

_Static_assert(sizeof(bucket) == CACHE_LINE, "a look-up reads one line");

void hdx_llvm_array_free(hdx_llvm_array *array)
{
    const hdx_env *env = array->chunk.env;
    for (size_t i = 0; i < array->chunks.count; i++)
        hdx_tape_free(array->spool, &array->chunks.items[i]);
    hdx_vec_free(env, &array->chunks);
    hdx_buffer_free(&array->chunk);
    hdx_free(env, array->table);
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
    hdx_free(array->chunk.env, array->table);
    array->table = array->buckets = NULL;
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
    array->bucket_count = (size_t)(HDX_MIN(LEAST_SLOTS + slots, MAX_SLOTS) / BUCKET_SLOTS);
    char *table = array->table =
        hdx_new_table(array->chunk.env, array->bucket_count + 1, sizeof(bucket));
    if (!table)
        return hdx_fail_memory(err);
    array->buckets = (void *)(table + -(uintptr_t)table % CACHE_LINE);
    return HDX_OK;
}

static bucket *bucket_of(const hdx_llvm_array *array, uint32_t hash)
{
    return &array->buckets[(uint64_t)hash * array->bucket_count >> 32];
}

/* The node that ends with step `last`. */
static node node_of(const hdx_llvm_array *array, uint32_t last)
{
    const hdx_llvm_step *steps = array->steps;
    const uint32_t start = steps[last].node_start;
    node made = {.parent = steps[start].height};
    for (uint32_t i = 0; i < NODE_CHAINS; i++)
        made.chains_plus_one[i] = start + i < last ? steps[start + i + 1].chain + 1 : 0;
    return made;
}

/* The height of the node that ends with step `last`, or UNKNOWN_HEIGHT. */
static uint32_t recall(const hdx_llvm_array *array, uint32_t last)
{
    const node wanted = node_of(array, last);
    bucket *home = bucket_of(array, array->steps[last].hash);
    uint32_t slot = BUCKET_SLOTS;
    for (uint32_t i = 0; i < BUCKET_SLOTS; i++)
        slot = memcmp(&home->nodes[i], &wanted, sizeof wanted) == 0 ? i : slot;
    if (slot == BUCKET_SLOTS)
        return UNKNOWN_HEIGHT;
    home->next = home->next == slot ? (slot + 1) % BUCKET_SLOTS : home->next;
    return home->heights[slot];
}

static void remember(hdx_llvm_array *array, uint32_t last)
{
    const hdx_llvm_step *step = &array->steps[last];
    if (last > array->hashed_count || !step->ends_node)
        return;
    bucket *home = bucket_of(array, step->hash);
    home->nodes[home->next] = node_of(array, last);
    home->heights[home->next] = step->height;
    home->next = (home->next + 1) % BUCKET_SLOTS;
}

/* A new segment repeats the shared frames, so the old one must have earned that. */
static hdx_status make_room(hdx_llvm_array *array, hdx_error *err)
{
    const size_t count = array->segment_ends.count;
    const uint64_t size = array->height - (count ? array->segment_ends.items[count - 1] : 0);
    if (size < (uint64_t)WORDS_PER_SLOT * BUCKET_SLOTS * array->bucket_count ||
        size < 4 * (uint64_t)array->steps[array->step_count].frame_count)
        return HDX_OK;
    memset(array->buckets, 0, array->bucket_count * sizeof(bucket));
    return end_segment(array, err);
}

/* A node's bucket depends on the chains alone, so all buckets can come from memory side by side. */
static uint32_t next_hash(uint32_t hash, uint32_t chain)
{
    return (uint32_t)((((uint64_t)hash << 32 | chain) + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static bool is_whole_node(uint32_t chains, size_t frames)
{
    return chains == NODE_CHAINS || frames >= NODE_FRAMES;
}

static void hash_step(hdx_llvm_array *array, uint32_t number)
{
    hdx_llvm_step *step = &array->steps[number];
    const uint32_t start = step[-1].ends_node ? number - 1 : step[-1].node_start;
    step->hash = next_hash(step[-1].hash, step->chain);
    step->node_start = start;
    step->ends_node =
        is_whole_node(number - start, step->frame_count - array->steps[start].frame_count);
}

bool hdx_llvm_array_is_large(const hdx_llvm_array *array)
{
    return hdx_set_count(&array->catalog->chains) > MANY_CHAINS;
}

void hdx_llvm_array_prefetch(const hdx_llvm_array *array, const hdx_stack *stack)
{
    size_t frames = 0;
    for (uint32_t i = 0, hash = 0, chains = 0; array->buckets && i < stack->caller_count; i++) {
        const hdx_chain chain = hdx_catalog_chain(array->catalog, stack->callers[i]);
        __builtin_prefetch(chain.frames);
        hash = next_hash(hash, stack->callers[i]);
        frames += chain.length;
        if (is_whole_node(++chains, frames)) {
            __builtin_prefetch(bucket_of(array, hash));
            frames = chains = 0;
        }
    }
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
        const uint32_t height = recall(array, last);
        if (height == UNKNOWN_HEIGHT)
            break;
        steps[known = last].height = height;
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
    if (!array->buckets)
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
