#include "report/page/index.h"

static void forget_sets(hdx_page_index *index)
{
    const hdx_env *env = index->stacks->env;
    hdx_set_free(env, &index->groups);
    hdx_vec_free(env, &index->group_sums);
    hdx_set_free(env, &index->contents);
    hdx_vec_free(env, &index->contents_of_box);
}

void hdx_page_index_free(hdx_page_index *index)
{
    const hdx_env *env = index->stacks->env;
    forget_sets(index);
    hdx_set_free(env, &index->looks);
    hdx_vec_free(env, &index->functions);
    hdx_vec_free(env, &index->of_name);
    hdx_vec_free(env, &index->set);
    hdx_vec_free(env, &index->stamps);
}

static hdx_status learn(hdx_page_index *index, uint32_t place, hdx_error *err)
{
    const hdx_page_function *name = &index->stacks->functions.items[place];
    const uint32_t look[] = {name->label, name->file, name->mark};
    uint32_t id;
    HDX_TRY(hdx_set_add(index->stacks->env, &index->looks, look, sizeof look, &id, err));
    index->of_name.items[place] = id + 1;
    return id < index->functions.count
               ? HDX_OK
               : hdx_vec_push(index->stacks->env, &index->functions, place, err);
}

static uint32_t term_of_name(const hdx_page_index *index, uint32_t place)
{
    return (uint32_t)index->site_count + index->of_name.items[place] - 1;
}

/* The set has room for all terms. */
static void add_term(hdx_page_index *index, uint32_t term)
{
    if (term == HDX_NO_ID || index->stamps.items[term] == index->stamp)
        return;
    index->stamps.items[term] = index->stamp;
    index->set.items[index->set.count++] = term;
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
    HDX_TRY(hdx_set_add(index->stacks->env, sets, index->set.items, size, id, err));
    index->is_complete = index->groups.bytes.count + index->contents.bytes.count <=
                         HDX_MAX_INDEX_SIZE * sizeof(uint32_t);
    return hdx_check_cancelled(index->stacks->env, err);
}

static hdx_status add_to_group(hdx_page_index *index, const hdx_flame_stack *stack, hdx_error *err)
{
    hdx_stack_walk walk = hdx_walk_stack(index->stacks, stack);
    for (uint32_t frame; (frame = hdx_next_frame(index->stacks, &walk)) != HDX_NO_ID;) {
        const uint32_t place = index->stacks->function_of_frame[frame];
        if (!index->of_name.items[place])
            HDX_TRY(learn(index, place, err));
        add_term(index, term_of_name(index, place));
    }
    uint32_t id;
    HDX_TRY(end_set(index, &index->groups, &id, err));
    if (id == index->group_sums.count)
        HDX_TRY(hdx_vec_push(index->stacks->env, &index->group_sums, (hdx_parted_sums){0}, err));
    hdx_parted_add(&index->group_sums.items[id], &stack->sums);
    return HDX_OK;
}

static void add_frame(hdx_page_index *index, uint32_t frame)
{
    add_term(index, term_of_name(index, index->stacks->function_of_frame[frame]));
    add_term(index, index->site_of_frame[frame]);
}

/* Each stack stands at the frame of this box, and goes on to that of its next. */
static void add_contents(hdx_page_index *index, const hdx_flame *tree, const hdx_flame_box *box)
{
    if (box->depth)
        index->stamps.items[term_of_name(index, box->function)] = index->stamp;
    for (uint32_t i = 0; i < box->count; i++) {
        hdx_flame_stack *stack = &index->stacks->list.items[tree->order.items[box->first + i]];
        if (box->depth)
            add_frame(index, stack->at);
        while ((stack->at = hdx_next_frame(index->stacks, &stack->walk)) != HDX_NO_ID &&
               (i < box->ending || !hdx_flame_shows(tree, box, stack->at)))
            add_frame(index, stack->at);
    }
}

static hdx_status index_tree(hdx_page_index *index, const hdx_flame *tree, hdx_error *err)
{
    hdx_flame_stacks_rewind(index->stacks);
    for (uint32_t i = 0, id; i < tree->boxes.count && index->is_complete; i++) {
        add_contents(index, tree, &tree->boxes.items[i]);
        HDX_TRY(end_set(index, &index->contents, &id, err));
        HDX_TRY(hdx_vec_push(index->stacks->env, &index->contents_of_box, id, err));
    }
    return HDX_OK;
}

static hdx_status reserve_zeros(const hdx_env *env, hdx_u32_vec *vec, size_t count, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, vec, count, err));
    memset(vec->items, 0, count * sizeof *vec->items);
    return HDX_OK;
}

hdx_status hdx_page_index_build(hdx_page_index *index, const hdx_flame *trees, size_t tree_count,
                                hdx_error *err)
{
    const hdx_flame_stacks *stacks = index->stacks;
    const size_t names = stacks->functions.count + 1;
    const size_t terms = index->site_count + names;
    HDX_TRY(hdx_vec_reserve(index->stacks->env, &index->set, terms, err));
    HDX_TRY(reserve_zeros(index->stacks->env, &index->stamps, terms, err));
    HDX_TRY(reserve_zeros(index->stacks->env, &index->of_name, names, err));
    for (const hdx_flame *tree = trees; tree < trees + tree_count; tree++)
        for (size_t i = 1; i < tree->boxes.count; i++)
            HDX_TRY(learn(index, tree->boxes.items[i].function, err));
    const size_t of_boxes = index->functions.count;
    index->stamp = 1;
    index->is_complete = true;
    for (size_t i = 0; i < stacks->list.count && index->is_complete; i++)
        HDX_TRY(add_to_group(index, &stacks->list.items[i], err));
    for (size_t i = 0; i < tree_count; i++)
        HDX_TRY(index_tree(index, &trees[i], err));
    if (!index->is_complete) {
        forget_sets(index);
        index->functions.count = of_boxes;
    }
    return HDX_OK;
}
