/* A scratch folder into which instrumented processes write, and the sum of the files that have been
   taken out of it. A function that gives false has said why. */
#pragma once

#include "common/console.h"
#include "port/program.h"

#include <heapdex/accumulator.h>

typedef struct gathering {
    char folder[HDX_MAX_PATH]; /* empty until it is there */
    hdx_accumulator *sum;
    uint64_t claimed, gathered, damaged, kept; /* files */
    hdx_status verdict;                        /* on the file at hand */
    bool is_paused;                            /* files stay where they are until the end */
} gathering;

/* Makes the folder, and gives the value for LLVM_PROFILE_FILE. `inputs` has the binaries. */
bool gathering_open(gathering *self, const hdx_inputs *inputs, const hdx_merge_options *how,
                    char pattern[HDX_MAX_PATH]);

/* Adds the files that are complete to the sum, and deletes them. Tells whether any file waits. */
bool gathering_sweep(gathering *self);

/* Takes the last files, and writes the sum into the folder. Adds that to `inputs`, with any file
   that could not be added for another cause than damage. */
bool gathering_finish(gathering *self, hdx_inputs *inputs);

/* Deletes the files that gathering_finish() named. */
void gathering_clear(gathering *self);

/* Removes the folder if it is empty, and tells whether it is gone. */
bool gathering_close(gathering *self);
