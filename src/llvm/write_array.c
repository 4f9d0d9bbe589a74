#include "llvm/write_array.h"

enum {
    CHUNK_WORDS = 1 << 16
};

/* An index is a u32, and LLVM's hash maps reserve the two largest values. */
#define MAX_WORDS (UINT32_MAX - 1)

void hdx_llvm_array_free(hdx_llvm_array *array)
{
    hdx_free(array->out->bytes.env, array->words);
    hdx_free(array->out->bytes.env, array->root_ends);
    hdx_vec_free(array->out->bytes.env, &array->chunk_ends);
}

static uint32_t *top_of(const hdx_llvm_array *array)
{
    return array->words + (array->capacity - array->height);
}

hdx_status hdx_llvm_array_flush(hdx_llvm_array *array, hdx_error *err)
{
    if (array->height == 0)
        return HDX_OK;
    const hdx_bytes chunk = {(const uint8_t *)top_of(array), array->height * sizeof(uint32_t)};
    array->written += array->height;
    array->height = array->step_count = 0;
    HDX_TRY(hdx_vec_push(array->out->bytes.env, &array->chunk_ends, (uint32_t)array->written, err));
    return hdx_sink_write(array->out, chunk, err);
}

static hdx_status grow(hdx_llvm_array *array, size_t extra, hdx_error *err)
{
    const size_t capacity = 2 * (array->height + extra);
    uint32_t *words = hdx_realloc(array->out->bytes.env, array->words, capacity * sizeof *words);
    if (!words)
        return hdx_fail_memory(err);
    array->words = words;
    memmove(words + (capacity - array->height), top_of(array), array->height * sizeof *words);
    array->capacity = capacity;
    return HDX_OK;
}

static inline hdx_status push(hdx_llvm_array *array, hdx_chain chain, hdx_error *err)
{
    if (chain.length >= array->capacity - array->height)
        HDX_TRY(grow(array, chain.length + 1, err));
    array->height += chain.length;
    uint32_t *top = top_of(array);
    for (size_t i = 0; i < chain.length; i++)
        top[i] = htole32(chain.frames[i]);
    return HDX_OK;
}

static hdx_status push_word(hdx_llvm_array *array, uint32_t word, hdx_error *err)
{
    return push(array, (hdx_chain){&word, 1}, err);
}

static uint32_t count_shared(const hdx_llvm_array *array, const hdx_stack *stack, uint32_t known)
{
    const uint32_t most = HDX_MIN(array->step_count, stack->caller_count);
    uint32_t shared = HDX_MIN(known, most);
    while (shared < most && array->steps[shared + 1].chain == stack->callers[shared])
        shared++;
    return shared;
}

/* Makes `root` the first step if this chunk has it, and gives the number of steps. */
static uint32_t recall_root(hdx_llvm_array *array, uint32_t root)
{
    if (array->root_ends[root] <= array->written)
        return 0;
    array->steps[1] =
        (hdx_llvm_step){root, (uint32_t)hdx_catalog_chain(array->catalog, root).length,
                        (uint32_t)(array->root_ends[root] - array->written)};
    return 1;
}

static void remember_root(hdx_llvm_array *array)
{
    const hdx_llvm_step *root = &array->steps[1];
    if (array->root_ends[root->chain] == 0)
        array->root_frames += root->frame_count;
    array->root_ends[root->chain] = array->written + root->height;
}

static hdx_status push_callers(hdx_llvm_array *array, const hdx_stack *stack, uint32_t shared,
                               hdx_error *err)
{
    if (shared == 0 && stack->caller_count)
        shared = recall_root(array, stack->callers[0]);
    const hdx_llvm_step *joint = &array->steps[shared];
    if (joint->frame_count)
        HDX_TRY(push_word(array, joint->height - (uint32_t)array->height - 1, err));
    for (uint32_t i = shared; i < stack->caller_count; i++) {
        const hdx_chain chain = hdx_catalog_chain(array->catalog, stack->callers[i]);
        HDX_TRY(push(array, chain, err));
        const hdx_llvm_step *outer = &array->steps[i];
        array->steps[i + 1] =
            (hdx_llvm_step){stack->callers[i], outer->frame_count + (uint32_t)chain.length,
                            chain.length ? (uint32_t)array->height : outer->height};
    }
    array->step_count = stack->caller_count;
    if (shared == 0 && stack->caller_count)
        remember_root(array);
    return HDX_OK;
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
    if (!array->root_ends)
        array->root_ends =
            hdx_new_array(array->out->bytes.env, uint64_t, hdx_set_count(&array->catalog->chains));
    if (!array->root_ends)
        return hdx_fail_memory(err);
    shared = count_shared(array, stack, shared);

    /* A new chunk repeats the shared frames and the roots, so the old one must have earned that. */
    if (array->height >=
        CHUNK_WORDS + 2 * (array->steps[shared].frame_count + array->root_frames)) {
        HDX_TRY(hdx_llvm_array_flush(array, err));
        shared = 0;
    }
    const hdx_chain site = hdx_catalog_chain(array->catalog, stack->site);
    HDX_TRY(push_callers(array, stack, shared, err));
    HDX_TRY(push(array, site, err));
    HDX_TRY(
        push_word(array, array->steps[array->step_count].frame_count + (uint32_t)site.length, err));
    *ticket = array->written + array->height - 1;
    return *ticket < MAX_WORDS ? HDX_OK : refuse_size(err);
}

static size_t chunk_of(const hdx_llvm_array *array, uint32_t ticket)
{
    size_t low = 0;
    for (size_t high = array->chunk_ends.count - 1; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (array->chunk_ends.items[middle] <= ticket)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A ticket counts words in the order of their making, which is backwards within each chunk. */
void hdx_llvm_array_redeem(const hdx_llvm_array *array, uint8_t *rows, size_t count,
                           size_t row_size)
{
    uint32_t start = 0, end = 0;
    for (; count; count--, rows += row_size) {
        const uint32_t ticket = hdx_load_u32(rows);
        if (ticket < start || ticket >= end) {
            const size_t chunk = chunk_of(array, ticket);
            start = chunk ? array->chunk_ends.items[chunk - 1] : 0;
            end = array->chunk_ends.items[chunk];
        }
        hdx_store_u32(rows, start + (end - 1 - ticket));
    }
}
