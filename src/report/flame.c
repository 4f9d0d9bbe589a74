/* The whole tree can have millions of boxes, so it is never built. The stacks are dealt out from
   the root down, and only into boxes that are wide enough. If that still makes too many, it all
   begins again with a greater least width. */
#include "report/flame.h"

typedef struct hdx_flame_stack {
    hdx_frame_walk walk;
    hdx_sums sums;
    size_t callers_at;
    uint32_t next; /* in the same box, or HDX_NO_ID */
} flame_stack;

/* The children of the box at hand, wide enough or not. */
typedef struct brood {
    hdx_flame_boxes boxes;
    uint32_t *of_label; /* a place in `boxes` plus one, or 0 */
} brood;

void hdx_flame_free(hdx_flame *flame)
{
    const hdx_env *env = flame->view->catalog->env;
    hdx_vec_free(env, &flame->stacks);
    hdx_vec_free(env, &flame->callers);
    hdx_vec_free(env, &flame->boxes);
}

static uint64_t amount_of(const hdx_flame *flame, const hdx_sums *sums)
{
    return sums->of[flame->view->options->measure];
}

hdx_status hdx_flame_add(hdx_flame *flame, const hdx_sample *sample, hdx_error *err)
{
    const hdx_env *env = flame->view->catalog->env;
    if (flame->stacks.count == HDX_NO_ID)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a flame graph takes fewer than 2^32 stacks");
    const flame_stack stack = {
        .walk.stack = sample->stack, .sums = sample->sums, .callers_at = flame->callers.count};
    for (uint32_t i = 0; i < sample->stack.caller_count; i++)
        HDX_TRY(hdx_vec_push(env, &flame->callers, sample->stack.callers[i], err));
    return hdx_vec_push(env, &flame->stacks, stack, err);
}

static void enter(hdx_flame *flame, hdx_flame_box *box, uint32_t id)
{
    flame_stack *stack = &flame->stacks.items[id];
    stack->next = box->first_stack;
    box->first_stack = id;
    hdx_sums_add(&box->sums, &stack->sums);
}

static hdx_status start_over(hdx_flame *flame, hdx_error *err)
{
    hdx_flame_box root = {.first_stack = HDX_NO_ID};
    for (uint32_t id = 0; id < flame->stacks.count; id++) {
        flame_stack *each = &flame->stacks.items[id];
        hdx_stack stack = each->walk.stack;
        stack.callers = stack.caller_count ? flame->callers.items + each->callers_at : NULL;
        each->walk = hdx_walk_inwards(flame->view->catalog, stack);
        enter(flame, &root, id);
    }
    flame->boxes.count = 0;
    flame->merged_stacks = flame->merged_amount = 0;
    return hdx_vec_push(flame->view->catalog->env, &flame->boxes, root, err);
}

static hdx_status deal_stacks(hdx_flame *flame, uint32_t parent, brood *children, hdx_error *err)
{
    const hdx_names *names = &flame->view->names;
    const hdx_flame_box *box = &flame->boxes.items[parent];
    children->boxes.count = 0;
    for (uint32_t id = box->first_stack, next; id != HDX_NO_ID; id = next) {
        next = flame->stacks.items[id].next;
        const uint32_t frame = hdx_walk_next(&flame->stacks.items[id].walk);
        if (frame == HDX_NO_ID)
            continue;
        uint32_t *place = &children->of_label[hdx_name_of_frame(names, frame)->label];
        if (!*place) {
            const hdx_flame_box child = {.parent = parent,
                                         .function = names->of_frame.items[frame],
                                         .depth = box->depth + 1,
                                         .first_stack = HDX_NO_ID};
            HDX_TRY(hdx_vec_push(names->catalog->env, &children->boxes, child, err));
            *place = (uint32_t)children->boxes.count;
        }
        enter(flame, &children->boxes.items[*place - 1], id);
    }
    return HDX_OK;
}

static void merge_away(hdx_flame *flame, const hdx_flame_box *box)
{
    flame->merged_amount = hdx_saturating_add(flame->merged_amount, amount_of(flame, &box->sums));
    for (uint32_t id = box->first_stack; id != HDX_NO_ID; id = flame->stacks.items[id].next)
        flame->merged_stacks += amount_of(flame, &flame->stacks.items[id].sums) != 0;
}

static hdx_status adopt_children(hdx_flame *flame, brood *children, hdx_error *err)
{
    const hdx_names *names = &flame->view->names;
    for (size_t i = 0; i < children->boxes.count; i++) {
        const hdx_flame_box *child = &children->boxes.items[i];
        children->of_label[names->list.items[child->function].label] = 0;
        if (amount_of(flame, &child->sums) < flame->least || child->depth > HDX_MAX_FLAME_DEPTH)
            merge_away(flame, child);
        else
            HDX_TRY(hdx_vec_push(names->catalog->env, &flame->boxes, *child, err));
    }
    return HDX_OK;
}

static bool is_too_large(const hdx_flame *flame)
{
    return flame->boxes.count > HDX_MAX_FLAME_BOXES;
}

static hdx_status grow(hdx_flame *flame, brood *children, hdx_error *err)
{
    HDX_TRY(start_over(flame, err));
    for (uint32_t box = 0; box < flame->boxes.count && !is_too_large(flame); box++) {
        HDX_TRY(hdx_check_cancelled(flame->view->catalog->env, err));
        HDX_TRY(deal_stacks(flame, box, children, err));
        HDX_TRY(adopt_children(flame, children, err));
    }
    return HDX_OK;
}

hdx_status hdx_flame_build(hdx_flame *flame, hdx_error *err)
{
    const hdx_env *env = flame->view->catalog->env;
    brood children = {.of_label =
                          hdx_new_array(env, uint32_t, hdx_set_count(&flame->view->names.strings))};
    if (!children.of_label)
        return hdx_fail_memory(err);
    const uint64_t first_guess = amount_of(flame, &flame->view->totals) / HDX_MAX_FLAME_BOXES * 2;
    flame->least = 1;
    hdx_status status;
    /* Only sums that saturated can stay too many at the greatest width. */
    while ((status = grow(flame, &children, err)) == HDX_OK && is_too_large(flame) &&
           flame->least < UINT64_MAX)
        flame->least = HDX_MAX(hdx_saturating_multiply(flame->least, 2), first_guess);
    hdx_vec_free(env, &children.boxes);
    hdx_free(env, children.of_label);
    return status;
}
