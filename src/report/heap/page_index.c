#include "report/heap/page_index.h"

static const hdx_env *env_of(const hdx_page_index *index)
{
    return index->flame->view->catalog->env;
}

static void forget_sets(hdx_page_index *index)
{
    const hdx_env *env = env_of(index);
    hdx_set_free(env, &index->groups);
    hdx_vec_free(env, &index->group_sums);
    hdx_set_free(env, &index->tails);
    hdx_vec_free(env, &index->tail_of_box);
}

void hdx_page_index_free(hdx_page_index *index)
{
    const hdx_env *env = env_of(index);
    forget_sets(index);
    hdx_set_free(env, &index->looks);
    hdx_vec_free(env, &index->functions);
    hdx_vec_free(env, &index->of_name);
    hdx_vec_free(env, &index->set);
    hdx_vec_free(env, &index->stamps);
}

static hdx_status learn(hdx_page_index *index, uint32_t place, hdx_error *err)
{
    const hdx_name *name = &index->flame->view->names.list.items[place];
    const uint32_t look[] = {name->label, name->file, name->mark};
    uint32_t id;
    HDX_TRY(hdx_set_add(env_of(index), &index->looks, look, sizeof look, &id, err));
    index->of_name.items[place] = id + 1;
    if (id < index->functions.count)
        return HDX_OK;
    HDX_TRY(hdx_vec_push(env_of(index), &index->stamps, 0, err));
    return hdx_vec_push(env_of(index), &index->functions, place, err);
}

/* Adds the functions of a stack, but for its `skipped` outermost frames, to the set at hand. */
static hdx_status add_functions(hdx_page_index *index, const hdx_flame_stack *stack,
                                uint32_t skipped, hdx_error *err)
{
    const hdx_view *view = index->flame->view;
    hdx_frame_walk walk = hdx_walk_inwards(view->catalog, stack->walk.stack);
    for (uint32_t frame, depth = 0; (frame = hdx_walk_next(&walk)) != HDX_NO_ID; depth++) {
        const uint32_t place = view->names.of_frame.items[frame];
        if (!index->of_name.items[place])
            HDX_TRY(learn(index, place, err));
        const uint32_t function = index->of_name.items[place] - 1;
        if (depth < skipped || index->stamps.items[function] == index->stamp)
            continue;
        index->stamps.items[function] = index->stamp;
        HDX_TRY(hdx_vec_push(env_of(index), &index->set, function, err));
    }
    return HDX_OK;
}

static int compare_u32(const void *left, const void *right)
{
    return HDX_ORDER(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Adds the set at hand to `sets`, and begins another. */
static hdx_status end_set(hdx_page_index *index, hdx_set *sets, uint32_t *id, hdx_error *err)
{
    const size_t size = index->set.count * sizeof(uint32_t);
    hdx_vec_sort(&index->set, compare_u32);
    index->set.count = 0;
    index->stamp++;
    HDX_TRY(hdx_set_add(env_of(index), sets, index->set.items, size, id, err));
    index->is_complete = index->groups.bytes.count + index->tails.bytes.count <=
                         HDX_MAX_INDEX_SIZE * sizeof(uint32_t);
    return hdx_check_cancelled(env_of(index), err);
}

static hdx_status gather_sets(hdx_page_index *index, hdx_error *err)
{
    const hdx_flame *flame = index->flame;
    const hdx_flame_stack *stacks = flame->stacks.items;
    for (uint32_t i = 0, id; i < flame->stacks.count && index->is_complete; i++) {
        HDX_TRY(add_functions(index, &stacks[i], 0, err));
        HDX_TRY(end_set(index, &index->groups, &id, err));
        if (id == index->group_sums.count)
            HDX_TRY(hdx_vec_push(env_of(index), &index->group_sums, (hdx_parted_sums){0}, err));
        hdx_parted_add(&index->group_sums.items[id], &stacks[i].sums);
    }
    for (uint32_t i = 0, id; i < flame->boxes.count && index->is_complete; i++) {
        const hdx_flame_box *box = &flame->boxes.items[i];
        for (uint32_t each = box->first_stack; each != HDX_NO_ID; each = stacks[each].next)
            HDX_TRY(add_functions(index, &stacks[each], box->depth, err));
        HDX_TRY(end_set(index, &index->tails, &id, err));
        HDX_TRY(hdx_vec_push(env_of(index), &index->tail_of_box, id, err));
    }
    return HDX_OK;
}

hdx_status hdx_page_index_build(hdx_page_index *index, hdx_error *err)
{
    const hdx_flame *flame = index->flame;
    const size_t names = flame->view->names.list.count + 1;
    HDX_TRY(hdx_vec_reserve(env_of(index), &index->set, 1, err));
    HDX_TRY(hdx_vec_reserve(env_of(index), &index->of_name, names, err));
    memset(index->of_name.items, 0, names * sizeof(uint32_t));
    for (size_t i = 1; i < flame->boxes.count; i++)
        HDX_TRY(learn(index, flame->boxes.items[i].function, err));
    const size_t of_boxes = index->functions.count;
    index->stamp = 1;
    index->is_complete = true;
    HDX_TRY(gather_sets(index, err));
    if (!index->is_complete) {
        forget_sets(index);
        index->functions.count = of_boxes;
    }
    return HDX_OK;
}
