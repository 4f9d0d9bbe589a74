#include "report/llvm/samples.h"

#include "samples/model/pack.h"
#include "samples/text/print.h"

hdx_status hdx_listed_samples_open(const hdx_inputs *inputs, uint32_t discriminator_mask,
                                   bool is_flow_sensitive, hdx_listed_samples *listed,
                                   hdx_error *err)
{
    *listed = (hdx_listed_samples){0};
    HDX_TRY(hdx_inputs_open(inputs, NULL, &listed->reader, err));
    if (!hdx_samples_reader_of(listed->reader)) {
        hdx_error_set(err, HDX_ERR_FORMAT, hdx_inputs_get(inputs, 0, NULL), NULL, HDX_NO_OFFSET,
                      "it holds no samples");
        hdx_error_hint(err, "`heapdex info` tells what it does hold");
        return HDX_ERR_FORMAT;
    }
    HDX_TRY(hdx_samples_cursor_new(listed->reader, &listed->cursor, err));
    const hdx_samples_info *info = &listed->cursor->reader->info;
    if (info->section_count)
        is_flow_sensitive = info->flags & HDX_SAMPLES_FLOW_SENSITIVE;
    if (discriminator_mask && is_flow_sensitive)
        hdx_samples_cursor_mask(listed->cursor, discriminator_mask);
    return HDX_OK;
}

void hdx_listed_samples_close(hdx_listed_samples *listed)
{
    hdx_samples_cursor_free(listed->cursor);
    hdx_reader_close(listed->reader);
}

static int compare_rows(const void *a, const void *b)
{
    return HDX_ORDER(((const hdx_sample_row *)b)->weight, ((const hdx_sample_row *)a)->weight);
}

void hdx_sort_sample_rows(hdx_sample_rows *rows)
{
    hdx_vec_sort(rows, compare_rows);
}

/* libstdc++ puts a new member first in its bucket, and a new bucket first of all. */
static hdx_status insert_rows(const hdx_samples_reader *reader, hdx_sample_rows *rows,
                              uint32_t bucket_count, hdx_error *err)
{
    uint32_t *opened = hdx_new_array(&reader->env, uint32_t, bucket_count);
    if (!opened)
        return hdx_fail_memory(err);
    for (uint32_t i = 0; i < rows->count; i++) {
        uint32_t *turn = &opened[reader->guids.items[rows->items[i].rank] % bucket_count];
        *turn = *turn ? *turn : i + 1;
        rows->items[i].weight = (uint64_t)*turn << 32 | i;
    }
    hdx_free(&reader->env, opened);
    hdx_sort_sample_rows(rows);
    return HDX_OK;
}

hdx_status hdx_list_sample_rows(const hdx_samples_reader *reader, hdx_sample_rows *rows,
                                hdx_error *err)
{
    static const uint32_t bucket_counts[] = {
        13,    29,    59,    127,    257,    541,    1109,    2357,    5087,    10273,
        20753, 42043, 85229, 172933, 351061, 712697, 1447153, 2938679, 5967347, 12117689};
    /* The hashes of contexts differ among builds of LLVM, so they stay in the order of the file. */
    const bool is_hashed = !(reader->info.flags & HDX_SAMPLES_CONTEXTS);
    for (size_t i = 0, growths = 0; i < reader->ranks.count; i++) {
        HDX_TRY(
            hdx_vec_push(&reader->env, rows, ((hdx_sample_row){0, reader->ranks.items[i]}), err));
        if (is_hashed && growths < HDX_COUNT_OF(bucket_counts) &&
            rows->count == HDX_MIN(bucket_counts[growths], reader->ranks.count))
            HDX_TRY(insert_rows(reader, rows, bucket_counts[growths++], err));
    }
    return HDX_OK;
}

void hdx_pad_to(hdx_buffer *out, size_t start, size_t column)
{
    do
        hdx_put_u8(out, ' ');
    while (out->size - start < column && !out->failed);
}

void hdx_put_ranked_context(hdx_buffer *out, const hdx_samples_reader *reader, uint32_t rank)
{
    const hdx_bytes key = hdx_set_member(&reader->keys, rank);
    const size_t last = key.size / HDX_SAMPLES_FRAME_SIZE - 1;
    for (size_t i = 0; i < last; i++)
        hdx_samples_put_caller(out, &reader->names, hdx_samples_key_frame(key.data, i));
    hdx_samples_put_name(out, &reader->names, hdx_samples_key_frame(key.data, last).name);
}
