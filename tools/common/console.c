#include "common/console.h"

#include "common/flag_names.h"
#include "port/program.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    PROGRESS_INTERVAL_MS = 100,
    EXIT_BROKEN_PIPE = 141 /* as a shell reports SIGPIPE */
};

static const char *program_name = "heapdex";
static console_manner program_manner;
static void (*program_reword)(hdx_error *, bool);
static bool has_lost_reader; /* as after `| head`, which LLVM's tool takes in silence */
static bool progress_is_shown;
static int64_t progress_due_ms;

static void clear_progress(void)
{
    if (progress_is_shown)
        (void)fputs("\r\033[K", stderr);
    progress_is_shown = false;
}

static void show_progress(void *context, const char *step, uint64_t done, uint64_t total)
{
    (void)context;
    if (hdx_now_ms() < progress_due_ms)
        return;
    progress_due_ms = hdx_now_ms() + PROGRESS_INTERVAL_MS;
    if (total)
        (void)fprintf(stderr, "\r\033[K%s: %s %.0f%%", program_name, step,
                      100.0 * (double)done / (double)total);
    else
        (void)fprintf(stderr, "\r\033[K%s: %s", program_name, step);
    progress_is_shown = true;
}

/* File and function names come from anywhere, and must not steer the terminal. */
static void print_line(const char *prefix, const char *text)
{
    char line[8192];
    size_t length = 0;
    for (const char *at = text; *at && length + 8 < sizeof line; at++) {
        const unsigned char byte = (unsigned char)*at;
        if (byte < ' ' || byte == 0x7f)
            length += (size_t)snprintf(line + length, 8, "\\x%02x", byte);
        else
            line[length++] = *at;
    }
    clear_progress();
    (void)fprintf(stderr, "%s%.*s\n", prefix, (int)length, line);
}

__attribute__((format(printf, 2, 0))) static void say(const char *kind, const char *format,
                                                      va_list args)
{
    char prefix[128], text[4096];
    (void)vsnprintf(text, sizeof text, format, args);
    if (console_is_like_llvm())
        (void)snprintf(prefix, sizeof prefix, "%s", kind);
    else
        (void)snprintf(prefix, sizeof prefix, "%s: ", program_name);
    print_line(prefix, text);
}

void console_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say("", format, args);
    va_end(args);
}

void console_complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say("error: ", format, args);
    va_end(args);
}

void console_reword(void (*reword)(hdx_error *problem, bool is_failure))
{
    program_reword = reword;
}

/* `kind` is NULL for a failure. Scripts that read LLVM's warnings take a line for each. */
static void print_problem(const char *kind, const hdx_error *original)
{
    hdx_error problem = *original;
    if (program_reword)
        program_reword(&problem, !kind);
    char text[sizeof problem.message + sizeof problem.hint], hint[sizeof text];
    name_flags(problem.message, text, sizeof text);
    name_flags(problem.hint, hint, sizeof hint);
    if (kind && hint[0] && console_is_like_llvm()) {
        console_say("%s%s; %s", kind, text, hint);
        return;
    }
    (kind ? console_say : console_complain)("%s%s", kind ? kind : "", text);
    if (hint[0])
        print_line(console_is_like_llvm() ? "note: " : "  ", hint);
}

static void show_warning(void *context, const hdx_error *warning)
{
    (void)context;
    print_problem("warning: ", warning);
}

static void show_note(void *context, const hdx_error *note)
{
    (void)context;
    print_problem("note: ", note);
}

int console_result(hdx_status status, const hdx_error *err)
{
    if (status == HDX_OK)
        return EXIT_DONE;
    if (has_lost_reader)
        return EXIT_BROKEN_PIPE;
    if (status == HDX_END || status == HDX_NOT_FOUND)
        console_complain("%s", hdx_status_text(status));
    else
        print_problem(NULL, err);
    return status == HDX_ERR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}

static bool is_cancelled(void *context)
{
    (void)context;
    return hdx_is_interrupted();
}

const hdx_env *console_env(void)
{
    static hdx_env env = {.size = sizeof env,
                          .reallocate = hdx_program_reallocate,
                          .is_cancelled = is_cancelled,
                          .on_warning = show_warning,
                          .on_note = show_note};
    env.on_progress = hdx_is_terminal(HDX_STANDARD_ERROR) ? show_progress : NULL;
    return &env;
}

const char *console_program(void)
{
    return program_name;
}

bool console_is_like_llvm(void)
{
    return program_manner == CONSOLE_LLVM_MANNER;
}

void console_start(const char *program, console_manner manner)
{
    hdx_program_start();
    program_name = program;
    program_manner = manner;
    progress_due_ms = hdx_now_ms() + PROGRESS_INTERVAL_MS;
}

int console_finish(int exit_status)
{
    clear_progress();
    if ((fflush(stdout) != 0 || ferror(stdout)) && exit_status == EXIT_DONE) {
        console_complain("standard output: cannot write: %s", strerror(errno));
        exit_status = EXIT_FAILED;
    }
    if (exit_status != EXIT_DONE && hdx_is_interrupted())
        hdx_die_of_interrupt();
    return exit_status == EXIT_USAGE && console_is_like_llvm() ? EXIT_FAILED : exit_status;
}

static int write_to_stdout(void *context, const void *data, size_t size)
{
    (void)context;
    clear_progress();
    if (fwrite(data, 1, size, stdout) == size && fflush(stdout) == 0)
        return 0;
    has_lost_reader = errno == EPIPE && console_is_like_llvm();
    return errno ? errno : EIO;
}

hdx_destination console_destination(const char *path)
{
    if (path && strcmp(path, "-") != 0)
        return (hdx_destination){.size = sizeof(hdx_destination), .path = path};
    return (hdx_destination){
        .size = sizeof(hdx_destination), .path = "standard output", .write = write_to_stdout};
}

void console_list_inputs(const hdx_inputs *inputs)
{
    uint64_t weight;
    const char *path;
    for (size_t i = 0; (path = hdx_inputs_get(inputs, i, &weight)); i++)
        printf("%" PRIu64 ",%s\n", weight, path);
}

bool console_cannot(const char *subject, const char *action)
{
    console_complain("%s: cannot %s: %s", subject, action, strerror(errno));
    return false;
}
