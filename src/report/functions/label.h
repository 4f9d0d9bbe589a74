/* What reports call a function, and whether it passes their filters. */
#pragma once

#include "base/pattern.h"
#include "report/functions/source.h"

typedef struct hdx_labeller {
    bool full_names;
    hdx_pattern focus, ignore;
    hdx_buffer plain, text;
} hdx_labeller;

/* Printable text, valid until the labeller's next call. */
typedef struct hdx_label {
    const char *text; /* demangled */
    const char *file; /* of a static function, or empty */
    const char *symbol;
} hdx_label;

/* After any result, it is to be closed. */
hdx_status hdx_labeller_open(hdx_labeller *self, const hdx_report *report, hdx_error *err);

/* Gives `status`, unless memory ran out on the way. */
hdx_status hdx_labeller_close(hdx_labeller *self, hdx_status status, hdx_error *err);

hdx_label hdx_label_of(hdx_labeller *self, const char *symbol);

/* Appends a context as in "main:3 @ run:2.1". */
void hdx_put_context(hdx_labeller *self, hdx_bytes context, hdx_buffer *out);

static inline bool hdx_is_filtering(const hdx_labeller *self)
{
    return self->focus.is_given || self->ignore.is_given;
}

/* The filters that a function matches. Those of a stack are those of its frames together. */
unsigned hdx_marks_of(const hdx_labeller *self, hdx_label label);
bool hdx_marks_pass(const hdx_labeller *self, unsigned marks);

/* Whether a function passes the filters, by its own name and those of its context. */
bool hdx_name_passes(hdx_labeller *self, hdx_function_name name);

/* The symbol of a function without the file that counters put before that of a static one. */
const char *hdx_without_file(const char *symbol);
