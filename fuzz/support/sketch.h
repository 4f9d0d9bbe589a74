/* For the structure-aware targets: a small profile drawn from a fuzzer's bytes. Any bytes make a
   valid one, and its values come from small pools, so that stacks and functions often coincide. */
#pragma once

#include "base/scanner.h"

#include <heapdex/builder.h>

enum {
    SKETCH_MAX_ITEMS = 48,
    SKETCH_MAX_LENGTH = 7
};

/* One of each thing that a profile holds. The public structs point into the arrays. */
typedef struct sketch_item {
    uint64_t guid;
    hdx_alloc_site alloc_site;
    hdx_call_site call_site;
    hdx_function function;
    hdx_data_entry data_entry;
    hdx_frame stack[SKETCH_MAX_LENGTH], chain[SKETCH_MAX_LENGTH];
    uint64_t histogram[SKETCH_MAX_LENGTH], callees[SKETCH_MAX_LENGTH];
    hdx_data_location location;
} sketch_item;

typedef struct sketch_rules {
    uint32_t fields; /* of every context, with values that fit 32 bits; 0 leaves both open */
    bool has_callees;
} sketch_rules;

void sketch_draw(hdx_scanner *in, const sketch_rules *rules, sketch_item *item);

/* A record of the item's GUID, alloc site and call site. */
hdx_record sketch_record(const sketch_item *item);

/* A destination that appends to `file`. */
hdx_destination sketch_destination(hdx_buffer *file);

/* Gives the merged profile, for the caller to free. `weights` may be NULL. */
hdx_buffer sketch_merge(const hdx_buffer *files, const uint64_t *weights, size_t count,
                        const hdx_merge_options *options);

extern const hdx_env sketch_env;
extern hdx_error sketch_error;

/* These end the process, as a finding, unless all is well. The first gives false for HDX_END. */
bool sketch_check(hdx_status status);
void sketch_require(bool holds, const char *complaint);
void sketch_require_same(const hdx_buffer *a, const hdx_buffer *b, const char *complaint);
