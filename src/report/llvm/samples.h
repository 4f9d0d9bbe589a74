/* What the listings of samples have in common. */
#pragma once

#include "base/sink.h"
#include "samples/reader/cursor.h"

#include <heapdex/inputs.h>

/* All zeros is a closed one. */
typedef struct hdx_listed_samples {
    hdx_reader *reader;
    hdx_samples_cursor *cursor;
} hdx_listed_samples;

/* After any result, it is to be closed. */
hdx_status hdx_listed_samples_open(const hdx_inputs *inputs, uint32_t discriminator_mask,
                                   bool is_flow_sensitive, hdx_listed_samples *listed,
                                   hdx_error *err);
void hdx_listed_samples_close(hdx_listed_samples *listed);

typedef struct hdx_sample_row {
    uint64_t weight;
    uint32_t rank;
} hdx_sample_row;

typedef HDX_VEC(hdx_sample_row) hdx_sample_rows;

/* Gives a row for each record, in the order of LLVM's hash table. That decides among equals. */
hdx_status hdx_list_sample_rows(const hdx_samples_reader *reader, hdx_sample_rows *rows,
                                hdx_error *err);

/* By falling weight; equals stay as they are. */
void hdx_sort_sample_rows(hdx_sample_rows *rows);

/* Appends blanks up to a column of the line that begins at `start`, and at least one. */
void hdx_pad_to(hdx_buffer *out, size_t start, size_t column);

/* Appends the context of a rank. */
void hdx_put_ranked_context(hdx_buffer *out, const hdx_samples_reader *reader, uint32_t rank);

/* Print the function that the cursor has loaded, measured, and with its targets ranked. */
hdx_status hdx_dump_samples(const hdx_samples_cursor *cursor, hdx_sink *sink, hdx_error *err);
hdx_status hdx_dump_samples_as_json(const hdx_samples_cursor *cursor, hdx_sink *sink,
                                    hdx_error *err);
