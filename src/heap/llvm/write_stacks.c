#include "heap/llvm/write_stacks.h"

#include "heap/llvm/write_table.h"

/* An item of the stack table has no word for the length of its key. */
enum {
    DATA_SIZE_AT = 8,
    STACK_HEAD_SIZE = 24
};

void hdx_llvm_stacks_init(hdx_llvm_stacks *stacks, const hdx_llvm_dialect *dialect,
                          const hdx_catalog *catalog, hdx_spool *spool, hdx_sink *out)
{
    *stacks = (hdx_llvm_stacks){
        .dialect = dialect,
        .catalog = catalog,
        .spool = spool,
        .array = {.catalog = catalog, .spool = spool, .out = out, .chunk.env = out->bytes.env},
        .pending.env = out->bytes.env};
}

void hdx_llvm_stacks_free(hdx_llvm_stacks *stacks)
{
    hdx_llvm_array_free(&stacks->array);
    hdx_buffer_free(&stacks->pending);
    hdx_tape_free(stacks->spool, &stacks->items);
}

static uint64_t count_frames(const hdx_catalog *catalog, const hdx_stack *stack)
{
    uint64_t count = hdx_catalog_chain(catalog, stack->site).length;
    for (uint32_t i = 0; i < stack->caller_count; i++)
        count += hdx_catalog_chain(catalog, stack->callers[i]).length;
    return count;
}

static void put_chain(hdx_chain chain, hdx_buffer *out)
{
    uint8_t *room = hdx_buffer_extend(out, 8 * chain.length);
    for (size_t i = 0; room && i < chain.length; i++)
        hdx_store_u64(room + 8 * i, chain.frames[i]);
}

static void put_frame_ids(const hdx_catalog *catalog, const hdx_stack *stack, hdx_buffer *out)
{
    put_chain(hdx_catalog_chain(catalog, stack->site), out);
    for (uint32_t i = stack->caller_count; i-- > 0;)
        put_chain(hdx_catalog_chain(catalog, stack->callers[i]), out);
}

hdx_status hdx_llvm_stacks_add(hdx_llvm_stacks *stacks, const hdx_stack *stack, uint32_t shared,
                               uint64_t *ticket, hdx_error *err)
{
    if (stacks->dialect->has_arrays)
        return hdx_llvm_array_add(&stacks->array, stack, shared, ticket, err);
    *ticket = stacks->count++;
    if (stacks->dialect->reference_size == 0)
        return HDX_OK;
    hdx_put_u64(&stacks->pending, *ticket);
    hdx_put_u64(&stacks->pending, 8 * count_frames(stacks->catalog, stack));
    hdx_put_u64(&stacks->pending, *ticket);
    put_frame_ids(stacks->catalog, stack, &stacks->pending);
    return hdx_tape_drain(stacks->spool, &stacks->items, &stacks->pending, err);
}

void hdx_llvm_put_reference(const hdx_llvm_stacks *stacks, const hdx_stack *stack, uint64_t ticket,
                            hdx_buffer *out)
{
    if (stacks->dialect->has_arrays) {
        hdx_put_u32(out, (uint32_t)ticket);
    } else if (stacks->dialect->reference_size) {
        hdx_put_u64(out, ticket);
    } else {
        hdx_put_u64(out, count_frames(stacks->catalog, stack));
        put_frame_ids(stacks->catalog, stack, out);
    }
}

uint64_t hdx_llvm_reference_size(const hdx_llvm_stacks *stacks, const hdx_stack *stack)
{
    const uint8_t fixed = stacks->dialect->reference_size;
    return fixed ? fixed : 8 + 8 * count_frames(stacks->catalog, stack);
}

static void put_frame(hdx_frame frame, hdx_buffer *out)
{
    hdx_put_u64(out, frame.function);
    hdx_put_u32(out, frame.line_offset);
    hdx_put_u32(out, frame.column);
    hdx_put_u8(out, frame.is_inline);
}

hdx_status hdx_llvm_write_frame_array(const hdx_llvm_stacks *stacks, hdx_sink *out, hdx_error *err)
{
    for (uint32_t id = 0; id < hdx_set_count(&stacks->catalog->frames); id++) {
        put_frame(hdx_catalog_frame(stacks->catalog, id), &out->bytes);
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return HDX_OK;
}

static hdx_status emit_frame(void *context, size_t id, hdx_sink *out, hdx_error *err)
{
    const hdx_llvm_stacks *stacks = context;
    hdx_llvm_put_item(&out->bytes, id, HDX_LLVM_FRAME_SIZE);
    put_frame(hdx_catalog_frame(stacks->catalog, (uint32_t)id), &out->bytes);
    return hdx_buffer_check(&out->bytes, err);
}

hdx_status hdx_llvm_write_frame_table(hdx_llvm_stacks *stacks, hdx_sink *out, uint64_t *directory,
                                      hdx_error *err)
{
    const hdx_table_items frames = {
        .count = hdx_set_count(&stacks->catalog->frames), .context = stacks, .emit = emit_frame};
    return hdx_llvm_write_table(frames, stacks->spool, out, directory, err);
}

typedef struct stack_items {
    hdx_tape_reader tape;
    hdx_bytes rest; /* of the block at hand */
} stack_items;

/* Items that are their own hashes are asked for in order. */
static hdx_status emit_stack(void *context, size_t id, hdx_sink *out, hdx_error *err)
{
    (void)id;
    stack_items *items = context;
    if (items->rest.size == 0)
        HDX_TRY(hdx_tape_next(&items->tape, &items->rest, err));
    const hdx_bytes item = {
        items->rest.data,
        (size_t)(STACK_HEAD_SIZE + hdx_load_u64(items->rest.data + DATA_SIZE_AT))};
    items->rest = (hdx_bytes){item.data + item.size, items->rest.size - item.size};
    return hdx_sink_write(out, item, err);
}

hdx_status hdx_llvm_write_stack_table(hdx_llvm_stacks *stacks, hdx_sink *out, uint64_t *directory,
                                      hdx_error *err)
{
    HDX_TRY(hdx_tape_flush(stacks->spool, &stacks->items, &stacks->pending, err));
    stack_items items = {.tape = hdx_tape_consume(stacks->spool, &stacks->items)};
    const hdx_table_items table = {
        .count = (size_t)stacks->count, .context = &items, .emit = emit_stack};
    const hdx_status status = hdx_llvm_write_table(table, stacks->spool, out, directory, err);
    hdx_tape_reader_close(&items.tape);
    return status;
}
