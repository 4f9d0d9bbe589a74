/* The names of the targets and traced functions that a text needs. Which those are is known only
   after the last function, so all names wait on a tape until then. */
#pragma once

#include "counters/model/metadata.h"
#include "counters/model/pack.h"

/* Set up the tape and the buffer, and zero the rest. */
typedef struct hdx_pgo_target_names {
    hdx_pgo_tape all;
    hdx_buffer text;
    hdx_set wanted;      /* GUIDs */
    hdx_u64_vec offsets; /* numbered as those: where its name lies in `text`, plus 1; or 0 */
} hdx_pgo_target_names;

/* Notes the name of a function, and if it is going to be written, what it calls. */
hdx_status hdx_pgo_target_names_add(hdx_pgo_target_names *self, const hdx_pgo_function *function,
                                    bool is_written, hdx_error *err);

hdx_status hdx_pgo_target_names_finish(hdx_pgo_target_names *self, const hdx_pgo_metadata *metadata,
                                       hdx_error *err);

const char *hdx_pgo_target_name(const hdx_pgo_target_names *self, uint64_t guid,
                                const char *otherwise);

void hdx_pgo_target_names_free(hdx_pgo_target_names *self);
