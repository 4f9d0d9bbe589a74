/* Decodes a range of an archive's contexts, and checks that they are in order. It reads only the
   columns that the wanted fields need. */
#pragma once

#include "heap/hdx/columns.h"
#include "heap/hdx/read_pager.h"
#include "heap/model/source.h"

/* Some of the column of callers, which is decoded a few contexts ahead. */
typedef struct hdx_caller_queue {
    uint32_t chains[HDX_MAX_CHAINS];
    uint32_t count;
    uint32_t next;    /* those just before it are the innermost of the context at hand */
    uint64_t refills; /* so far; each renumbers the entries */
} hdx_caller_queue;

typedef struct hdx_decoder {
    /* The context at hand. Its counters come from hdx_decoder_unpack() or hdx_decoder_pack(). */
    hdx_context context;
    uint32_t mask; /* all the fields that it has, wanted or not */

    hdx_pager *pager;
    uint32_t wanted_fields;
    uint64_t wanted_columns;
    uint64_t position, range_end; /* numbers of contexts; `position` is that of the next */
    bool has_context;             /* of this range */
    bool has_jumped;              /* to this range, so the next is not likely to follow it */
    uint32_t callers[HDX_MAX_CHAINS];

    /* The batch at hand; `batch_end` is 0 without one. */
    uint64_t batch, batch_start, batch_end;
    hdx_buffer core, details;
    hdx_scanner stacks[HDX_STACK_COLUMNS], counters[HDX_COUNTER_COLUMNS];
    uint64_t empty_columns;
    uint64_t left_in_group;
    uint64_t histogram_end; /* that of the context at hand */

    /* It may reach past the range, and then serves the next one too. */
    hdx_window window;
    size_t next_row; /* that of `position` */
    uint64_t dropped[HDX_WINDOW_ROWS], added[HDX_WINDOW_ROWS];
    hdx_caller_queue queue; /* of the window's rows alone */
    hdx_u64_vec histogram;
    hdx_buffer packed;
} hdx_decoder;

/* It begins with an empty range. */
void hdx_decoder_init(hdx_decoder *decoder, hdx_pager *pager, uint32_t wanted_fields);
void hdx_decoder_free(hdx_decoder *decoder);

/* The range must lie within the file's contexts, and begin a group. */
hdx_status hdx_decoder_seek(hdx_decoder *decoder, uint64_t first, uint64_t count, hdx_error *err);

/* Moves to the next context of the range, or gives HDX_END. After a failure, seek first. */
hdx_status hdx_decoder_next(hdx_decoder *decoder, hdx_error *err);

/* Gives the wanted fields of the context at hand. It sets no other value, so `counters` must begin
   as zeros. */
hdx_status hdx_decoder_unpack(hdx_decoder *decoder, hdx_counters *counters, hdx_error *err);

/* Sets `context.counters` to the same. */
hdx_status hdx_decoder_pack(hdx_decoder *decoder, hdx_error *err);

/* The number of a batch's first context; past the last batch, the number of contexts. */
hdx_status hdx_batch_start(hdx_pager *pager, uint64_t batch, uint64_t *start, hdx_error *err);
