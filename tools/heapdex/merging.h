/* What `merge` and `gather` have in common: their options, and the merge that those describe. */
#pragma once

#include "common/sample_options.h"

/* Once it is parsed, it must not move. */
typedef struct merge_request {
    hdx_inputs *inputs;
    bool has_named; /* an input by an option: a directory or a list may yet hold none */
    hdx_merge_options how;
    hdx_pgo_options pgo;
    sample_request samples;
    hdx_thresholds thresholds;
    hdx_destination destination, apart;
    const char *summary_output;
    bool is_dry;

    /* For the summary: the files that one of the inputs is the sum of, and those it left out. */
    uint64_t summed_inputs, skipped_inputs;
} merge_request;

/* Gives the exit status. */
typedef int (*merging_fn)(const command *self, merge_request *request, operand_list operands);

/* Parses the options, and calls `run` if the command should go on. */
int merging_command(const command *self, const hdx_env *env, int argc, char **argv, merging_fn run);

/* Call once, with the inputs that the user named. These two give an exit status. */
int merging_guard(merge_request *request);

/* Merges and tells of it, or for a dry run lists the inputs. */
int merging_run(merge_request *request);
