/* Writes pprof's format, a gzipped Profile message, as a stream. Ids begin at 1. */
#pragma once

#include "report/print/report.h"
#include "report/print/sums.h"

typedef struct hdx_pprof hdx_pprof;

typedef struct hdx_pprof_function {
    const char *label, *symbol, *file;
    uint32_t line;
} hdx_pprof_function;

typedef struct hdx_pprof_sample {
    uint64_t *locations; /* the innermost first */
    size_t depth;
    uint64_t values[HDX_MAX_MEASURES]; /* one for each type */
    size_t value_count;
    const char *class_name; /* or empty */
} hdx_pprof_sample;

/* After any result, `*out` is to be closed. */
hdx_status hdx_pprof_open(hdx_report *report, hdx_pprof **out, hdx_error *err);

/* Ends the stream if `status`, the result so far, is HDX_OK. Gives the overall result. */
hdx_status hdx_pprof_close(hdx_pprof *self, hdx_status status, hdx_error *err);

hdx_status hdx_pprof_add_type(hdx_pprof *self, const char *name, const char *unit, bool is_default,
                              hdx_error *err);
hdx_status hdx_pprof_add_function(hdx_pprof *self, uint64_t id, const hdx_pprof_function *from,
                                  hdx_error *err);

/* A location is the lines that were added since the last one, the innermost first. */
hdx_status hdx_pprof_add_line(hdx_pprof *self, uint64_t function, uint32_t line, uint32_t column,
                              hdx_error *err);
hdx_status hdx_pprof_end_location(hdx_pprof *self, uint64_t id, hdx_error *err);

hdx_status hdx_pprof_add_sample(hdx_pprof *self, const hdx_pprof_sample *from, hdx_error *err);
