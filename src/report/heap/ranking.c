#include "report/heap/ranking.h"

#include "input/inputs.h"

#include <xxhash.h>

void hdx_ranking_free(hdx_ranking *ranking)
{
    const hdx_env *env = &ranking->view->inputs->env;
    hdx_set_free(env, &ranking->keys);
    hdx_vec_free(env, &ranking->rows);
    hdx_vec_free(env, &ranking->callers);
    hdx_vec_free(env, &ranking->chain_hashes);
}

hdx_row_key hdx_site_key(const hdx_names *names, uint32_t id)
{
    const hdx_frame frame = hdx_catalog_frame(names->catalog, id);
    return (hdx_row_key){frame.function + hdx_name_of_frame(names, id)->mark,
                         (uint64_t)frame.line_offset << 32 | frame.column};
}

static hdx_status hash_chains(hdx_ranking *ranking, hdx_error *err)
{
    const hdx_catalog *catalog = ranking->view->catalog;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        uint64_t hash = 0;
        for (size_t i = 0; i < chain.length; i++) {
            const hdx_row_key key = hdx_site_key(&ranking->view->names, chain.frames[i]);
            hash = XXH3_64bits_withSeed(&key, sizeof key, hash);
        }
        HDX_TRY(hdx_vec_push(catalog->env, &ranking->chain_hashes, hash, err));
    }
    return HDX_OK;
}

static hdx_row_key key_of_stack(const hdx_ranking *ranking, const hdx_stack *stack)
{
    uint64_t hashes[HDX_MAX_CHAINS];
    for (uint32_t depth = 0; depth <= stack->caller_count; depth++)
        hashes[depth] = ranking->chain_hashes.items[hdx_stack_chain(stack, depth)];
    const XXH128_hash_t hash = XXH3_128bits(hashes, (stack->caller_count + 1) * sizeof *hashes);
    return (hdx_row_key){hash.high64, hash.low64};
}

static hdx_row_key key_of(const hdx_ranking *ranking, const hdx_stack *stack, uint32_t frame)
{
    if (ranking->grouping == HDX_GROUP_BY_CONTEXT)
        return key_of_stack(ranking, stack);
    if (frame == HDX_NO_ID)
        return (hdx_row_key){UINT64_MAX, UINT64_MAX};
    const hdx_row_key key = hdx_site_key(&ranking->view->names, frame);
    return ranking->grouping == HDX_GROUP_BY_SITE ? key : (hdx_row_key){key.high, 0};
}

static hdx_status add_row(hdx_ranking *ranking, const hdx_stack *stack, uint32_t frame,
                          hdx_error *err)
{
    const hdx_env *env = ranking->view->catalog->env;
    hdx_row row = {.frame = frame, .site = stack->site, .callers_at = ranking->callers.count};
    if (ranking->grouping == HDX_GROUP_BY_CONTEXT)
        row.caller_count = stack->caller_count;
    for (uint32_t i = 0; i < row.caller_count; i++)
        HDX_TRY(hdx_vec_push(env, &ranking->callers, stack->callers[i], err));
    return hdx_vec_push(env, &ranking->rows, row, err);
}

hdx_status hdx_ranking_add(hdx_ranking *ranking, const hdx_stack_sum *sample, uint32_t *row,
                           hdx_error *err)
{
    if (ranking->grouping == HDX_GROUP_BY_CONTEXT && ranking->chain_hashes.count == 0)
        HDX_TRY(hash_chains(ranking, err));
    const uint32_t frame = hdx_blame_frame(&ranking->view->blame, &sample->stack);
    const hdx_row_key key = key_of(ranking, &sample->stack, frame);
    HDX_TRY(hdx_set_add(ranking->view->catalog->env, &ranking->keys, &key, sizeof key, row, err));
    if (*row == ranking->rows.count)
        HDX_TRY(add_row(ranking, &sample->stack, frame, err));
    hdx_sums_add(&ranking->rows.items[*row].sums, &sample->sums);
    return HDX_OK;
}

hdx_status hdx_ranking_fill(hdx_ranking *ranking, hdx_error *err)
{
    const hdx_stack_sum *sample;
    hdx_status status;
    for (uint32_t row; (status = hdx_view_next(ranking->view, &sample, err)) == HDX_OK;)
        HDX_TRY(hdx_ranking_add(ranking, sample, &row, err));
    return hdx_ended(status);
}

static int compare_rows(const void *left, const void *right)
{
    const hdx_row *a = left, *b = right;
    const int orders[] = {HDX_ORDER(b->amount, a->amount),
                          HDX_ORDER(b->sums.of[HDX_MEASURE_BYTES], a->sums.of[HDX_MEASURE_BYTES]),
                          HDX_ORDER(a->frame, b->frame),
                          HDX_ORDER(a->site, b->site),
                          HDX_ORDER(a->callers_at, b->callers_at),
                          HDX_ORDER(a->caller_count, b->caller_count)};
    for (size_t i = 0; i < HDX_COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

void hdx_ranking_sort(hdx_ranking *ranking)
{
    hdx_set_free(ranking->view->catalog->env, &ranking->keys);
    size_t kept = 0;
    for (size_t i = 0; i < ranking->rows.count; i++) {
        hdx_row *row = &ranking->rows.items[i];
        row->amount = row->sums.of[ranking->view->options->measure];
        if (row->amount)
            ranking->rows.items[kept++] = *row;
    }
    ranking->rows.count = kept;
    hdx_vec_sort(&ranking->rows, compare_rows);
}

const hdx_row *hdx_ranking_find(const hdx_ranking *ranking, const hdx_ranking *other, size_t index)
{
    const hdx_bytes key = hdx_set_member(&other->keys, (uint32_t)index);
    const uint32_t id = hdx_set_find(&ranking->keys, key.data, key.size);
    return id == HDX_NO_ID ? NULL : &ranking->rows.items[id];
}

uint32_t hdx_ranking_find_site(const hdx_ranking *ranking, uint32_t frame)
{
    const hdx_row_key key = key_of(ranking, &(hdx_stack){0}, frame);
    return hdx_set_find(&ranking->keys, &key, sizeof key);
}

hdx_place hdx_row_place(const hdx_ranking *ranking, const hdx_row *row)
{
    if (ranking->grouping == HDX_GROUP_BY_FUNCTION)
        return hdx_place_of_function(&ranking->view->names, row->frame);
    return hdx_place_of_frame(&ranking->view->names, row->frame);
}

static hdx_frame_walk walk_row(const hdx_ranking *ranking, const hdx_row *row)
{
    const uint32_t *callers = row->caller_count ? ranking->callers.items + row->callers_at : NULL;
    return hdx_walk_outwards(ranking->view->catalog,
                             (hdx_stack){row->site, row->caller_count, callers});
}

hdx_status hdx_note_row(hdx_disambiguator *disambiguator, const hdx_ranking *ranking,
                        const hdx_row *row, hdx_error *err)
{
    const hdx_place place = hdx_row_place(ranking, row);
    return hdx_disambiguator_note(disambiguator, &place, err);
}

void hdx_grid_row_place(hdx_grid *grid, const hdx_ranking *ranking, const hdx_row *row,
                        hdx_disambiguator *disambiguator)
{
    hdx_place place = hdx_row_place(ranking, row);
    hdx_disambiguator_tell_apart(disambiguator, &place);
    hdx_grid_place(grid, HDX_INK_PLAIN, &place);
    if (ranking->grouping != HDX_GROUP_BY_CONTEXT)
        return;
    hdx_frame_walk walk = walk_row(ranking, row);
    bool is_caller = false;
    for (uint32_t frame; (frame = hdx_walk_next(&walk)) != HDX_NO_ID;) {
        if (is_caller) {
            place = hdx_place_of_frame(&ranking->view->names, frame);
            hdx_grid_blanks(grid, grid->column_count - 2);
            hdx_grid_place(grid, HDX_INK_FAINT, &place);
        }
        is_caller |= frame == row->frame;
    }
}

void hdx_json_row_place(hdx_json *json, const hdx_ranking *ranking, const hdx_row *row)
{
    hdx_place place = hdx_row_place(ranking, row);
    hdx_json_place(json, &place);
    if (ranking->grouping != HDX_GROUP_BY_CONTEXT)
        return;
    hdx_json_array(json, "stack");
    hdx_frame_walk walk = walk_row(ranking, row);
    for (uint32_t frame; (frame = hdx_walk_next(&walk)) != HDX_NO_ID;)
        hdx_json_frame(json, &ranking->view->names, frame);
    hdx_json_end_array(json);
}

const char *hdx_grouping_name(hdx_grouping grouping)
{
    static const char *const names[] = {"site", "function", "context"};
    return names[grouping];
}
