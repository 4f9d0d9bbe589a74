#include "gathering.h"
#include "merging.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    BUSY_WAIT_MS = 2,
    IDLE_WAIT_MS = 10,
    FIRST_NEWS_MS = 1000,
    SLOWEST_NEWS_MS = 30000,
    EXIT_CANNOT_RUN = 126, /* as from a shell */
    EXIT_NOT_FOUND = 127
};

/* The command writes to the terminal too, so progress comes as whole lines, ever more rarely. */
typedef struct news {
    int64_t due, interval;
    uint64_t told;
} news;

static void tell_progress(news *it, const gathering *work)
{
    if (hdx_now_ms() < it->due || work->gathered == it->told)
        return;
    console_say("gathered %" PRIu64 " raw profile%s", work->gathered,
                work->gathered == 1 ? "" : "s");
    it->told = work->gathered;
    it->interval = 2 * it->interval < SLOWEST_NEWS_MS ? 2 * it->interval : SLOWEST_NEWS_MS;
    it->due = hdx_now_ms() + it->interval;
}

/* Gives the command's exit status. */
static int follow_command(gathering *work)
{
    news progress = {hdx_is_terminal(HDX_STANDARD_ERROR) ? hdx_now_ms() + FIRST_NEWS_MS : INT64_MAX,
                     FIRST_NEWS_MS, 0};
    int exit_status;
    while (!hdx_wait_for_child(gathering_sweep(work) ? BUSY_WAIT_MS : IDLE_WAIT_MS, &exit_status))
        tell_progress(&progress, work);

    /* Whoever has ended the command may well insist, and the sum is only in memory. */
    hdx_ignore_interrupts();
    return exit_status;
}

/* Gives 0 or an errno value. */
static int check_writable(const hdx_destination *destination)
{
    char target[HDX_MAX_PATH];
    hdx_file_info info = {.type = HDX_OTHER_FILE};
    int code = destination->write ? 0 : hdx_follow_links(destination->path, target, &info);
    if (code || info.type == HDX_OTHER_FILE || info.type == HDX_DIRECTORY)
        return info.type == HDX_DIRECTORY ? EISDIR : code;
    target[hdx_directory_length(target)] = '\0';
    int fd;
    code = hdx_open_scratch(target[0] ? target : ".", &fd);
    return code ? code : hdx_close(fd);
}

static bool write_output(merge_request *request, gathering *work)
{
    const int code = work->gathered ? 0 : check_writable(&request->destination);
    if (code) {
        console_complain("%s: cannot write: %s", request->destination.path, strerror(code));
        return false;
    }
    if (!gathering_finish(work, request->inputs))
        return false;
    if (work->gathered + work->kept == 0 && request->how.failure_mode != HDX_FAIL_NEVER) {
        console_complain("%s: not written, since the command wrote no profile%s",
                         request->destination.path,
                         work->damaged ? " that can be read"
                                       : "; build it with -fprofile-instr-generate or "
                                         "-fprofile-generate");
        return false;
    }
    request->summed_inputs = work->gathered;
    request->skipped_inputs = work->damaged;
    if (merging_run(request) != EXIT_DONE)
        return false;
    gathering_clear(work);
    return true;
}

static int run_and_write(merge_request *request, gathering *work, char **argv)
{
    char pattern[HDX_MAX_PATH];
    if (!gathering_open(work, request->inputs, &request->how, pattern))
        return EXIT_FAILED;
    int code = check_writable(&request->destination);
    work->is_paused = code != 0;
    if (code)
        console_say("warning: %s: cannot be written now (%s), so all raw profiles are kept until "
                    "the end",
                    request->destination.path, strerror(code));
    if ((code = hdx_start_child(argv, "LLVM_PROFILE_FILE", pattern))) {
        console_complain("%s: cannot run: %s", argv[0], strerror(code));
        return code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    const int exit_status = follow_command(work);
    return write_output(request, work) || exit_status ? exit_status : EXIT_FAILED;
}

/* A mistake in the options is better told before a long run than after it. */
static int check_options(merge_request *request)
{
    hdx_error err;
    hdx_accumulator *trial;
    const hdx_status status = hdx_accumulator_new(request->inputs, &request->how, &trial, &err);
    hdx_accumulator_free(trial);
    return status == HDX_OK ? merging_guard(request) : console_result(status, &err);
}

static int gather(const command *self, merge_request *request, operand_list operands)
{
    (void)self;
    const int refusal = check_options(request);
    if (refusal != EXIT_DONE || request->is_dry)
        return refusal != EXIT_DONE ? refusal : merging_run(request);
    gathering work = {0};
    const int exit_status = run_and_write(request, &work, operands.items);
    if (!gathering_close(&work))
        console_say("%s: has the profiles that are not in the output; merge them with: "
                    "heapdex merge %s -o OUT",
                    work.folder, work.folder);
    return exit_status;
}

static int run(const command *self, int argc, char **argv)
{
    hdx_env env = *console_env();
    env.on_progress = NULL;
    return merging_command(self, &env, argc, argv, gather);
}

const command gather_command = {.name = "gather",
                                .operands = "-o OUT -- COMMAND...",
                                .summary = "run a command, and merge its raw counters as they come",
                                .min_operands = 1,
                                .max_operands = INT_MAX,
                                .operands_end_options = true,
                                .run = run};
