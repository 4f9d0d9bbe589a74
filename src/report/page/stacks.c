#include "report/page/stacks.h"

void hdx_flame_stacks_free(hdx_flame_stacks *stacks)
{
    hdx_vec_free(stacks->env, &stacks->list);
    hdx_vec_free(stacks->env, &stacks->chain_lists);
    hdx_vec_free(stacks->env, &stacks->functions);
}

hdx_status hdx_flame_stacks_add(hdx_flame_stacks *stacks, const uint32_t *chains, uint32_t count,
                                const hdx_sums *sums, hdx_error *err)
{
    if (stacks->list.count == HDX_NO_ID)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a flame graph takes fewer than 2^32 stacks");
    const hdx_flame_stack stack = {
        .chain_count = count, .chains_at = stacks->chain_lists.count, .sums = *sums};
    for (uint32_t i = 0; i < count; i++)
        HDX_TRY(hdx_vec_push(stacks->env, &stacks->chain_lists, chains[i], err));
    hdx_parted_add(&stacks->total, sums);
    return hdx_vec_push(stacks->env, &stacks->list, stack, err);
}

void hdx_flame_stacks_rewind(hdx_flame_stacks *stacks)
{
    for (size_t id = 0; id < stacks->list.count; id++)
        stacks->list.items[id].walk = hdx_walk_stack(stacks, &stacks->list.items[id]);
}
