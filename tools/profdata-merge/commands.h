/* The commands of llvm-profdata, and what they have in common. */
#pragma once

#include "common/sample_options.h"

extern const command merge_command, show_command, overlap_command, order_command;

/* The list for a command's inputs, which protects the response files. It is main()'s. */
hdx_inputs *profdata_inputs(void);

/* The release of LLVM that the program was called as, such as 19 for llvm-profdata-19; or 0. */
uint32_t profdata_release(void);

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

/* From now on, a message about one of these profiles begins with LLVM's phrase for its cause.
   `others` may be NULL. */
void use_llvm_phrases(hdx_kind kind, const hdx_inputs *inputs, const hdx_inputs *others);

/* Whether `file`, as a message names it, is one of those profiles. */
bool is_profile(const char *file);

/* clang-format off */
#define OUTPUT_OPTION(path)                                                                        \
    {"output", 'o', "FILE", parse_text, (void *)(path), "where to write; default: standard output"}
/* clang-format on */
