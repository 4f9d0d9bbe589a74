#include "heap/hdx/write_functions.h"

#include "heap/hdx/layout.h"

enum {
    FRAMES,
    OWNERS,
    CALLS,
    SYMBOLS,
    BARE_RECORDS,
    LISTS
};

/* Structs that begin with a GUID, in that order. Merging these takes no sorting and no hashing. */
typedef struct guid_list {
    const void *items;
    size_t item_size, count, next;
} guid_list;

static guid_list list_of(const hdx_set *set, size_t item_size)
{
    return (guid_list){set->bytes.items, item_size, hdx_set_count(set), 0};
}

static uint64_t head_of(const guid_list *list)
{
    uint64_t guid;
    memcpy(&guid, (const uint8_t *)list->items + list->next * list->item_size, sizeof guid);
    return guid;
}

static bool find_least(const guid_list *lists, uint64_t *least)
{
    bool is_found = false;
    for (const guid_list *list = lists; list < lists + LISTS; list++) {
        if (list->next < list->count && (!is_found || head_of(list) < *least)) {
            *least = head_of(list);
            is_found = true;
        }
    }
    return is_found;
}

/* Moves past the items of `guid`, and tells whether any of them needs it in the file. Each frame's
   mark and each owner gives way to `number`. */
static bool take(guid_list *lists, uint64_t guid, uint32_t number, uint32_t *of_frame,
                 hdx_group *groups)
{
    bool is_needed = false;
    for (size_t i = 0; i < LISTS; i++) {
        for (guid_list *list = &lists[i]; list->next < list->count && head_of(list) == guid;
             list->next++) {
            is_needed |= i != FRAMES || of_frame[list->next];
            if (i == FRAMES)
                of_frame[list->next] = number;
            else if (i == OWNERS)
                groups[list->next].owner = number;
        }
    }
    return is_needed;
}

static void mark_frames_of_chains(const hdx_catalog *catalog, uint32_t *marks)
{
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        for (size_t i = 0; i < chain.length; i++)
            marks[chain.frames[i]] = 1;
    }
}

static size_t first_explicit(const hdx_group_vec *groups)
{
    size_t at = 0;
    while (at < groups->count && !groups->items[at].is_explicit)
        at++;
    return at;
}

hdx_status hdx_number_functions(const hdx_env *env, const hdx_catalog *catalog,
                                hdx_group_vec *groups, hdx_numbering *numbering, hdx_error *err)
{
    numbering->of_frame = hdx_new_array(env, uint32_t, hdx_set_count(&catalog->frames));
    if (!numbering->of_frame)
        return hdx_fail_memory(err);
    mark_frames_of_chains(catalog, numbering->of_frame);
    guid_list lists[LISTS] = {
        [FRAMES] = list_of(&catalog->frames, sizeof(hdx_frame_key)),
        [OWNERS] = {groups->items, sizeof(hdx_group), groups->count, first_explicit(groups)},
        [CALLS] = list_of(&catalog->calls, sizeof(hdx_call)),
        [SYMBOLS] = list_of(&catalog->symbols, sizeof(hdx_symbol)),
        [BARE_RECORDS] = list_of(&catalog->bare_records, sizeof(uint64_t))};
    hdx_u64_vec *guids = &numbering->guids;
    for (uint64_t guid = 0; find_least(lists, &guid);) {
        if (guids->count == HDX_MAX_ITEMS)
            return hdx_fail(err, HDX_ERR_LIMIT, NULL, "more than 2^31 functions");
        if (take(lists, guid, (uint32_t)guids->count, numbering->of_frame, groups->items))
            HDX_TRY(hdx_vec_push(env, guids, guid, err));
    }
    return HDX_OK;
}

void hdx_numbering_free(const hdx_env *env, hdx_numbering *numbering)
{
    hdx_vec_free(env, &numbering->guids);
    hdx_free(env, numbering->of_frame);
    numbering->of_frame = NULL;
}
