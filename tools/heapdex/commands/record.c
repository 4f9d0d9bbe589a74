#include "options.h"
#include "recorder/launch.h"
#include "recorder/preload.h"
#include "recorder/program_file.h"

#include <heapdex/record.h>

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DEFAULT_MAX_CONTEXTS = 1 << 22
};

/* It has room for every argument, and for the NULL after them. */
typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

typedef struct request {
    const char *output;
    const char *recording;
    preload_options session;
    launch run;
    char own_recording[DESCRIPTOR_PATH_SIZE];
    word_list filters, binaries, debug_dirs;
} request;

static hdx_status parse_word(const char *text, void *target, hdx_error *err)
{
    (void)err;
    word_list *list = target;
    list->items[list->count++] = text;
    return HDX_OK;
}

static hdx_status parse_sample(const char *text, void *target, hdx_error *err)
{
    uint64_t size;
    if (parse_size(text, &size, err) != HDX_OK || size > UINT32_MAX)
        return option_expected(err, "a size below 4G, such as 512K");
    *(uint32_t *)target = (uint32_t)size;
    return HDX_OK;
}

static hdx_status parse_depth(const char *text, void *target, hdx_error *err)
{
    return option_number(text, 1, HDX_RECORDER_MAX_DEPTH, target, err);
}

static hdx_status parse_cap(const char *text, void *target, hdx_error *err)
{
    return option_number(text, 1, INT32_MAX, target, err);
}

static hdx_status parse_seconds(const char *text, void *target, hdx_error *err)
{
    const double *seconds = target;
    if (parse_amount(text, target, err) != HDX_OK || *seconds < 0.01 || *seconds > 1e9)
        return option_expected(err, "a number of seconds, at least 0.01");
    return HDX_OK;
}

/* A long run should not end in an output that never could be written. */
static bool check_output(const char *path)
{
    struct stat about;
    char copy[PATH_MAX];
    if (strcmp(path, "-") == 0)
        return true;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
        errno = EISDIR;
        return (!S_ISDIR(about.st_mode) && access(path, W_OK) == 0) ||
               console_cannot(path, "write");
    }
    (void)snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK | X_OK) == 0 || console_cannot(path, "create");
}

/* The program may be a script, which the library would not know for one by its content. */
static bool spares_program(const char *output, const char *program)
{
    if (strcmp(output, "-") == 0)
        return true;
    hdx_inputs *inputs;
    hdx_error err;
    hdx_status status = hdx_inputs_new(console_env(), &inputs, &err);
    if (status == HDX_OK)
        status = hdx_inputs_add_binary(inputs, program, &err);
    if (status == HDX_OK)
        status = hdx_inputs_check_output(inputs, output, &err);
    hdx_inputs_free(inputs);
    return console_result(status, &err) == EXIT_DONE;
}

static bool check_paths(const word_list *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        if (access(paths->items[i], R_OK) != 0)
            return console_cannot(paths->items[i], "open");
    return true;
}

static bool find_program(const char *name, char path[PATH_MAX])
{
    if (!launch_find(name, path))
        return false;
    const program_kind kind = program_kind_of(path);
    if (kind == PROGRAM_STATIC) {
        console_say("%s: is linked statically, so the recorder cannot be loaded into it", name);
        (void)fputs("  link it dynamically, or with the library heapdex-record\n", stderr);
    } else if (kind == PROGRAM_SANITIZED) {
        console_say("%s: is built with a sanitizer or MemProf, whose own allocator hides its "
                    "allocations",
                    name);
        (void)fputs("  record a build without -fsanitize and -fmemory-profile\n", stderr);
    }
    return kind == PROGRAM_ORDINARY;
}

static void summarize(const hdx_recording_summary *summary, const char *output, bool was_ours)
{
    const uint64_t *tallies = summary->traits.tallies;
    char heap[2 * sizeof "18446744073709551615 bytes at the peak"] = "";
    if (summary->peak_bytes)
        (void)snprintf(heap, sizeof heap, "; %" PRIu64 " bytes at the peak, %" PRIu64 " leaked",
                       summary->peak_bytes, summary->leaked_bytes);
    console_say("%s: %s%" PRIu64 " allocations of %" PRIu64 " bytes in %" PRIu64 " contexts%s",
                output, summary->traits.flags & HDX_TRAIT_SAMPLED ? "about " : "",
                summary->allocations, summary->allocated_bytes, summary->contexts, heap);
    if (tallies[HDX_TALLY_DROPPED_ALLOCATIONS]) {
        console_say("warning: %" PRIu64 " more allocations of %" PRIu64 " bytes were dropped",
                    tallies[HDX_TALLY_DROPPED_ALLOCATIONS], tallies[HDX_TALLY_DROPPED_BYTES]);
        (void)fputs(
            !summary->was_full ? "  raise --max-contexts, lower --max-depth, or use --sample\n"
            : was_ours ? "  the recording reached the limit on the size of files: raise ulimit -f\n"
                       : "  the recording's file was full: make it larger\n",
            stderr);
    }
    if (tallies[HDX_TALLY_CUT_ALLOCATIONS]) {
        console_say("warning: the stacks of %" PRIu64 " allocations of %" PRIu64
                    " bytes were cut at the cap on depth, and lack their outermost callers",
                    tallies[HDX_TALLY_CUT_ALLOCATIONS], tallies[HDX_TALLY_CUT_BYTES]);
        (void)fprintf(stderr, "  --max-depth takes up to %d\n", HDX_RECORDER_MAX_DEPTH);
    }
}

static hdx_status write_profile(const request *asked, const hdx_env *env,
                                hdx_recording_summary *summary, hdx_error *err)
{
    const hdx_recording_options options = {.size = sizeof options,
                                           .env = env,
                                           .filters = asked->filters.items,
                                           .binaries = asked->binaries.items,
                                           .debug_dirs = asked->debug_dirs.items,
                                           .ended_process = (uint64_t)asked->run.process};
    const hdx_destination destination = console_destination(asked->output);
    return hdx_recording_convert(asked->recording, &destination, &options, summary, err);
}

static bool is_still_empty(const request *asked, hdx_status status, const hdx_error *err)
{
    return asked->run.process && status == HDX_ERR_FORMAT &&
           strcmp(err->file, asked->recording) == 0;
}

/* Warnings wait for the end. A failure leaves the last profile, and the program runs on. */
static void keep_current(void *context)
{
    hdx_error err;
    const hdx_status status = write_profile(context, NULL, NULL, &err);
    if (!is_still_empty(context, status, &err))
        (void)console_result(status, &err);
}

/* What was left out may all have been alive at the peak. In a sample, the size of the recording
   does not tell how many blocks were, so they are taken for tiny ones. */
static uint64_t largest_heap(const hdx_recording_summary *summary)
{
    const uint64_t *tallies = summary->traits.tallies;
    const uint64_t bytes =
        summary->peak_bytes + tallies[HDX_TALLY_FILTERED_BYTES] + tallies[HDX_TALLY_DROPPED_BYTES];
    return summary->traits.flags & HDX_TRAIT_SAMPLED ? 2 * bytes : bytes;
}

static int convert(const request *asked, const char *program)
{
    hdx_recording_summary summary = {.size = sizeof summary};
    hdx_error err;
    const hdx_status status = write_profile(asked, console_env(), &summary, &err);
    if (is_still_empty(asked, status, &err)) {
        console_say("%s: the recorder did not start in it", program);
        (void)fputs("  it cannot in a program that is static, set-user-ID, built with a sanitizer "
                    "or for another machine\n",
                    stderr);
        return EXIT_FAILED;
    }
    if (status == HDX_OK)
        summarize(&summary, console_destination(asked->output).path, program != NULL);
    if (status == HDX_OK && program)
        resident_compare(&asked->run.memory, largest_heap(&summary), asked->recording, program);
    return console_result(status, &err);
}

static int record(request *asked, char **argv)
{
    char program[PATH_MAX];
    asked->recording = asked->own_recording;
    asked->run.tick = keep_current;
    asked->run.context = asked;
    if (!find_program(argv[0], program) || !check_output(asked->output) ||
        !spares_program(asked->output, program) || !check_paths(&asked->binaries) ||
        !preload_recorder(&asked->session, asked->own_recording) ||
        !launch_run(program, argv, &asked->run))
        return EXIT_FAILED;
    const int converted = convert(asked, argv[0]);
    if (asked->run.survivor) {
        console_say("warning: process %ld, a child of %s, is still running; the profile lacks what "
                    "it allocates from now on",
                    (long)asked->run.survivor, argv[0]);
        if (!asked->run.follows)
            (void)fputs("  --follow waits for a daemon\n", stderr);
    }
    return converted == EXIT_DONE ? launch_pass_on(asked->run.wait_status) : converted;
}

static bool names_another_format(const char *path)
{
    const char *suffix = strrchr(path, '.');
    unsigned index;
    hdx_error ignored;
    return suffix &&
           option_choice(suffix,
                         ".profdata|.proftext|.yaml|.yml|.json|.csv|.folded|.pprof|.gz|.html",
                         &index, &ignored) == HDX_OK;
}

static bool is_stream(const char *path)
{
    struct stat about;
    return strcmp(path, "-") == 0 || (stat(path, &about) == 0 && !S_ISREG(about.st_mode));
}

static int parse_and_run(const command *self, request *asked, int argc, char **argv)
{
    const option_spec options[] = {
        {"output", 'o', "OUT", parse_text, &asked->output, "the .hdx file to write; required"},
        {"sample", 0, "SIZE", parse_sample, &asked->session.sample_bytes,
         "record about one allocation for each SIZE bytes, and estimate the totals"},
        {"interval", 0, "SECONDS", parse_seconds, &asked->run.interval,
         "keep OUT current while the program runs"},
        {"follow", 0, NULL, parse_flag, &asked->run.follows,
         "go on until what the program leaves running has ended too, or until Ctrl-C"},
        {"filter", 0, "PATTERN", parse_word, &asked->filters,
         "leave out what is allocated in or below a matching function; repeatable"},
        {"max-depth", 0, "N", parse_depth, &asked->session.max_depth,
         "the return addresses to keep of each stack (default 128)"},
        {"max-contexts", 0, "N", parse_cap, &asked->session.max_contexts,
         "the distinct stacks to keep of each process (default 4194304)"},
        {"binary", 0, "PATH", parse_word, &asked->binaries,
         "a copy of a program or library that is gone or stripped; repeatable"},
        {"debug-dir", 0, "DIR", parse_word, &asked->debug_dirs,
         "where to look for separate debug files; repeatable"},
        {"from", 0, "RECORDING", parse_text, &asked->recording,
         "run nothing, and convert what the library heapdex-record saved"},
        {0}};
    operand_list program;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &program, &exit_status))
        return exit_status;
    if (!asked->output)
        return options_misuse(self, "record needs -o OUT");
    if (names_another_format(asked->output))
        return options_misuse(
            self,
            "record writes only .hdx, which %s is not named as; merge and export convert that",
            asked->output);
    if (asked->recording && (program.count || asked->run.follows || asked->run.interval > 0))
        return options_misuse(self, "--from runs no program");
    if (asked->run.interval > 0 && is_stream(asked->output))
        return options_misuse(self, "--interval replaces OUT, which must be a file");
    if (asked->recording)
        return convert(asked, NULL);
    return program.count ? record(asked, program.items)
                         : options_misuse(self, "record needs a PROGRAM to run");
}

static int run(const command *self, int argc, char **argv)
{
    const size_t room = (size_t)argc;
    const char **words = (const char **)calloc(3 * room, sizeof *words);
    if (!words) {
        console_say("out of memory");
        return EXIT_FAILED;
    }
    request asked = {.session.max_contexts = DEFAULT_MAX_CONTEXTS,
                     .filters.items = words,
                     .binaries.items = words + room,
                     .debug_dirs.items = words + 2 * room};
    const int exit_status = parse_and_run(self, &asked, argc, argv);
    free((void *)words);
    return exit_status;
}

const command record_command = {.name = "record",
                                .operands = "-o OUT -- PROGRAM [ARGUMENT...]",
                                .summary = "profile a program that was not instrumented",
                                .max_operands = INT_MAX,
                                .operands_end_options = true,
                                .run = run};
