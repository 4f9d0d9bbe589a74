/* The records of a text input, which wait on a tape until the whole of it has been read. */
#pragma once

#include "counters/model/metadata.h"
#include "counters/model/pack.h"
#include "counters/model/sink.h"
#include "kind/merger.h"

enum {
    HDX_PGO_TEXT_BATCH = 64
};

/* All zeros is an empty one. */
typedef struct hdx_pgo_text_input {
    hdx_pgo_sink sink;
    hdx_pgo_function batch[HDX_PGO_TEXT_BATCH]; /* whose names are hashed side by side */
    size_t batch_count, batch_counters;
    hdx_pgo_tape records;
    hdx_pgo_metadata metadata;
    hdx_buffer repeater; /* the name of a function that lists a value twice at a site, or empty */
} hdx_pgo_text_input;

/* After any result, it is to be freed. */
hdx_status hdx_pgo_text_input_read(hdx_pgo_text_input *self, const hdx_env *env, hdx_spool *spool,
                                   const hdx_merge_input *input, hdx_error *err);
void hdx_pgo_text_input_free(hdx_pgo_text_input *self);
