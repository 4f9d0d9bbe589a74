#include "llvm/read_chains.h"

void hdx_llvm_chains_free(hdx_llvm_chains *chains)
{
    const hdx_env *env = chains->catalog->env;
    hdx_vec_free(env, &chains->ids);
    hdx_vec_free(env, &chains->last_ids);
    hdx_vec_free(env, &chains->frames);
}

static size_t count_common_root(const hdx_u64_vec *a, const hdx_u64_vec *b)
{
    const size_t most = HDX_MIN(a->count, b->count);
    size_t count = 0;
    while (count < most && a->items[a->count - 1 - count] == b->items[b->count - 1 - count])
        count++;
    return count;
}

/* Keeps the callers of the last stack that are callers of the new one too, and gives the number of
   their frames. The frame after a chain must be common as well, since it decides the cut. */
static size_t keep_callers(hdx_llvm_chains *chains)
{
    const size_t common = count_common_root(&chains->ids, &chains->last_ids);
    size_t frames = 0;
    uint32_t kept = 0;
    for (; kept < chains->stack.caller_count; kept++) {
        const size_t length = hdx_catalog_chain(chains->catalog, chains->callers[kept]).length;
        if (frames + length >= common)
            break;
        frames += length;
    }
    chains->stack.caller_count = kept;
    return frames;
}

/* Continues `stack` with the innermost `count` frames. */
static hdx_status add_leaf_end(hdx_llvm_chains *chains, size_t count, hdx_error *err)
{
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack end;
    HDX_TRY(hdx_llvm_read_frames(chains->map, chains->pages, chains->ids.items, count,
                                 &chains->frames, err));
    HDX_TRY(hdx_catalog_add_stack(chains->catalog, chains->frames.items, count, room, &end, err));
    const uint32_t kept = chains->stack.caller_count;
    memcpy(chains->callers + kept, end.callers, end.caller_count * sizeof *end.callers);
    chains->stack = (hdx_stack){end.site, kept + end.caller_count, chains->callers};
    return HDX_OK;
}

hdx_status hdx_llvm_chains_follow(hdx_llvm_chains *chains, uint64_t reference, hdx_error *err)
{
    const hdx_u64_vec spare = chains->last_ids;
    chains->last_ids = chains->ids;
    chains->ids = spare;
    HDX_TRY(hdx_llvm_read_stack(chains->map, chains->pages, reference, &chains->ids, err));
    HDX_TRY(hdx_llvm_check_effort(chains->pages, err));

    /* Where a stack may have too many chains, its root end is cut by counting from the leaf. */
    if (HDX_MAX(chains->ids.count, chains->last_ids.count) >= HDX_MAX_CHAINS)
        chains->stack.caller_count = 0;
    return add_leaf_end(chains, chains->ids.count - keep_callers(chains), err);
}
