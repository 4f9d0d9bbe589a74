#include "flags.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum {
    HELP_COLUMN = 30
};

/* Stores `value` in `target`. With HDX_ERR_USAGE, `err->message` says what was expected. */
typedef hdx_status (*flag_parser)(const char *value, void *target, hdx_error *err);

typedef struct flag {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* NULL for a switch, whose value is "" unless it follows a = */
    flag_parser parse;
    size_t target; /* its offset in the request */
    const char *help;
} flag;

static hdx_status expected(hdx_error *err, const char *what)
{
    *err = (hdx_error){.status = HDX_ERR_USAGE};
    (void)snprintf(err->message, sizeof err->message, "expected %s", what);
    return HDX_ERR_USAGE;
}

static hdx_status parse_switch(const char *value, void *target, hdx_error *err)
{
    const bool is_off = strcasecmp(value, "false") == 0 || strcmp(value, "0") == 0;
    if (!is_off && value[0] && strcasecmp(value, "true") != 0 && strcmp(value, "1") != 0)
        return expected(err, "true or false");
    *(bool *)target = !is_off;
    return HDX_OK;
}

static hdx_status refuse_debuginfod(const char *value, void *target, hdx_error *err)
{
    (void)target;
    bool is_on;
    if (parse_switch(value, &is_on, err) == HDX_OK && !is_on)
        return HDX_OK;
    return expected(err, "false, since heapdex uses no network; name the file with --debug-info");
}

static hdx_status accept_default(const char *value, void *target, hdx_error *err)
{
    (void)target;
    return value[0] ? expected(err, "no value") : HDX_OK;
}

static hdx_status choose_yaml(const char *value, void *target, hdx_error *err)
{
    *(hdx_format *)target = HDX_FORMAT_YAML;
    return accept_default(value, target, err);
}

static hdx_status choose_indexed(const char *value, void *target, hdx_error *err)
{
    *(hdx_format *)target = HDX_FORMAT_LLVM;
    return accept_default(value, target, err);
}

static hdx_status parse_text(const char *value, void *target, hdx_error *err)
{
    *(const char **)target = value;
    return value[0] ? HDX_OK : expected(err, "the name of a file");
}

static hdx_status parse_pattern(const char *value, void *target, hdx_error *err)
{
    (void)err;
    *(const char **)target = value;
    return HDX_OK;
}

static hdx_status parse_number(const char *value, void *target, hdx_error *err)
{
    char *end;
    errno = 0;
    *(uint64_t *)target = strtoull(value, &end, 0);
    return !isdigit((unsigned char)value[0]) || *end || errno ? expected(err, "a whole number")
                                                              : HDX_OK;
}

static hdx_status parse_count(const char *value, void *target, hdx_error *err)
{
    uint64_t count;
    if (parse_number(value, &count, err) != HDX_OK || count > UINT32_MAX)
        return expected(err, "a whole number");
    *(uint32_t *)target = (uint32_t)count;
    return HDX_OK;
}

static hdx_status ignore_number(const char *value, void *target, hdx_error *err)
{
    (void)target;
    return parse_number(value, &(uint64_t){0}, err);
}

/* The binary itself shows which way it was built for. */
static hdx_status accept_correlation(const char *value, void *target, hdx_error *err)
{
    (void)target;
    const bool is_known =
        !value[0] || strcmp(value, "debug-info") == 0 || strcmp(value, "binary") == 0;
    return is_known ? HDX_OK : expected(err, "debug-info or binary");
}

static hdx_status parse_threshold(const char *value, void *target, hdx_error *err)
{
    char *end;
    const double amount = strtod(value, &end);
    if (end == value || *end || !isfinite(amount) || amount < 0)
        return expected(err, "a number, 0 or more");
    *(double *)target = amount;
    return HDX_OK;
}

static hdx_status parse_version(const char *value, void *target, hdx_error *err)
{
    if (value[0] < '2' || value[0] > '4' || value[1])
        return expected(err, "2, 3 or 4; for older compilers, use heapdex merge --for-clang");
    *(hdx_memprof_version *)target = (hdx_memprof_version)(HDX_MEMPROF_V0 + value[0] - '0');
    return HDX_OK;
}

static hdx_status parse_failure_mode(const char *value, void *target, hdx_error *err)
{
    static const char *const names[] = {
        [HDX_FAIL_IF_ANY] = "any", [HDX_FAIL_IF_ALL] = "all", [HDX_FAIL_NEVER] = "warn"};
    for (size_t mode = 0; mode < COUNT_OF(names); mode++) {
        if (strcmp(value, names[mode]) == 0) {
            *(hdx_failure_mode *)target = (hdx_failure_mode)mode;
            return HDX_OK;
        }
    }
    return expected(err, "any, all or warn");
}

/* To LLVM, an empty path means that there is none. */
static hdx_status add_list(const char *value, void *target, hdx_error *err)
{
    return value[0] ? hdx_inputs_add_list(*(hdx_inputs **)target, value, err) : HDX_OK;
}

static hdx_status add_binary(const char *value, void *target, hdx_error *err)
{
    return value[0] ? hdx_inputs_add_binary(*(hdx_inputs **)target, value, err) : HDX_OK;
}

static hdx_status add_weighted(const char *value, void *target, hdx_error *err)
{
    return hdx_inputs_add_weighted(*(hdx_inputs **)target, value, err);
}

#define AT(member) offsetof(request, member)

static const flag flags[] = {
    {"output", 'o', "FILE", parse_text, AT(output), "where to write; default: standard output"},
    {"input-files", 'f', "LIST", add_list, AT(inputs), "a file with one [WEIGHT,]FILE a line"},
    {"weighted-input", 0, "W,FILE", add_weighted, AT(inputs),
     "an input whose counts and totals are multiplied by W"},
    {"profiled-binary", 0, "PATH", add_binary, AT(merged),
     "the program or library of raw profiles; repeatable"},
    {"memprof-version", 0, "N", parse_version, AT(options.memprof_version),
     "the version of the MemProf section: 2, 3 (default) or 4"},
    {"memprof-full-schema", 0, NULL, parse_switch, AT(options.full_schema),
     "write all counter fields, not only the four that clang reads"},
    {"write-prev-version", 0, NULL, parse_switch, AT(writes_previous_version),
     "write container 11, which clang 18 and later read"},
    {"for-clang", 0, "N", parse_count, AT(options.for_clang), "write what clang N reads, 16 to 23"},
    {"failure-mode", 0, "any|all|warn", parse_failure_mode, AT(options.failure_mode),
     "fail if any input is unreadable (default), if all are, or never"},
    {"num-threads", 'j', "N", parse_count, AT(options.threads), "default: one for each core"},
    {"text", 0, NULL, choose_yaml, AT(options.format), "write the text of counters, or YAML"},
    {"binary", 0, NULL, choose_indexed, AT(options.format), "write an indexed profile (default)"},
    {"extbinary", 0, NULL, choose_indexed, AT(options.format), "the same as --binary"},
    {"instr", 0, NULL, accept_default, 0, "the inputs come from instrumentation (default)"},
    {"sparse", 0, NULL, parse_switch, AT(pgo.sparse),
     "leave out the counters of functions that never ran"},
    {"function", 0, "REGEX", parse_pattern, AT(pgo.function),
     "keep the counters of these functions alone"},
    {"no-function", 0, "REGEX", parse_pattern, AT(pgo.no_function),
     "leave out the counters of these"},
    {"remapping-file", 'r', "FILE", parse_pattern, AT(pgo.remapping_file),
     "rename functions: an old and a new name a line"},
    {"keep-vtable-symbols", 0, NULL, parse_switch, AT(pgo.keep_vtable_symbols),
     "store the names of profiled vtables"},
    {"temporal-profile-trace-reservoir-size", 0, "N", parse_number, AT(pgo.trace_reservoir_size),
     "how many temporal traces to keep; default: 100"},
    {"temporal-profile-max-trace-length", 0, "N", parse_number, AT(pgo.max_trace_length),
     "how many functions of each; default: 10000"},
    {"binary-file", 0, "PATH", add_binary, AT(merged),
     "the binary of counters that were written alone; repeatable"},
    {"debug-info", 0, "PATH", add_binary, AT(merged), "the same, or its debug file"},
    {"debug-file-directory", 0, "DIR", add_binary, AT(merged), "a directory of such files"},
    {"correlate", 0, "debug-info|binary", accept_correlation, 0,
     "accepted; the binary shows which it is"},
    {"debuginfod", 0, NULL, refuse_debuginfod, 0, "only =false is accepted"},
    {"max-debug-info-correlation-warnings", 0, "N", ignore_number, 0,
     "accepted; debug info that does not fit is an error"},
    {"memprof-ave-lifetime-cold-threshold", 0, "SECONDS", parse_threshold,
     AT(thresholds.cold_lifetime), "for the summary of version 4; default: 200"},
    {"memprof-lifetime-access-density-cold-threshold", 0, "D", parse_threshold,
     AT(thresholds.cold_density), "for the summary of version 4; default: 0.05"},
    {"memprof-min-ave-lifetime-access-density-hot-threshold", 0, "D", parse_threshold,
     AT(thresholds.hot_density), "for the summary of version 4; default: 1000"},
    {"memprof-use-hot-hints", 0, NULL, parse_switch, AT(thresholds.use_hot_hints),
     "count hot contexts in the summary of version 4"},
    {"dump-input-file-list", 0, NULL, parse_switch, AT(lists_inputs),
     "print each input as WEIGHT,FILE and merge nothing"},
    {"version", 0, NULL, parse_switch, AT(wants_version), "show the version"},
    {"help", 'h', NULL, parse_switch, AT(wants_help), "show this help"},
};

void flags_print_help(void)
{
    printf(
        "usage: profdata-merge [merge] [OPTION...] INPUT...\n\n"
        "Merge the profiles of PGO, coverage and MemProf with the flags of llvm-profdata merge.\n\n"
        "An option takes one dash or two, and its value after = or a space. @FILE stands for\n"
        "the arguments in that file.\n\nOptions:\n");
    for (const flag *option = flags; option < flags + COUNT_OF(flags); option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s", option->name);
        width += option->argument ? printf(" %s", option->argument) : 0;
        const bool fits = width <= HELP_COLUMN - 2;
        printf("%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? width : 0), "", option->help);
    }
}

int flags_misuse(const char *subject, const char *problem)
{
    console_say("%s: %s", subject, problem);
    (void)fputs("  see 'profdata-merge --help'\n", stderr);
    return EXIT_USAGE;
}

static const flag *find_flag(const char *name, size_t length)
{
    for (const flag *option = flags; option < flags + COUNT_OF(flags); option++)
        if ((length == 1 && name[0] == option->letter) ||
            (length == strlen(option->name) && memcmp(name, option->name, length) == 0))
            return option;
    return NULL;
}

/* Takes the flag at `*next`, and its value. */
static int take_flag(const word_list *words, size_t *next, request *into)
{
    const char *word = words->items[(*next)++];
    const char *name = word + (word[1] == '-' ? 2 : 1);
    const size_t length = strcspn(name, "=");
    const flag *option = find_flag(name, length);
    if (!option)
        return flags_misuse(word, "this option is not supported");

    const char *value = name[length] ? name + length + 1 : "";
    if (option->argument && !name[length]) {
        if (*next == words->count)
            return flags_misuse(word, "a value must follow");
        value = words->items[(*next)++];
    }
    hdx_error err;
    const hdx_status status = option->parse(value, (char *)into + option->target, &err);
    return status == HDX_ERR_USAGE ? flags_misuse(word, err.message) : console_result(status, &err);
}

static bool is_other_command(const char *word)
{
    static const char *const commands[] = {"show", "overlap", "order"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(word, commands[i]) == 0)
            return true;
    return false;
}

int flags_parse(const word_list *words, request *into)
{
    const char *first = words->count ? words->items[0] : "";
    if (is_other_command(first))
        return flags_misuse(first, "this command is not supported; only merge is");

    int exit_status = EXIT_DONE;
    bool takes_flags = true;
    for (size_t next = strcmp(first, "merge") == 0; next < words->count && !exit_status;) {
        const char *word = words->items[next];
        hdx_error err;
        if (takes_flags && strcmp(word, "--") == 0) {
            takes_flags = false;
            next++;
        } else if (takes_flags && word[0] == '-' && word[1]) {
            exit_status = take_flag(words, &next, into);
        } else {
            exit_status = console_result(hdx_inputs_add_path(into->inputs, word, 1, &err), &err);
            next++;
        }
    }
    return exit_status;
}
