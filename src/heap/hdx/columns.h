/* A batch of contexts is stored as columns of varints. A counter's column holds how far each value
   is from what the columns before it predict, which is mostly 0. */
#pragma once

#include "base/buffer.h"
#include "heap/model/field.h"

/* The quantities that a context has: 1 to HDX_LAST_FIELD are its fields, and these are the rest. */
enum {
    HDX_ZERO = 0,
    HDX_MASK = HDX_LAST_FIELD + 1,
    HDX_MEAN_SIZE,
    HDX_MEAN_LIFETIME,
    HDX_MEAN_DENSITY,
    HDX_DENSITY,
    HDX_HISTOGRAM_BYTES,
    HDX_USUAL_MASK, /* the same throughout a batch */
    HDX_QUANTITIES
};

/* The columns that come before those of the counters. */
enum {
    HDX_GROUPS,
    HDX_DROPPED,
    HDX_ADDED,
    HDX_CALLERS,
    HDX_STACK_COLUMNS
};

enum {
    HDX_CORE_COLUMNS = 9, /* these are in the contexts section, the others in details */
    HDX_COUNTER_COLUMNS = HDX_USUAL_MASK - 1,
    HDX_V1_COUNTER_COLUMNS = 32,
    HDX_HISTOGRAM_COLUMN = 31,
    HDX_WINDOW_ROWS = 64
};

/* The quantities of a few contexts: as many as stay in the processor's first cache. Loops go
   through the rows to spare as well, since compilers vectorize those of a fixed length. */
typedef struct hdx_window {
    size_t rows;
    uint64_t common_fields; /* some that all rows have */
    uint64_t some_fields;   /* all that some row has, and maybe more */
    uint64_t values[HDX_QUANTITIES][HDX_WINDOW_ROWS];
} hdx_window;

/* A mask of the columns that must be decoded to know the fields in `fields`. */
uint64_t hdx_columns_for(uint32_t fields);

/* Works out the rest of a window from its fields and masks. */
void hdx_window_derive(hdx_window *window);

/* Tells whether a column stores any number but 0 for the window's rows, and if so gives them. */
bool hdx_column_encode(size_t column, const hdx_window *window, uint64_t *stored);

/* The reverse. The window must hold the quantities of earlier columns that this one needs. */
void hdx_column_decode(size_t column, hdx_window *window, const uint64_t *stored);
