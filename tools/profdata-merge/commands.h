/* The commands of llvm-profdata, and what they have in common. */
#pragma once

#include "common/options.h"

extern const command merge_command;

/* The list for a command's inputs, which protects the response files. It is main()'s. */
hdx_inputs *profdata_inputs(void);

/* One of several flags that set the same variable, as --text and --binary do. */
typedef struct selection {
    int *variable;
    int value;
} selection;

#define SELECTS(variable, value)                                                                   \
    parse_selection, &(selection)                                                                  \
    {                                                                                              \
        (variable), (value)                                                                        \
    }

hdx_status parse_selection(const char *text, void *target, hdx_error *err);

/* To LLVM, an empty path means that there is none. */
hdx_status parse_optional_binary(const char *text, void *target, hdx_error *err); /* hdx_inputs */

typedef enum profile_kind {
    KIND_INSTR,
    KIND_SAMPLE,
    KIND_MEMORY
} profile_kind;

/* clang-format off */
#define OUTPUT_OPTION(path)                                                                        \
    {"output", 'o', "FILE", parse_text, (void *)(path), "where to write; default: standard output"}
/* clang-format on */
