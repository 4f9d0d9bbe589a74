/* A program as its functions and their calls: those that a profile has seen, or all of a build. */
#pragma once

#include "heap/model/source.h"
#include "heap/symbolize/calls.h"

/* What a call leads to, besides the hash of a function's name without parameters and template
   arguments. So a call keeps its label when those change. */
enum {
    HDX_LABEL_UNKNOWN = 0, /* an indirect call */
    HDX_LABEL_ALLOCATOR = 1
};

typedef struct hdx_outline_call {
    uint64_t function;
    uint32_t line_offset, column;
    uint64_t label;
    union {
        uint64_t callee; /* a GUID, or 0 */
        uint64_t size;   /* that an allocator is always asked for, or 0 */
    };
} hdx_outline_call;

typedef struct hdx_outline_function {
    uint64_t guid;
    const hdx_catalog *described_in; /* or NULL */
    hdx_symbol symbol;
    bool has_namesakes, has_other_line;
    uint64_t label;       /* the GUID itself, without a name */
    uint64_t base_name;   /* a hash of the last part of its name */
    uint32_t first_frame; /* in the catalog, if that is sorted */
    uint32_t first_call, call_count;
} hdx_outline_function;

/* `(hdx_outline){.env = env}` is an empty one. */
typedef struct hdx_outline {
    const hdx_env *env;
    hdx_set guids;
    HDX_VEC(hdx_outline_function) functions; /* numbered as `guids` */
    hdx_set calls;                           /* hdx_outline_call, in the order of its members */
} hdx_outline;

void hdx_outline_free(hdx_outline *outline);

/* The catalog must outlive the outline. */
hdx_status hdx_outline_build(hdx_outline *outline, const hdx_catalog *build,
                             const hdx_found_calls *calls, hdx_error *err);

/* Reads `profile` to its end; it needs the counts and the sizes. A function that it does not
   describe takes its description from `old_build`, or else its labels from `build`. */
hdx_status hdx_outline_profile(hdx_outline *outline, hdx_source *profile,
                               const hdx_catalog *old_build, const hdx_outline *build,
                               hdx_error *err);

static inline const hdx_outline_function *hdx_outline_find(const hdx_outline *outline,
                                                           uint64_t guid)
{
    const uint32_t id = hdx_set_find(&outline->guids, &guid, sizeof guid);
    return id == HDX_NO_ID ? NULL : &outline->functions.items[id];
}

/* The function must have some. */
static inline const hdx_outline_call *hdx_calls_of(const hdx_outline *outline,
                                                   const hdx_outline_function *function)
{
    return hdx_set_array(&outline->calls, hdx_outline_call) + function->first_call;
}

static inline const char *hdx_file_of(const hdx_outline_function *function)
{
    return function->described_in
               ? hdx_catalog_string(function->described_in, function->symbol.file)
               : "";
}
