#include "heap/hdx/write_rows.h"

enum {
    WORD = 8,
    WORD_BITS = 64
};

/* Gives how many cells there are, up to the last that is ever not 0. */
static size_t find_widths(size_t count, hdx_row_maker make_row, void *context,
                          uint8_t widths[HDX_MAX_CELLS])
{
    uint64_t cells[HDX_MAX_CELLS] = {0}, bits[HDX_MAX_CELLS] = {0};
    for (size_t number = 0; number < count; number++) {
        make_row(context, number, cells);
        for (size_t i = 0; i < HDX_MAX_CELLS; i++)
            bits[i] |= cells[i];
    }
    size_t used = 0;
    for (size_t i = 0; i < HDX_MAX_CELLS; i++) {
        widths[i] = (uint8_t)(bits[i] ? WORD_BITS - __builtin_clzll(bits[i]) : 0);
        used = bits[i] ? i + 1 : used;
    }
    return used;
}

/* It stores whole words, and so needs one more than the row has. */
static void store_row(uint8_t *at, const uint64_t *cells, const uint8_t *widths, size_t used)
{
    uint64_t word = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < used; i++) {
        word |= cells[i] << filled;
        if (filled + widths[i] >= WORD_BITS) {
            hdx_store_u64(at, word);
            at += WORD;
            word = filled ? cells[i] >> (WORD_BITS - filled) : 0;
        }
        filled = (filled + widths[i]) % WORD_BITS;
    }
    hdx_store_u64(at, word);
}

hdx_status hdx_write_rows(hdx_packer *packer, hdx_section_kind kind, size_t count,
                          hdx_row_maker make_row, void *context, hdx_error *err)
{
    uint8_t widths[HDX_MAX_CELLS];
    const size_t used = find_widths(count, make_row, context, widths), size = hdx_row_size(widths);
    hdx_packer_begin_rows(packer, kind, widths);
    hdx_sink *out = hdx_packer_sink(packer, kind);
    uint64_t cells[HDX_MAX_CELLS] = {0};
    for (size_t number = 0; number < count; number++) {
        uint8_t *room = hdx_buffer_reserve(&out->bytes, size + WORD);
        if (!room)
            return hdx_fail_memory(err);
        make_row(context, number, cells);
        store_row(room, cells, widths, used);
        out->bytes.size += size;
        HDX_TRY(hdx_sink_drain(out, err));
    }
    HDX_TRY(hdx_sink_flush(out, err));
    return hdx_packer_end_section(packer, kind, count, err);
}

static void make_number(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    const hdx_u64_vec *numbers = context;
    cells[0] = numbers->items[number];
}

hdx_status hdx_write_numbers(hdx_packer *packer, hdx_section_kind kind, hdx_u64_vec *numbers,
                             hdx_error *err)
{
    return hdx_write_rows(packer, kind, numbers->count, make_number, numbers, err);
}
