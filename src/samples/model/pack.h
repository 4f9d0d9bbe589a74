/* A function as bytes, for tapes and the sorter. They begin with its *key*, which is its context,
   and which compares as LLVM orders contexts if the names are in order. */
#pragma once

#include "base/buffer.h"
#include "samples/model/function.h"

enum {
    HDX_SAMPLES_FRAME_SIZE = 13, /* in a key */
    HDX_SAMPLES_PACK_SLACK = 8   /* so many bytes must be readable after a packed function */
};

static inline size_t hdx_samples_key_size(const hdx_samples_function *function)
{
    return (function->callers.count + 1) * HDX_SAMPLES_FRAME_SIZE + 1;
}

/* Replaces the content of `key`. */
hdx_status hdx_samples_make_key(hdx_buffer *key, const hdx_samples_function *function,
                                hdx_error *err);

/* The name and place of frame number `index` of a key. The last is the function itself. */
hdx_samples_node hdx_samples_key_frame(const uint8_t *key, size_t index);

void hdx_samples_rename_key(uint8_t *key, const uint32_t *new_names);

void hdx_samples_pack(hdx_buffer *out, const hdx_samples_function *function);

/* Moves `*at` past the function. */
hdx_status hdx_samples_unpack(const uint8_t **at, hdx_samples_function *function, hdx_error *err);
