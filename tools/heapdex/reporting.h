/* What the commands that report on a profile have in common. */
#pragma once

#include "options.h"

#include <heapdex/report.h>

typedef struct reporting {
    hdx_inputs *inputs;
    hdx_inputs *others; /* the second profile of a comparison, or the build to check against */
    hdx_report_options options;
    hdx_thresholds thresholds;
    hdx_destination destination; /* standard output */
    uint32_t limit;
    bool has_limit;
    bool wants_json;
    bool wants_bytes; /* to the library, the default measure of any kind */
    hdx_error err;
} reporting;

typedef int (*reporting_fn)(const command *self, reporting *job, int argc, char **argv);

/* Calls `run` with a job that has every default, and gives its exit status. */
int reporting_run(const command *self, int argc, char **argv, reporting_fn run);

/* Call after parsing. Adds the operands to `inputs`, and suits the options to standard output. */
hdx_status reporting_prepare(reporting *job, operand_list operands);

/* The whole of a command that takes `options` and passes its operands to `report`. */
int reporting_simply(const command *self, reporting *job, const option_spec *options, int argc,
                     char **argv,
                     hdx_status (*report)(const hdx_inputs *, const hdx_destination *,
                                          const hdx_report_options *, hdx_error *));

hdx_status parse_measure(const char *text, void *target, hdx_error *err);  /* reporting */
hdx_status parse_kind(const char *text, void *target, hdx_error *err);     /* reporting */
hdx_status parse_grouping(const char *text, void *target, hdx_error *err); /* hdx_grouping */
hdx_status parse_limit(const char *text, void *target, hdx_error *err);    /* reporting */
hdx_status parse_percent(const char *text, void *target, hdx_error *err);  /* double, from "5%" */
hdx_status parse_shared_debug_dir(const char *text, void *target, hdx_error *err); /* reporting */

#define MEASURES "bytes|count|lifetime|accesses|cold|peak|leaked|temporary|entries|block|self"
#define KINDS "counters|heap|samples"
#define GROUPINGS "site|function|context"

/* clang-format off */
#define JSON_OPTION(job)                                                                           \
    {"json", 0, NULL, parse_flag, &(job)->wants_json, "write JSON instead of text"}

#define LIMIT_OPTION(job)                                                                          \
    {"limit", 'n', "N", parse_limit, (job),                                                        \
     "list at most N rows; 0 for all (default 20; all in JSON)"}

#define FULL_NAMES_OPTION(job)                                                                     \
    {"full-names", 0, NULL, parse_flag, &(job)->options.full_names,                                \
     "keep template arguments and parameters"}

#define KIND_OPTIONS(job)                                                                          \
    {"kind", 0, KINDS, parse_kind, (job), "tell only of this kind, in a file that has two"},       \
    {"cs", 0, NULL, parse_flag, &(job)->options.context_sensitive,                                 \
     "take the context-sensitive counters, in a file that has both"}

#define GROUP_OPTION(job)                                                                          \
    {"group", 0, GROUPINGS, parse_grouping, &(job)->options.grouping,                              \
     "what a row stands for (default: a heap's site, else function)"}

#define CLASS_OPTIONS(job)                                                                         \
    THRESHOLD_OPTIONS(&(job)->thresholds),                                                         \
    {"hot-hints", 0, NULL, parse_flag, &(job)->thresholds.use_hot_hints,                           \
     "tell hot from not cold, as -memprof-use-hot-hints does"}

#define STACK_OPTIONS(job)                                                                         \
    {"by", 0, MEASURES, parse_measure, (job),                                                      \
     "what to measure (default: bytes of a heap profile, else count)"},                            \
    KIND_OPTIONS(job),                                                                             \
    {"focus", 0, "REGEX", parse_text, (void *)&(job)->options.focus,                               \
     "count only functions or files that match, or stacks with one"},                                    \
    {"ignore", 0, "REGEX", parse_text, (void *)&(job)->options.ignore,                             \
     "leave those out"},                                     \
    {"wrappers", 0, "REGEX", parse_text, (void *)&(job)->options.wrappers,                         \
     "more functions or files whose callers get the blame"},                                       \
    {"innermost", 0, NULL, parse_flag, &(job)->options.innermost,                                  \
     "blame the innermost frame, even in the standard library"},                                   \
    FULL_NAMES_OPTION(job),                                                                        \
    CLASS_OPTIONS(job)

/* For both of a job's lists. */
#define SHARED_DEBUG_DIR_OPTION(job)                                                               \
    {"debug-dir", 0, "DIR", parse_shared_debug_dir, (job),                                         \
     "where to look for separate debug files; repeatable"}
/* clang-format on */
