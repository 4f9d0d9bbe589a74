/* The counters of one merge, from its inputs to its output. */
#pragma once

#include "counters/raw.h"
#include "counters/write_indexed.h"

typedef struct hdx_pgo_collection {
    hdx_pgo_store store;
    hdx_pgo_choice choice;
    hdx_layout_cache layouts;
    hdx_pgo_origin origin;
    uint64_t inputs;
    uint32_t raw_version; /* of the last raw one */

    /* The name and the kind of the first input that had functions. */
    char *first_name;
    uint64_t first_kind;
    bool has_warned_of_kinds;
} hdx_pgo_collection;

/* One thread's room for one input after another. All zeros is an empty one. */
typedef struct hdx_pgo_input {
    hdx_format format;
    hdx_profraw_file raw;
    hdx_pgo_store store; /* of an input that is not raw */
    uint32_t container;  /* of one that is indexed */
} hdx_pgo_input;

/* `options` may be NULL. It must not move, and after any result it is to be closed. */
hdx_status hdx_pgo_collection_open(hdx_pgo_collection *all, const hdx_env *env,
                                   const hdx_pgo_options *options, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_pgo_collection_close(hdx_pgo_collection *all);

/* Reads and checks a whole input. Threads may do so at once. */
hdx_status hdx_pgo_read(hdx_pgo_collection *all, const hdx_binaries *binaries, const hdx_file *file,
                        hdx_format format, hdx_pgo_input *input, hdx_error *err);

/* Adds what was just read from the file `name`. Calls must not overlap. */
hdx_status hdx_pgo_commit(hdx_pgo_collection *all, hdx_pgo_input *input, const char *name,
                          uint64_t weight, hdx_error *err);

void hdx_pgo_input_free(hdx_pgo_input *input);
