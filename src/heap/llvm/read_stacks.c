#include "heap/llvm/read_stacks.h"

#include "base/limits.h"

#include <inttypes.h>

enum {
    WORD = sizeof(uint32_t),
    LEAST_CAPACITY = 256
};

typedef struct decoder {
    const hdx_llvm_map *map;
    hdx_llvm_pages *pages;
    hdx_llvm_stack *stack;
    size_t known; /* marks that are those of the stack before */
} decoder;

void hdx_llvm_stack_free(const hdx_env *env, hdx_llvm_stack *stack)
{
    hdx_free(env, stack->room);
    hdx_free(env, stack->marks);
    *stack = (hdx_llvm_stack){0};
}

static hdx_status grow(decoder *self, size_t count, hdx_error *err)
{
    const hdx_env *env = self->pages->env;
    hdx_llvm_stack *stack = self->stack;
    const size_t capacity = HDX_MAX(count + count / 2, LEAST_CAPACITY);
    hdx_llvm_stack_free(env, stack);
    self->known = 0;
    stack->room = hdx_alloc(env, capacity * sizeof *stack->room);
    stack->marks = hdx_alloc(env, capacity * sizeof *stack->marks);
    if (!stack->room || !stack->marks)
        return hdx_fail_memory(err);
    stack->capacity = capacity;
    return HDX_OK;
}

/* `most` is how many frames the bytes after `offset` could name. */
static hdx_status begin_stack(decoder *self, uint64_t offset, uint64_t count, uint64_t most,
                              hdx_error *err)
{
    if (count > most)
        return hdx_llvm_fail(self->pages, "stacks", offset, "a count exceeds the bytes that remain",
                             err);
    if (count > HDX_MAX_FRAMES)
        return hdx_fail_at(err, HDX_ERR_LIMIT, self->map->file->name, "stacks", offset,
                           "a stack of %" PRIu64 " frames passes the limit of %d", count,
                           HDX_MAX_FRAMES);
    if (count >= self->stack->capacity)
        HDX_TRY(grow(self, (size_t)count, err));
    self->stack->count = (size_t)count;
    self->stack->shared = 0;
    return HDX_OK;
}

static hdx_status find_item(const decoder *self, const hdx_table *table, uint64_t id,
                            hdx_table_item *item, hdx_error *err)
{
    const hdx_status status = hdx_table_find(table, self->pages, id, id, item, err);
    if (status == HDX_NOT_FOUND)
        return hdx_fail_at(err, HDX_ERR_CORRUPT, table->file, table->section, table->directory,
                           "truncated or damaged: id %#" PRIx64 " is in use, but not in its table",
                           id);
    HDX_TRY(status);

    /* One bucket may hold all frames, and one stack may name them all. */
    return hdx_llvm_check_effort(self->pages, err);
}

/* Reads the frame at `offset` into the place that has `depth` frames outside it. */
static inline hdx_status read_frame(const decoder *self, uint64_t offset, size_t depth,
                                    hdx_error *err)
{
    const uint8_t *bytes;
    HDX_TRY(hdx_llvm_peek(self->pages, offset, HDX_LLVM_FRAME_SIZE, &bytes, err));
    if (bytes[16] > 1)
        return hdx_llvm_fail(self->pages, "frames", offset, "an inline flag is not 0 or 1", err);
    self->stack->room[self->stack->capacity - 1 - depth] = (hdx_frame){
        hdx_load_u64(bytes), hdx_load_u32(bytes + 8), hdx_load_u32(bytes + 12), bytes[16]};
    return HDX_OK;
}

static hdx_status look_up_frame(const decoder *self, uint64_t id, size_t depth, hdx_error *err)
{
    hdx_table_item item;
    HDX_TRY(find_item(self, &self->map->frames, id, &item, err));
    if (item.end - item.data != HDX_LLVM_FRAME_SIZE)
        return hdx_llvm_fail(self->pages, "frames", item.data, "a frame has the wrong size", err);
    return read_frame(self, item.data, depth, err);
}

static hdx_status read_list(decoder *self, uint64_t offset, uint64_t count, hdx_error *err)
{
    hdx_llvm_stack *stack = self->stack;
    HDX_TRY(begin_stack(self, offset, count, (self->map->file->size - offset) / 8, err));
    self->pages->effort += count;
    for (size_t depth = 0; depth < count; depth++) {
        uint64_t id;
        HDX_TRY(hdx_llvm_peek_u64(self->pages, offset + 8 * (count - 1 - depth), &id, err));
        if (depth >= self->known || stack->marks[depth] != id)
            HDX_TRY(look_up_frame(self, id, depth, err));
        else if (stack->shared == depth)
            stack->shared++;
        stack->marks[depth] = id;
    }
    return HDX_OK;
}

static hdx_status read_from_site(decoder *self, uint64_t offset, hdx_error *err)
{
    uint64_t count;
    HDX_TRY(hdx_llvm_peek_u64(self->pages, offset, &count, err));
    return read_list(self, offset + sizeof count, count, err);
}

static hdx_status read_from_table(decoder *self, uint64_t id, hdx_error *err)
{
    hdx_table_item item;
    HDX_TRY(find_item(self, &self->map->stacks, id, &item, err));
    if ((item.end - item.data) % 8)
        return hdx_llvm_fail(self->pages, "stacks", item.data, "a stack ends inside an id", err);
    return read_list(self, item.data, (item.end - item.data) / 8, err);
}

static inline hdx_status read_word(const decoder *self, uint64_t offset, uint32_t *word,
                                   hdx_error *err)
{
    if (offset + WORD > self->map->stack_array.end)
        return hdx_llvm_fail(self->pages, "stacks", offset, "a stack leaves its array", err);
    const uint8_t *bytes;
    HDX_TRY(hdx_llvm_peek(self->pages, offset, WORD, &bytes, err));
    *word = hdx_load_u32(bytes);
    return HDX_OK;
}

/* Moves `*at` to the next frame number, over a jump if there is one, and gives where that frame
   is. */
static inline hdx_status step(const decoder *self, uint64_t *at, uint64_t *frame, hdx_error *err)
{
    const hdx_extent frames = self->map->frame_array;
    uint32_t word;
    *at += WORD;
    HDX_TRY(read_word(self, *at, &word, err));
    if (word > INT32_MAX) {
        *at += (uint64_t)(0 - word) * WORD;
        HDX_TRY(read_word(self, *at, &word, err));
    }
    *frame = frames.start + (uint64_t)word * HDX_LLVM_FRAME_SIZE;
    if (word > INT32_MAX || *frame + HDX_LLVM_FRAME_SIZE > frames.end)
        return hdx_llvm_fail(self->pages, "stacks", *at, "a frame's number is too large", err);
    return HDX_OK;
}

static hdx_status read_from_array(decoder *self, uint64_t index, hdx_error *err)
{
    const hdx_extent array = self->map->stack_array;
    hdx_llvm_stack *stack = self->stack;
    uint64_t at = array.start + index * WORD, frame;
    uint32_t count;
    HDX_TRY(read_word(self, at, &count, err));
    HDX_TRY(begin_stack(self, at, count, (array.end - at) / WORD, err));
    for (size_t depth = count; depth-- > 0;) {
        HDX_TRY(step(self, &at, &frame, err));
        if (depth < self->known && stack->marks[depth] == at) {
            stack->shared = depth + 1;
            break;
        }
        stack->marks[depth] = at;
        HDX_TRY(read_frame(self, frame, depth, err));
    }
    self->pages->effort += count - stack->shared;
    return HDX_OK;
}

hdx_status hdx_llvm_resolve(const hdx_llvm_map *map, hdx_llvm_pages *pages, uint64_t reference,
                            hdx_llvm_stack *stack, hdx_error *err)
{
    if (stack->frames && stack->reference == reference) {
        stack->shared = stack->count;
        return HDX_OK;
    }
    decoder self = {map, pages, stack, stack->frames ? stack->count : 0};
    stack->frames = NULL;
    if (map->dialect.has_arrays)
        HDX_TRY(read_from_array(&self, reference, err));
    else if (map->dialect.reference_size)
        HDX_TRY(read_from_table(&self, reference, err));
    else
        HDX_TRY(read_from_site(&self, reference, err));
    stack->frames = stack->room + (stack->capacity - stack->count);
    stack->reference = reference;
    return hdx_llvm_check_effort(pages, err);
}
