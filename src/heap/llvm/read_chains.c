#include "heap/llvm/read_chains.h"

enum {
    MAX_CALLERS = HDX_MAX_CHAINS - 1
};

typedef struct root_end {
    uint32_t callers;
    size_t frames;
} root_end;

/* The frame after a chain must be shared as well, since it decides the cut. */
static root_end find_shared_callers(const hdx_stack *last, const hdx_catalog *catalog,
                                    size_t shared_frames)
{
    root_end shared = {0};
    for (; shared.callers < last->caller_count; shared.callers++) {
        const size_t length = hdx_catalog_chain(catalog, last->callers[shared.callers]).length;
        if (shared.frames + length >= shared_frames)
            break;
        shared.frames += length;
    }
    return shared;
}

/* The outermost caller of a full stack holds all frames that were left. It is the same only in a
   stack that is just as full. */
static bool can_keep(const hdx_stack *last, root_end kept, const hdx_llvm_stack *stack)
{
    size_t chains = kept.callers;
    for (size_t i = 0; i < stack->count - kept.frames; i++)
        chains += !stack->frames[i].is_inline;
    return last->caller_count == MAX_CALLERS ? chains == HDX_MAX_CHAINS : chains <= HDX_MAX_CHAINS;
}

hdx_status hdx_llvm_chains_follow(hdx_llvm_chains *chains, const hdx_llvm_stack *stack,
                                  hdx_catalog *catalog, hdx_llvm_pages *pages, hdx_error *err)
{
    root_end kept = find_shared_callers(&chains->stack, catalog, stack->shared);
    if (!can_keep(&chains->stack, kept, stack))
        kept = (root_end){0};
    const size_t count = stack->count - kept.frames;
    pages->effort += count;
    HDX_TRY(hdx_llvm_check_effort(pages, err));

    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack leaf_end;
    HDX_TRY(hdx_catalog_add_stack(catalog, stack->frames, count, room, &leaf_end, err));
    memcpy(chains->callers + kept.callers, leaf_end.callers, leaf_end.caller_count * sizeof *room);
    chains->stack =
        (hdx_stack){leaf_end.site, kept.callers + leaf_end.caller_count, chains->callers};
    return HDX_OK;
}
