/* Contexts on their way into the file. Gathering them is little more than copying, since it holds
   up the source; encoding is the rest of the work, for any thread. */
#pragma once

#include "heap/hdx/columns.h"
#include "heap/model/source.h"

/* Made by hdx_context_batch_new(). */
typedef struct hdx_context_batch {
    size_t count;
    hdx_buffer stacks[HDX_STACK_COLUMNS];
    hdx_buffer counters; /* packed, with the size of each histogram in place of its entries */
    uint64_t first_histogram;
    uint64_t group_size; /* of the last group, which its column does not tell yet */
    uint32_t depth;      /* of the last context */
} hdx_context_batch;

/* The room that encoding needs. */
typedef struct hdx_encoder {
    hdx_window window;
    hdx_buffer columns[HDX_COUNTER_COLUMNS];
    size_t zeros[HDX_COUNTER_COLUMNS]; /* at its end, unwritten: a column of zeros stays empty */
} hdx_encoder;

hdx_context_batch hdx_context_batch_new(const hdx_env *env);
void hdx_context_batch_free(hdx_context_batch *batch);

/* Gives the entries of the context's histogram, which are to be stored at `histogram_offset`. */
hdx_bytes hdx_context_batch_add(hdx_context_batch *batch, const hdx_context *context,
                                uint64_t histogram_offset);

void hdx_encoder_init(hdx_encoder *encoder, const hdx_env *env);
void hdx_encoder_free(hdx_encoder *encoder);

/* Appends a batch's two blocks to `core` and `details`, and leaves the batch empty. */
hdx_status hdx_context_batch_encode(hdx_context_batch *batch, hdx_encoder *encoder,
                                    hdx_buffer *core, hdx_buffer *details, hdx_error *err);
