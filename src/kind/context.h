/* What the kinds of profile share while one output is made: its options, one memory budget and the
   summary; and the output itself, to which they write in turn. */
#pragma once

#include "base/output.h"
#include "container/write.h"
#include "spool/budget.h"

#include <heapdex/merge.h>

/* It must not move. */
typedef struct hdx_merge_context {
    hdx_budget budget;
    const hdx_env *env; /* the budget's */
    hdx_merge_options options;
    hdx_merge_summary summary;
} hdx_merge_context;

/* Checks the options that belong to no kind. Unless they name a format, it is `format`, which may
   be HDX_FORMAT_AUTO until the writing. After any result, the context is to be closed. */
hdx_status hdx_merge_context_open(hdx_merge_context *context, const hdx_env *env,
                                  const hdx_merge_options *options, hdx_format format,
                                  hdx_error *err);

/* Gives `status`, the result of the work. */
hdx_status hdx_merge_context_close(hdx_merge_context *context, hdx_status status, hdx_error *err);

typedef struct hdx_target {
    hdx_format format; /* a kind that writes another sets that */
    const char *name;
    hdx_sink *sink;
    uint32_t kinds; /* the HDX_KIND_BIT of each that is going to write */

    hdx_container_writer container; /* for HDX_FORMAT_LLVM */
    hdx_output *second_output;      /* which a kind has opened and filled; or NULL */
} hdx_target;

static inline hdx_target hdx_target_of(hdx_format format, const char *name, hdx_sink *sink,
                                       uint32_t kinds)
{
    return (hdx_target){
        .format = format, .name = name, .sink = sink, .kinds = kinds, .container.sink = sink};
}

/* Ends the file if `status`, the result of the writing, is HDX_OK, and completes the summary. Gives
   the overall result. */
hdx_status hdx_target_end(hdx_target *target, hdx_merge_context *context, hdx_status status,
                          hdx_error *err);
