/* The whole tree can have millions of boxes, so it is never built. The stacks are dealt out from
   the root down, and only into boxes that are wide enough. If that still makes too many, it all
   begins again with a greater least width. */
#include "report/heap/flame.h"

enum {
    CACHE_LINE = 64
};

/* The children of the box at hand, wide enough or not. */
typedef struct brood {
    hdx_flame_boxes boxes;
    uint32_t *of_look; /* a place in `boxes` plus one, or 0 */
} brood;

void hdx_flame_free(hdx_flame *flame)
{
    const hdx_env *env = flame->view->catalog->env;
    hdx_vec_free(env, &flame->stacks);
    hdx_vec_free(env, &flame->callers);
    hdx_vec_free(env, &flame->boxes);
}

/* Functions with one label share a box, unless they are namesakes. */
static size_t look_of(const hdx_names *names, uint32_t function)
{
    const hdx_name *name = &names->list.items[function];
    return name->mark ? (size_t)hdx_set_count(&names->strings) + function : name->label;
}

static bool is_wide(const hdx_flame *flame, const hdx_sums *sums)
{
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(flame->view->measures, measure) &&
            sums->of[measure] >= flame->least[measure])
            return true;
    return false;
}

hdx_status hdx_flame_add(hdx_flame *flame, const hdx_sample *sample, hdx_error *err)
{
    const hdx_env *env = flame->view->catalog->env;
    if (flame->stacks.count == HDX_NO_ID)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a flame graph takes fewer than 2^32 stacks");
    const hdx_flame_stack stack = {
        .walk.stack = sample->stack, .sums = sample->sums, .callers_at = flame->callers.count};
    for (uint32_t i = 0; i < sample->stack.caller_count; i++)
        HDX_TRY(hdx_vec_push(env, &flame->callers, sample->stack.callers[i], err));
    hdx_sums_add(&flame->total, &sample->sums);
    return hdx_vec_push(env, &flame->stacks, stack, err);
}

static void enter(hdx_flame *flame, hdx_flame_box *box, uint32_t id)
{
    hdx_flame_stack *stack = &flame->stacks.items[id];
    stack->next = box->first_stack;
    box->first_stack = id;
    hdx_sums_add(&box->sums, &stack->sums);
    if (hdx_is_cold(&stack->sums))
        hdx_sums_add(&box->cold, &stack->sums);
}

static hdx_status start_over(hdx_flame *flame, hdx_error *err)
{
    hdx_flame_box root = {.first_stack = HDX_NO_ID};
    for (uint32_t id = 0; id < flame->stacks.count; id++) {
        hdx_flame_stack *each = &flame->stacks.items[id];
        hdx_stack stack = each->walk.stack;
        stack.callers = stack.caller_count ? flame->callers.items + each->callers_at : NULL;
        each->walk = hdx_walk_inwards(flame->view->catalog, stack);
        enter(flame, &root, id);
    }
    flame->boxes.count = 0;
    flame->merged_stacks = 0;
    flame->merged = (hdx_sums){0};
    return hdx_vec_push(flame->view->catalog->env, &flame->boxes, root, err);
}

static hdx_status deal_stacks(hdx_flame *flame, uint32_t parent, brood *children, hdx_error *err)
{
    const hdx_names *names = &flame->view->names;
    hdx_flame_box *box = &flame->boxes.items[parent];
    const uint32_t first = box->first_stack;
    box->first_stack = HDX_NO_ID;
    children->boxes.count = 0;
    for (uint32_t id = first, next; id != HDX_NO_ID; id = next) {
        next = flame->stacks.items[id].next;
        for (size_t at = 0; next != HDX_NO_ID && at < sizeof(hdx_flame_stack); at += CACHE_LINE)
            __builtin_prefetch((const char *)&flame->stacks.items[next] + at);
        const uint32_t frame = hdx_walk_next(&flame->stacks.items[id].walk);
        if (frame == HDX_NO_ID)
            continue;
        uint32_t *place = &children->of_look[look_of(names, names->of_frame.items[frame])];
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
    hdx_flame_box *parent = &flame->boxes.items[box->parent];
    hdx_sums_add(&flame->merged, &box->sums);
    for (uint32_t id = box->first_stack, next; id != HDX_NO_ID; id = next) {
        next = flame->stacks.items[id].next;
        flame->stacks.items[id].next = parent->first_stack;
        parent->first_stack = id;
        flame->merged_stacks++;
    }
}

static hdx_status adopt_children(hdx_flame *flame, brood *children, hdx_error *err)
{
    const hdx_names *names = &flame->view->names;
    for (size_t i = 0; i < children->boxes.count; i++) {
        const hdx_flame_box *child = &children->boxes.items[i];
        children->of_look[look_of(names, child->function)] = 0;
        if (!is_wide(flame, &child->sums) || child->depth > HDX_MAX_FLAME_DEPTH)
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

/* A box needs this part of some total, or with 0 parts, anything. */
static void set_least(hdx_flame *flame, uint64_t parts)
{
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        flame->least[measure] = 1 + (parts ? flame->total.of[measure] / parts : 0);
}

hdx_status hdx_flame_build(hdx_flame *flame, hdx_error *err)
{
    const hdx_env *env = flame->view->catalog->env;
    brood children = {.of_look = hdx_new_array(env, uint32_t,
                                               hdx_set_count(&flame->view->names.strings) +
                                                   flame->view->names.list.count)};
    if (!children.of_look)
        return hdx_fail_memory(err);
    set_least(flame, 0);
    hdx_status status = grow(flame, &children, err);

    /* Only sums that saturated can stay too many at the greatest width. */
    for (uint64_t parts = HDX_MAX_FLAME_BOXES / 4;
         status == HDX_OK && is_too_large(flame) && parts > 1; parts /= 4) {
        set_least(flame, parts);
        status = grow(flame, &children, err);
    }
    hdx_vec_free(env, &children.boxes);
    hdx_free(env, children.of_look);
    return status;
}
