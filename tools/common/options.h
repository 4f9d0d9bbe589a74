/* A program's commands and a command's options as tables, from which both the parsing and --help
   follow. */
#pragma once

#include "common/console.h"

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line, such as "FILE" */
    const char *summary;
    int min_operands, max_operands;
    bool operands_end_options; /* for a command that runs another program */

    /* `argv[0]` is the command's name. Gives the exit status. */
    int (*run)(const struct command *self, int argc, char **argv);
} command;

typedef struct command_set {
    const char *summary;
    const char *notes;              /* the end of the help */
    const command *const *commands; /* followed by NULL */
    const command *unnamed;         /* what runs if no command is named, or NULL */
    void (*print_version)(void);
} command_set;

/* Runs the command that `argv[1]` names, and gives the exit status. */
int options_dispatch(const command_set *set, int argc, char **argv);

/* Stores `text` in `target`. That of a flag is NULL, unless LLVM's manner lets it follow a =. With
   HDX_ERR_USAGE, `err->message` says what was expected: see option_expected(). */
typedef hdx_status (*option_parser)(const char *text, void *target, hdx_error *err);

typedef struct option_spec {
    const char *name;     /* NULL ends a table */
    char letter;          /* or 0 */
    const char *argument; /* NULL for a flag */
    option_parser parse;
    void *target;
    const char *help;
} option_spec;

typedef struct operand_list {
    char **items; /* followed by NULL */
    int count;
} operand_list;

/* Tells whether the command should go on. If not, it has printed the help or the mistake, and
   `*exit_status` is what to exit with. */
bool options_parse(const command *self, const option_spec *options, int argc, char **argv,
                   operand_list *operands, int *exit_status);

/* Whether the command that runs has the option with which `text`, such as "--by=cold", begins. */
bool options_include(const char *text);

/* Prints a usage mistake, and gives EXIT_USAGE. */
int options_misuse(const command *self, const char *format, ...) CONSOLE_PRINTF(2);

hdx_status option_expected(hdx_error *err, const char *what);

/* The index of `text` among `words`, which are written "a|b|c". */
hdx_status option_choice(const char *text, const char *words, unsigned *index, hdx_error *err);

/* A whole number from `least` to `most`. */
hdx_status option_number(const char *text, uint32_t least, uint32_t most, uint32_t *number,
                         hdx_error *err);

hdx_status parse_flag(const char *text, void *target, hdx_error *err);   /* bool */
hdx_status parse_text(const char *text, void *target, hdx_error *err);   /* const char * */
hdx_status parse_count(const char *text, void *target, hdx_error *err);  /* uint32_t */
hdx_status parse_number(const char *text, void *target, hdx_error *err); /* uint64_t */
hdx_status parse_amount(const char *text, void *target, hdx_error *err); /* double, 0 or more */
hdx_status parse_size(const char *text, void *target, hdx_error *err);   /* uint64_t, from "4G" */
hdx_status parse_binary(const char *text, void *target, hdx_error *err); /* hdx_inputs */
hdx_status parse_debug_dir(const char *text, void *target, hdx_error *err);
hdx_status parse_failure_mode(const char *text, void *target, hdx_error *err);

/* clang-format off */
#define FAILURE_MODE_OPTION(how)                                                                   \
    {"failure-mode", 0, "any|all|warn", parse_failure_mode, &(how)->failure_mode,                  \
     "fail if any input is unreadable (default), if all are, or never"}

#define BINARY_OPTIONS(inputs)                                                                     \
    {"binary", 0, "PATH", parse_binary, (inputs),                                                  \
     "a profiled program or library, or a directory of them; repeatable"},                         \
    {"debug-dir", 0, "DIR", parse_debug_dir, (inputs),                                             \
     "where to look for separate debug files; repeatable"}

#define THRESHOLD_OPTIONS(thresholds)                                                              \
    {"cold-lifetime", 0, "SECONDS", parse_amount, &(thresholds)->cold_lifetime,                    \
     "the least average lifetime of a cold context (default 200)"},                                \
    {"cold-density", 0, "D", parse_amount, &(thresholds)->cold_density,                            \
     "the access density below which it is cold (default 0.05)"}
/* clang-format on */
