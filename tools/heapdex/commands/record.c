#include "launch.h"
#include "options.h"
#include "record-shim/settings.h"

#include <heapdex/record.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of the recording, which takes memory only as it is written. */
#define RECORDING_CAPACITY (UINT64_C(1) << 40)

enum {
    DEFAULT_MAX_CONTEXTS = 1 << 22,
    DESCRIPTOR_PATH_SIZE = 64
};

/* It has room for every argument, and for the NULL after them. */
typedef struct word_list {
    const char **items;
    size_t count;
} word_list;

typedef struct request {
    const char *output;
    const char *recording;
    uint32_t sample_bytes, max_depth, max_contexts;
    word_list filters, binaries, debug_dirs;
} request;

static hdx_status parse_word(const char *text, void *target, hdx_error *err)
{
    (void)err;
    word_list *list = target;
    list->items[list->count++] = text;
    return HDX_OK;
}

static hdx_status parse_interval(const char *text, void *target, hdx_error *err)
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

static bool fail(const char *subject, const char *action)
{
    console_say("%s: cannot %s: %s", subject, action, strerror(errno));
    return false;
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
        return (!S_ISDIR(about.st_mode) && access(path, W_OK) == 0) || fail(path, "write");
    }
    (void)snprintf(copy, sizeof copy, "%s", path);
    return access(dirname(copy), W_OK | X_OK) == 0 || fail(path, "create");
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
            return fail(paths->items[i], "open");
    return true;
}

static bool find_program(const char *name, char path[PATH_MAX])
{
    if (!launch_find(name, path))
        return false;
    if (!launch_is_static(path))
        return true;
    console_say("%s: is linked statically, so the recorder cannot be loaded into it", name);
    (void)fputs("  link it dynamically, or with the library heapdex-record\n", stderr);
    return false;
}

/* A path by which other processes can open a descriptor of this one. */
static void name_descriptor(int fd, char path[DESCRIPTOR_PATH_SIZE])
{
    (void)snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/%ld/fd/%d", (long)getpid(), fd);
}

static bool find_shim(char path[PATH_MAX])
{
    char program[PATH_MAX], beside[PATH_MAX + sizeof SHIM_PATH];
    if (!realpath("/proc/self/exe", program))
        return fail("/proc/self/exe", "follow");
    (void)snprintf(beside, sizeof beside, "%s/%s", dirname(program), SHIM_PATH);
    if (!realpath(beside, path))
        return fail(beside, "open");
    if (!strpbrk(path, " :$"))
        return true;

    /* LD_PRELOAD cannot hold such a name. The descriptor stays open until this process ends. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(path, "open");
    name_descriptor(fd, path);
    return true;
}

static bool preload_shim(void)
{
    char shim[PATH_MAX], *list;
    const char *others = getenv("LD_PRELOAD");
    if (!find_shim(shim))
        return false;
    if (asprintf(&list, "%s%s%s", shim, others ? ":" : "", others ? others : "") < 0)
        return fail("LD_PRELOAD", "set");
    const bool is_set = setenv("LD_PRELOAD", list, true) == 0 || fail("LD_PRELOAD", "set");
    free(list);
    return is_set;
}

/* The recording has no name and lives as long as this process, so nothing can leave it behind. */
static bool create_recording(const request *asked, char path[DESCRIPTOR_PATH_SIZE])
{
    struct rlimit limit;
    struct stat about;
    const int fd = memfd_create("heapdex-recording", MFD_CLOEXEC);
    if (fd < 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        ftruncate(fd, (off_t)(limit.rlim_cur < RECORDING_CAPACITY ? limit.rlim_cur
                                                                  : RECORDING_CAPACITY)) != 0 ||
        fstat(fd, &about) != 0)
        return fail("the recording", "create");
    name_descriptor(fd, path);

    const uint64_t settings[SETTING_COUNT] = {[SETTING_DEVICE] = about.st_dev,
                                              [SETTING_INODE] = about.st_ino,
                                              [SETTING_SAMPLE_BYTES] = asked->sample_bytes,
                                              [SETTING_MAX_DEPTH] = asked->max_depth,
                                              [SETTING_MAX_CONTEXTS] = asked->max_contexts};
    char text[SETTING_COUNT * sizeof "18446744073709551615:" + DESCRIPTOR_PATH_SIZE], *end = text;
    for (size_t i = 0; i < SETTING_COUNT; i++)
        end += snprintf(end, sizeof text - (size_t)(end - text), "%" PRIu64 ":", settings[i]);
    (void)stpcpy(end, path);
    return setenv(SHIM_VARIABLE, text, true) == 0 || fail(SHIM_VARIABLE, "set");
}

static void summarize(const hdx_recording_summary *summary, const char *output)
{
    const uint64_t *tallies = summary->traits.tallies;
    console_say("%s: %s%" PRIu64 " allocations of %" PRIu64 " bytes in %" PRIu64 " contexts",
                output, summary->traits.flags & HDX_TRAIT_SAMPLED ? "about " : "",
                summary->allocations, summary->allocated_bytes, summary->contexts);
    if (tallies[HDX_TALLY_DROPPED_ALLOCATIONS]) {
        console_say("warning: %" PRIu64 " more allocations of %" PRIu64 " bytes were dropped",
                    tallies[HDX_TALLY_DROPPED_ALLOCATIONS], tallies[HDX_TALLY_DROPPED_BYTES]);
        (void)fputs("  raise --max-contexts, lower --max-depth, or use --sample\n", stderr);
    }
}

/* `program` is NULL for a recording that the user named. */
static int convert(const request *asked, const char *recording, const char *program, pid_t process)
{
    const hdx_recording_options options = {.size = sizeof options,
                                           .env = console_env(),
                                           .filters = asked->filters.items,
                                           .binaries = asked->binaries.items,
                                           .debug_dirs = asked->debug_dirs.items,
                                           .ended_process = (uint64_t)process};
    const hdx_destination destination = console_destination(asked->output);
    hdx_recording_summary summary = {.size = sizeof summary};
    hdx_error err;
    const hdx_status status =
        hdx_recording_convert(recording, &destination, &options, &summary, &err);
    if (program && status == HDX_ERR_FORMAT && strcmp(err.file, recording) == 0) {
        console_say("%s: the recorder did not start in it", program);
        (void)fputs("  it cannot in a program that is set-user-ID or for another machine\n",
                    stderr);
        return EXIT_FAILED;
    }
    if (status == HDX_OK)
        summarize(&summary, destination.path);
    return console_result(status, &err);
}

static int record(const request *asked, char **argv)
{
    char program[PATH_MAX], recording[DESCRIPTOR_PATH_SIZE];
    pid_t process = 0;
    int wait_status = 0;
    if (!find_program(argv[0], program) || !check_output(asked->output) ||
        !spares_program(asked->output, program) || !check_paths(&asked->binaries) ||
        !preload_shim() || !create_recording(asked, recording) ||
        !launch_run(program, argv, &process, &wait_status))
        return EXIT_FAILED;
    const int converted = convert(asked, recording, argv[0], process);
    return converted == EXIT_DONE ? launch_pass_on(wait_status) : converted;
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

static int parse_and_run(const command *self, request *asked, int argc, char **argv)
{
    const option_spec options[] = {
        {"output", 'o', "OUT", parse_text, &asked->output, "the .hdx file to write; required"},
        {"sample", 0, "SIZE", parse_interval, &asked->sample_bytes,
         "record about one allocation for each SIZE bytes, and estimate the totals"},
        {"filter", 0, "PATTERN", parse_word, &asked->filters,
         "leave out what is allocated in or below a matching function; repeatable"},
        {"max-depth", 0, "N", parse_depth, &asked->max_depth,
         "the return addresses to keep of each stack (default 128)"},
        {"max-contexts", 0, "N", parse_cap, &asked->max_contexts,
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
    if (asked->recording && program.count)
        return options_misuse(self, "--from runs no program");
    if (asked->recording)
        return convert(asked, asked->recording, NULL, 0);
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
    request asked = {.max_contexts = DEFAULT_MAX_CONTEXTS,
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
