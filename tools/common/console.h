/* How the programs talk to their user: messages, progress, signals and exit statuses. */
#pragma once

#include "port/compiler.h"

#include <heapdex/heapdex.h>

enum {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* bad input or a failed write */
    EXIT_USAGE = 2
};

#define CONSOLE_PRINTF(at) HDX_PRINTF(at, (at) + 1)

typedef enum console_manner {
    CONSOLE_OWN_MANNER,
    CONSOLE_LLVM_MANNER /* of options, messages and exit statuses, as scripts know llvm-profdata */
} console_manner;

/* Call first. From here on no file takes the place of a closed standard stream, a closed pipe and
   a file-size limit are write errors, and SIGINT, SIGTERM and SIGHUP cancel the library's work. */
void console_start(const char *program, console_manner manner);

const char *console_program(void);
bool console_is_like_llvm(void);

/* Has each of the library's messages pass through `reword` from now on. */
void console_reword(void (*reword)(hdx_error *problem, bool is_failure));

/* Gives main()'s result. It reports a failed write to standard output, and if a signal cancelled
   the work, ends the process by that signal. */
int console_finish(int exit_status);

/* Hooks that print warnings, show progress on a terminal and notice cancellation. */
const hdx_env *console_env(void);

/* The file `path`, or standard output for NULL or "-". */
hdx_destination console_destination(const char *path);

/* Prints "PROGRAM: ..." on standard error, with control characters made harmless. */
void console_say(const char *format, ...) CONSOLE_PRINTF(1);

/* The same for a failure. */
void console_complain(const char *format, ...) CONSOLE_PRINTF(1);

/* Says that `action` on `subject` failed as errno tells, and gives false. */
bool console_cannot(const char *subject, const char *action);

/* Prints `err` if `status` is a failure, and gives the exit status that fits. */
int console_result(hdx_status status, const hdx_error *err);

/* Prints each profile of the list as WEIGHT,FILE. */
void console_list_inputs(const hdx_inputs *inputs);
