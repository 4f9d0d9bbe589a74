#include "llvm/read_stacks.h"

#include "model/limits.h"

#include <inttypes.h>

enum {
    WORD = sizeof(uint32_t)
};

/* `room` is how many ids the bytes at hand could hold. */
static hdx_status begin_stack(hdx_llvm_pages *pages, uint64_t offset, uint64_t count, uint64_t room,
                              hdx_u64_vec *ids, hdx_error *err)
{
    if (count > room)
        return hdx_llvm_fail(pages, "stacks", offset, "a count exceeds the bytes that remain", err);
    if (count > HDX_MAX_FRAMES)
        return hdx_fail_at(err, HDX_ERR_LIMIT, pages->file->name, "stacks", offset,
                           "a stack of %" PRIu64 " frames passes the limit of %d", count,
                           HDX_MAX_FRAMES);
    pages->effort += count;
    HDX_TRY(hdx_vec_reserve(pages->env, ids, count, err));
    ids->count = count;
    return HDX_OK;
}

static hdx_status read_list(hdx_llvm_pages *pages, uint64_t offset, uint64_t count,
                            hdx_u64_vec *ids, hdx_error *err)
{
    HDX_TRY(begin_stack(pages, offset, count, (pages->file->size - offset) / 8, ids, err));
    for (size_t i = 0; i < count; i++)
        HDX_TRY(hdx_llvm_peek_u64(pages, offset + 8 * i, &ids->items[i], err));
    return HDX_OK;
}

static hdx_status find_item(const hdx_table *table, hdx_llvm_pages *pages, uint64_t id,
                            hdx_table_item *item, hdx_error *err)
{
    const hdx_status status = hdx_table_find(table, pages, id, id, item, err);
    if (status != HDX_NOT_FOUND)
        return status;
    return hdx_fail_at(err, HDX_ERR_CORRUPT, table->file, table->section, table->directory,
                       "truncated or damaged: id %#" PRIx64 " is in use, but not in its table", id);
}

static hdx_status read_from_table(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t id,
                                  hdx_u64_vec *ids, hdx_error *err)
{
    hdx_table_item item;
    HDX_TRY(find_item(&map->stacks, pages, id, &item, err));
    if ((item.end - item.data) % 8)
        return hdx_llvm_fail(pages, "stacks", item.data, "a stack ends inside a frame id", err);
    return read_list(pages, item.data, (item.end - item.data) / 8, ids, err);
}

static inline hdx_status read_word(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t offset,
                                   uint32_t *word, hdx_error *err)
{
    if (offset + WORD > map->stack_array.end)
        return hdx_llvm_fail(pages, "stacks", offset, "a stack leaves its array", err);
    const uint8_t *bytes;
    HDX_TRY(hdx_llvm_peek(pages, offset, WORD, &bytes, err));
    *word = hdx_load_u32(bytes);
    return HDX_OK;
}

static hdx_status read_from_array(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t index,
                                  hdx_u64_vec *ids, hdx_error *err)
{
    uint64_t at = map->stack_array.start + index * WORD;
    uint32_t count, word;
    HDX_TRY(read_word(map, pages, at, &count, err));
    HDX_TRY(begin_stack(pages, at, count, (map->stack_array.end - at) / WORD, ids, err));
    for (uint32_t i = 0; i < count; i++) {
        at += WORD;
        HDX_TRY(read_word(map, pages, at, &word, err));
        if (word > INT32_MAX) {
            at += (uint64_t)(0 - word) * WORD;
            HDX_TRY(read_word(map, pages, at, &word, err));
            if (word > INT32_MAX)
                return hdx_llvm_fail(pages, "stacks", at, "a jump leads to a jump", err);
        }
        ids->items[i] = word;
    }
    return HDX_OK;
}

hdx_status hdx_llvm_read_stack(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t reference,
                               hdx_u64_vec *ids, hdx_error *err)
{
    if (map->dialect.has_arrays)
        return read_from_array(map, pages, reference, ids, err);
    if (map->dialect.reference_size)
        return read_from_table(map, pages, reference, ids, err);
    uint64_t count;
    HDX_TRY(hdx_llvm_peek_u64(pages, reference, &count, err));
    return read_list(pages, reference + 8, count, ids, err);
}

static inline hdx_status locate_frame(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t id,
                                      uint64_t *offset, hdx_error *err)
{
    if (map->dialect.has_arrays) {
        *offset = map->frame_array.start + id * HDX_LLVM_FRAME_SIZE;
        if (*offset + HDX_LLVM_FRAME_SIZE <= map->frame_array.end)
            return HDX_OK;
        return hdx_llvm_fail(pages, "frames", map->frame_array.end,
                             "a stack names a frame past the last", err);
    }
    hdx_table_item item;
    HDX_TRY(find_item(&map->frames, pages, id, &item, err));
    *offset = item.data;
    if (item.end - item.data != HDX_LLVM_FRAME_SIZE)
        return hdx_llvm_fail(pages, "frames", item.data, "a frame has the wrong size", err);

    /* One bucket may hold all frames, and one stack may name them all. */
    return hdx_llvm_check_effort(pages, err);
}

hdx_status hdx_llvm_read_frames(const hdx_llvm_map *map, hdx_llvm_pages *pages, const uint64_t *ids,
                                size_t count, hdx_llvm_frames *frames, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(pages->env, frames, count, err));
    frames->count = count;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset;
        const uint8_t *bytes;
        HDX_TRY(locate_frame(map, pages, ids[i], &offset, err));
        HDX_TRY(hdx_llvm_peek(pages, offset, HDX_LLVM_FRAME_SIZE, &bytes, err));
        if (bytes[16] > 1)
            return hdx_llvm_fail(pages, "frames", offset, "an inline flag is not 0 or 1", err);
        frames->items[i] = (hdx_frame){hdx_load_u64(bytes), hdx_load_u32(bytes + 8),
                                       hdx_load_u32(bytes + 12), bytes[16]};
    }
    return HDX_OK;
}

void hdx_llvm_stack_free(const hdx_env *env, hdx_llvm_stack *stack)
{
    hdx_vec_free(env, &stack->ids);
    hdx_vec_free(env, &stack->frames);
}

hdx_status hdx_llvm_resolve(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t reference,
                            hdx_llvm_stack *stack, hdx_error *err)
{
    if (stack->is_known && stack->reference == reference)
        return HDX_OK;
    stack->is_known = false;
    HDX_TRY(hdx_llvm_read_stack(map, pages, reference, &stack->ids, err));
    HDX_TRY(
        hdx_llvm_read_frames(map, pages, stack->ids.items, stack->ids.count, &stack->frames, err));
    stack->is_known = true;
    stack->reference = reference;
    return HDX_OK;
}
