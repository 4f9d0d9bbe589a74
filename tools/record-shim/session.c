/* The shim's start and end. */
#include "record-shim/settings.h"
#include "record-shim/symbols.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

SHIM_THREAD_LOCAL shim_thread shim_this_thread;
bool shim_has_started;

/* Gives the recording's path, or NULL if there is no recording, or none any more. */
static const char *read_settings(uint64_t settings[SETTING_COUNT])
{
    char *text = getenv(SHIM_VARIABLE);
    for (size_t i = 0; text && i < SETTING_COUNT; i++) {
        settings[i] = strtoull(text, &text, 10);
        text = *text == ':' ? text + 1 : NULL;
    }
    struct stat about;
    if (!text)
        return NULL;
    if (stat(text, &about) != 0)
        return errno == ENOENT ? NULL : text;
    return about.st_dev == settings[SETTING_DEVICE] && about.st_ino == settings[SETTING_INODE]
               ? text
               : NULL;
}

void shim_complain(const char *what, const char *why)
{
    (void)dprintf(STDERR_FILENO, "heapdex: warning: %s %s: %s\n", program_invocation_short_name,
                  what, why);
}

static void start_session(void)
{
    uint64_t settings[SETTING_COUNT];
    const char *path = read_settings(settings);
    if (!path)
        return;
    const hdx_session_options options = {.size = sizeof options,
                                         .sample_bytes = (uint32_t)settings[SETTING_SAMPLE_BYTES],
                                         .max_depth = (uint32_t)settings[SETTING_MAX_DEPTH],
                                         .max_contexts = (uint32_t)settings[SETTING_MAX_CONTEXTS],
                                         .file = path};
    hdx_error err;
    if (hdx_recorder_init(NULL, &err) != HDX_OK || hdx_recorder_start(&options, &err) != HDX_OK) {
        shim_complain("is not recorded", err.message);
        return;
    }
    if (shim_program_defines("malloc"))
        shim_complain("may not be recorded in full",
                      "it has a malloc() of its own, from a static allocator or a sanitizer\n"
                      "  link it with the system's malloc or with the allocator's shared library, "
                      "or report its blocks to the library heapdex-record");
    shim_stand_in_libc();
    shim_stand_in_jemalloc();
    shim_stand_in_hinted_new();
    shim_end_redirecting();
}

/* The first call comes before there is a second thread, since making one allocates. The session
   must wait until libc has set up the environment. */
bool shim_start(void)
{
    static bool is_at_work, has_malloc;
    if (is_at_work || shim_has_started)
        return has_malloc;
    const int saved_errno = errno;
    is_at_work = true;
    shim_this_thread.nesting++;
    if (!has_malloc) {
        shim_find_malloc();
        has_malloc = true;
        shim_find_operators();
    }
    if (environ)
        start_session();
    shim_has_started = environ != NULL;
    shim_this_thread.nesting--;
    is_at_work = false;
    errno = saved_errno;
    return true;
}

__attribute__((constructor)) static void note_start(void)
{
    (void)shim_start();
}

/* The session is never stopped: other destructors and threads may yet allocate. */
__attribute__((destructor)) static void note_exit(void)
{
    hdx_error err;
    if (HDX_RECORDER_IS_RUNNING() && hdx_recorder_flush(&err) == HDX_ERR_IO)
        shim_complain("may not be recorded in full", err.message);
}
