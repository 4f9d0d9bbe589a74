/* The command line of `llvm-profdata merge`. */
#pragma once

#include "common/console.h"
#include "response.h"

typedef struct request {
    hdx_inputs *inputs; /* without the binaries */
    hdx_inputs *merged; /* the binaries, and in the end those inputs that are not empty */
    const char *output;
    hdx_merge_options options;
    hdx_pgo_options pgo;
    hdx_thresholds thresholds;
    bool writes_previous_version, lists_inputs, wants_help, wants_version;
} request;

/* Fills in `into`, which borrows from `words`. Prints any mistake, and gives the exit status. */
int flags_parse(const word_list *words, request *into);

void flags_print_help(void);

/* Prints a usage mistake, and gives EXIT_USAGE. */
int flags_misuse(const char *subject, const char *problem);
