/* The whole tree can have millions of boxes, so it is never built. The stacks are dealt out from
   the root down, and only into boxes that are wide enough. If that still makes too many, it all
   begins again with a greater least width. */
#include "report/page/flame.h"

enum {
    LOOK_AHEAD = 8 /* stacks */
};

/* Deals out the stacks of one box after the other. */
typedef struct dealer {
    hdx_flame *flame;
    hdx_u32_vec waiting;      /* boxes; the last goes first, while its stacks are in the cache */
    hdx_flame_boxes children; /* of the box at hand, wide enough or not */
    uint32_t *child_of_look;  /* a place in `children` plus one, or 0 */
    uint32_t *child_of_stack; /* the same, in the order of the box's stacks */
    uint32_t *old_order;
} dealer;

void hdx_flame_free(hdx_flame *flame)
{
    hdx_vec_free(flame->stacks->env, &flame->boxes);
    hdx_vec_free(flame->stacks->env, &flame->order);
}

/* Functions with one label share a box, unless they are namesakes. */
static uint32_t *child_of(const dealer *self, uint32_t function)
{
    const hdx_flame_stacks *stacks = self->flame->stacks;
    const hdx_page_function *name = &stacks->functions.items[function];
    return &self->child_of_look[name->mark ? (size_t)hdx_set_count(stacks->strings) + function
                                           : name->label];
}

static bool deserves_a_box(const hdx_flame *flame, const hdx_flame_box *box)
{
    for (unsigned measure = 0; measure < HDX_MAX_MEASURES; measure++)
        if (hdx_has_measure(flame->stacks->measures, measure) &&
            box->sums.all.of[measure] >= flame->least[measure])
            return box->depth <= HDX_MAX_FLAME_DEPTH;
    return false;
}

static uint32_t next_shown(const hdx_flame *flame, const hdx_flame_box *box, hdx_stack_walk *walk)
{
    uint32_t frame = hdx_next_frame(flame->stacks, walk);
    while (frame != HDX_NO_ID && !hdx_flame_shows(flame, box, frame))
        frame = hdx_next_frame(flame->stacks, walk);
    return frame;
}

static hdx_status find_children(dealer *self, uint32_t parent, hdx_error *err)
{
    const hdx_flame *flame = self->flame;
    const hdx_flame_box *box = &flame->boxes.items[parent];
    const uint32_t *ids = flame->order.items + box->first;
    hdx_flame_stack *stacks = flame->stacks->list.items;
    self->children.count = 0;
    for (uint32_t i = 0; i < box->count; i++) {
        if (i + LOOK_AHEAD < box->count)
            __builtin_prefetch(&stacks[ids[i + LOOK_AHEAD]]);
        const uint32_t frame = next_shown(flame, box, &stacks[ids[i]].walk);
        self->child_of_stack[i] = 0;
        if (frame == HDX_NO_ID)
            continue;
        const uint32_t function = flame->stacks->function_of_frame[frame];
        uint32_t *place = child_of(self, function);
        if (!*place) {
            const hdx_flame_box child = {
                .parent = parent, .function = function, .depth = box->depth + 1};
            HDX_TRY(hdx_vec_push(flame->stacks->env, &self->children, child, err));
            *place = (uint32_t)self->children.count;
        }
        self->child_of_stack[i] = *place;
        self->children.items[*place - 1].count++;
    }
    return HDX_OK;
}

static void add_up_children(dealer *self, const hdx_flame_box *box)
{
    const uint32_t *ids = self->flame->order.items + box->first;
    hdx_flame_box *children = self->children.items;
    if (self->children.count == 1 && children->count == box->count) {
        children->sums = box->sums;
        return;
    }
    for (uint32_t i = 0; i < box->count; i++)
        if (self->child_of_stack[i])
            hdx_parted_add(&children[self->child_of_stack[i] - 1].sums,
                           &self->flame->stacks->list.items[ids[i]].sums);
}

/* Gives each child that stays a stretch at the end of its parent's, and the others a count of 0. */
static void allot_stretches(dealer *self, hdx_flame_box *box)
{
    hdx_flame *flame = self->flame;
    for (size_t i = 0; i < self->children.count; i++) {
        hdx_flame_box *child = &self->children.items[i];
        *child_of(self, child->function) = 0;
        if (!deserves_a_box(flame, child)) {
            hdx_sums_add(&flame->merged, &child->sums.all);
            flame->merged_stacks += child->count;
            child->count = 0;
        }
        box->ending -= child->count;
        child->first = box->first + box->ending;
    }
}

/* Meanwhile a child's `ending` counts the stacks that it has got. */
static void move_stacks(dealer *self, const hdx_flame_box *box)
{
    uint32_t *order = self->flame->order.items, next_own = box->first;
    memcpy(self->old_order, order + box->first, box->count * sizeof *order);
    for (uint32_t i = 0; i < box->count; i++) {
        const uint32_t place = self->child_of_stack[i];
        hdx_flame_box *child = place ? &self->children.items[place - 1] : NULL;
        order[child && child->count ? child->first + child->ending++ : next_own++] =
            self->old_order[i];
    }
}

static hdx_status add_box(dealer *self, hdx_flame_box box, hdx_error *err)
{
    hdx_flame *flame = self->flame;
    box.ending = box.count;
    HDX_TRY(hdx_vec_push(flame->stacks->env, &self->waiting, (uint32_t)flame->boxes.count, err));
    return hdx_vec_push(flame->stacks->env, &flame->boxes, box, err);
}

static hdx_status deal(dealer *self, uint32_t parent, hdx_error *err)
{
    hdx_flame *flame = self->flame;
    hdx_flame_box *box = &flame->boxes.items[parent];
    HDX_TRY(find_children(self, parent, err));
    add_up_children(self, box);
    allot_stretches(self, box);
    move_stacks(self, box);
    for (size_t i = 0; i < self->children.count; i++)
        if (self->children.items[i].count)
            HDX_TRY(add_box(self, self->children.items[i], err));
    return hdx_check_cancelled(flame->stacks->env, err);
}

static bool is_too_large(const hdx_flame *flame)
{
    return flame->boxes.count > HDX_MAX_FLAME_BOXES;
}

/* A box needs one of so many parts of some total, or with 0 parts, anything. */
static hdx_status grow(dealer *self, uint64_t parts, hdx_error *err)
{
    hdx_flame *flame = self->flame;
    const hdx_flame_box root = {.sums = flame->stacks->total,
                                .count = (uint32_t)flame->stacks->list.count};
    for (unsigned measure = 0; measure < HDX_MAX_MEASURES; measure++)
        flame->least[measure] = 1 + (parts ? root.sums.all.of[measure] / parts : 0);
    hdx_flame_stacks_rewind(flame->stacks);
    for (flame->order.count = 0; flame->order.count < root.count; flame->order.count++)
        flame->order.items[flame->order.count] = (uint32_t)flame->order.count;
    flame->boxes.count = self->waiting.count = 0;
    flame->merged_stacks = 0;
    flame->merged = (hdx_sums){0};
    HDX_TRY(add_box(self, root, err));
    while (self->waiting.count && !is_too_large(flame))
        HDX_TRY(deal(self, self->waiting.items[--self->waiting.count], err));
    return HDX_OK;
}

hdx_status hdx_flame_build(hdx_flame *flame, hdx_error *err)
{
    const hdx_env *env = flame->stacks->env;
    const size_t stacks = flame->stacks->list.count;
    const size_t looks = hdx_set_count(flame->stacks->strings) + flame->stacks->functions.count;
    HDX_TRY(hdx_vec_reserve(env, &flame->order, stacks + 1, err));
    uint32_t *room = hdx_new_array(env, uint32_t, looks + 2 * stacks);
    if (!room)
        return hdx_fail_memory(err);
    dealer self = {flame, {0}, {0}, room, room + looks, room + looks + stacks};
    hdx_status status = grow(&self, 0, err);

    /* Only sums that saturated can stay too many at the greatest width. */
    for (uint64_t parts = HDX_MAX_FLAME_BOXES / 4;
         status == HDX_OK && is_too_large(flame) && parts > 1; parts /= 4)
        status = grow(&self, parts, err);
    hdx_vec_free(env, &self.waiting);
    hdx_vec_free(env, &self.children);
    hdx_free(env, room);
    return status;
}
