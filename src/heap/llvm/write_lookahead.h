/* Reads a source a few contexts ahead, so that what each will need can be on its way from memory.
 */
#pragma once

#include "heap/model/source.h"

enum {
    HDX_LOOKAHEAD = 32 /* contexts */
};

/* Set the first three members and `counters.env`, and zero the rest. */
typedef struct hdx_lookahead {
    hdx_source *source;
    void (*announce)(void *listener, const hdx_context *context);
    void *listener;

    hdx_context contexts[HDX_LOOKAHEAD];
    size_t count, given;
    bool has_ended;
    hdx_u32_vec callers;
    hdx_buffer counters;
} hdx_lookahead;

void hdx_lookahead_free(hdx_lookahead *ahead);

/* As hdx_source_next(). */
hdx_status hdx_lookahead_next(hdx_lookahead *ahead, const hdx_context **context, hdx_error *err);
