#include "heap/hdx/write_batch.h"

#include "base/varints.h"

hdx_context_batch hdx_context_batch_new(const hdx_env *env)
{
    hdx_context_batch batch = {.counters.env = env};
    for (size_t i = 0; i < HDX_STACK_COLUMNS; i++)
        batch.stacks[i].env = env;
    return batch;
}

void hdx_context_batch_free(hdx_context_batch *batch)
{
    for (size_t i = 0; i < HDX_STACK_COLUMNS; i++)
        hdx_buffer_free(&batch->stacks[i]);
    hdx_buffer_free(&batch->counters);
}

static void end_group(hdx_context_batch *batch)
{
    if (batch->group_size)
        hdx_put_varint(&batch->stacks[HDX_GROUPS], batch->group_size);
    batch->group_size = 0;
    batch->depth = 0;
}

static void begin_group(hdx_context_batch *batch, const hdx_context *context)
{
    end_group(batch);
    hdx_buffer *out = &batch->stacks[HDX_GROUPS];
    hdx_put_varint(out, (uint64_t)context->stack.site << 1 | context->is_explicit);
    if (context->is_explicit)
        hdx_put_u64(out, context->owner);
}

static void add_stack(hdx_context_batch *batch, const hdx_stack *stack, uint32_t shared)
{
    const uint32_t added = stack->caller_count - shared;
    hdx_put_varint(&batch->stacks[HDX_DROPPED], batch->depth - shared);
    hdx_put_varint(&batch->stacks[HDX_ADDED], added);
    batch->depth = stack->caller_count;

    hdx_buffer *out = &batch->stacks[HDX_CALLERS];
    uint8_t *at = hdx_buffer_reserve(out, (size_t)added * HDX_MAX_VARINT_SIZE);
    if (!at)
        return;
    for (uint32_t i = shared; i < stack->caller_count; i++)
        at = hdx_store_varint(at, stack->callers[i]);
    hdx_buffer_end_at(out, at);
}

static hdx_bytes add_counters(hdx_buffer *out, hdx_bytes packed)
{
    if (!(hdx_packed_fields(packed) & HDX_FIELDS_HISTOGRAM)) {
        hdx_put_bytes(out, packed.data, packed.size);
        return (hdx_bytes){0};
    }
    const uint8_t *at = packed.data;
    uint32_t fields = (uint32_t)hdx_load_varint(&at);
    while (hdx_take_field(&fields))
        (void)hdx_load_varint(&at);
    hdx_put_bytes(out, packed.data, (size_t)(at - packed.data));
    (void)hdx_load_varint(&at);
    const hdx_bytes entries = {at, packed.size - (size_t)(at - packed.data)};
    hdx_put_varint(out, entries.size);
    return entries;
}

hdx_bytes hdx_context_batch_add(hdx_context_batch *batch, const hdx_context *context,
                                uint64_t histogram_offset)
{
    const bool is_first = batch->count++ == 0;
    if (is_first)
        batch->first_histogram = histogram_offset;
    if (is_first || context->change == HDX_NEW_GROUP)
        begin_group(batch, context);
    batch->group_size++;
    add_stack(batch, &context->stack, is_first ? 0 : context->shared);
    return add_counters(&batch->counters, context->counters);
}

void hdx_encoder_init(hdx_encoder *encoder, const hdx_env *env)
{
    *encoder = (hdx_encoder){0};
    for (size_t i = 0; i < HDX_COUNTER_COLUMNS; i++)
        encoder->columns[i].env = env;
}

void hdx_encoder_free(hdx_encoder *encoder)
{
    for (size_t i = 0; i < HDX_COUNTER_COLUMNS; i++)
        hdx_buffer_free(&encoder->columns[i]);
}

/* Fills the window from packed counters, and gives the end of those that it took. */
static const uint8_t *fill_window(hdx_window *window, const uint8_t *at)
{
    for (size_t row = 0, rows = window->rows; row < rows; row++) {
        const uint64_t mask = window->values[HDX_MASK][row] = hdx_load_varint(&at);
        HDX_FOR_EACH_FIELD (field)
            window->values[field][row] = mask & HDX_FIELD_BIT(field) ? hdx_load_varint(&at) : 0;
        uint32_t rare = (uint32_t)mask & ~HDX_FIELDS_ALL;
        for (hdx_field field; (field = hdx_take_field(&rare));)
            window->values[field][row] = hdx_load_varint(&at);
        window->values[HDX_HISTOGRAM_BYTES][row] =
            mask & HDX_FIELDS_HISTOGRAM ? hdx_load_varint(&at) : 0;
    }
    hdx_window_derive(window);
    return at;
}

static void put_waiting_zeros(hdx_encoder *encoder, size_t column)
{
    if (encoder->zeros[column])
        hdx_put_zeros(&encoder->columns[column], encoder->zeros[column]);
    encoder->zeros[column] = 0;
}

static void extend_column(hdx_encoder *encoder, size_t column)
{
    const size_t rows = encoder->window.rows;
    uint64_t stored[HDX_WINDOW_ROWS];
    if (hdx_column_encode(column, &encoder->window, stored)) {
        put_waiting_zeros(encoder, column);
        hdx_put_varints(&encoder->columns[column], stored, rows);
    } else {
        encoder->zeros[column] += rows;
    }
}

static void encode_counters(const hdx_context_batch *batch, hdx_encoder *encoder, uint32_t usual)
{
    hdx_window *window = &encoder->window;
    memset(encoder->zeros, 0, sizeof encoder->zeros);
    for (size_t row = 0; row < HDX_WINDOW_ROWS; row++)
        window->values[HDX_USUAL_MASK][row] = usual;
    const uint8_t *at = batch->counters.data;
    for (size_t done = 0; done < batch->count; done += window->rows) {
        window->rows = HDX_MIN(batch->count - done, (size_t)HDX_WINDOW_ROWS);
        at = fill_window(window, at);
        for (size_t column = 0; column < HDX_COUNTER_COLUMNS; column++)
            extend_column(encoder, column);
    }
    for (size_t column = 0; column < HDX_COUNTER_COLUMNS; column++)
        if (encoder->columns[column].size)
            put_waiting_zeros(encoder, column);
}

/* Moves columns into a block. */
static void put_columns(hdx_buffer *out, hdx_buffer *columns, size_t count)
{
    for (hdx_buffer *column = columns; column < columns + count; column++) {
        hdx_put_varint(out, column->size);
        hdx_put_bytes(out, column->data, column->size);
        out->failed |= column->failed;
        column->size = 0;
    }
}

static bool are_empty(const hdx_buffer *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (columns[i].size || columns[i].failed)
            return false;
    return true;
}

hdx_status hdx_context_batch_encode(hdx_context_batch *batch, hdx_encoder *encoder,
                                    hdx_buffer *core, hdx_buffer *details, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&batch->counters, err));
    const uint32_t usual = hdx_packed_fields(hdx_buffer_bytes(&batch->counters));
    end_group(batch);
    encode_counters(batch, encoder, usual);
    batch->count = batch->counters.size = 0;

    hdx_put_varint(core, usual);
    put_columns(core, batch->stacks, HDX_STACK_COLUMNS);
    put_columns(core, encoder->columns, HDX_CORE_COLUMNS);
    hdx_buffer *rest = encoder->columns + HDX_CORE_COLUMNS;
    if (!are_empty(rest, HDX_COUNTER_COLUMNS - HDX_CORE_COLUMNS)) {
        hdx_put_varint(details, batch->first_histogram);
        put_columns(details, rest, HDX_COUNTER_COLUMNS - HDX_CORE_COLUMNS);
    }
    HDX_TRY(hdx_buffer_check(core, err));
    return hdx_buffer_check(details, err);
}
