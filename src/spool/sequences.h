/* Sorted sequences on tapes, and their merge. An item is stored as two varints, the bytes that it
   shares with the one before and the size of the rest, and then that rest. */
#pragma once

#include "spool/spool.h"

typedef struct hdx_sorted_item {
    hdx_bytes bytes;
    size_t shared; /* how many bytes begin both this item and the one before */
} hdx_sorted_item;

/* The item is followed by HDX_COPY_SLACK bytes that may be read. */
static inline hdx_status hdx_sequence_append(hdx_spool *spool, hdx_tape *sequence,
                                             hdx_buffer *pending, hdx_sorted_item item,
                                             hdx_error *err)
{
    const hdx_bytes rest = {item.bytes.data + item.shared, item.bytes.size - item.shared};
    uint8_t *at = hdx_buffer_reserve(pending, 2 * HDX_MAX_VARINT_SIZE + HDX_COPY_SLACK + rest.size);
    if (!at)
        return hdx_fail_memory(err);
    at = hdx_store_varint(hdx_store_varint(at, item.shared), rest.size);
    hdx_buffer_end_at(pending, hdx_copy_short(at, rest));
    return hdx_tape_drain(spool, sequence, pending, err);
}

enum {
    HDX_MAX_SEQUENCES = 1 << 20 /* in one merge */
};

typedef struct hdx_sequence_merge hdx_sequence_merge;

/* Takes the sequences over and leaves them empty, unless it fails first. After any result, `*out`
   is to be freed. */
hdx_status hdx_sequence_merge_new(const hdx_env *env, hdx_spool *spool, hdx_tape *sequences,
                                  size_t count, hdx_sequence_merge **out, hdx_error *err);
void hdx_sequence_merge_free(hdx_sequence_merge *merge);

/* Gives an item that is valid until the next call, or HDX_END. */
hdx_status hdx_sequence_merge_next(hdx_sequence_merge *merge, hdx_sorted_item *item,
                                   hdx_error *err);
