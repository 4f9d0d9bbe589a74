/* Starts the session, and finds the functions that the shim hides. */
#include "record-shim/settings.h"
#include "record-shim/shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    HIGH_DESCRIPTORS_END = 1024,
    HIGH_DESCRIPTORS = 16
};

/* What the shim's own work allocates is not the program's. */
static SHIM_THREAD_LOCAL bool is_at_work;

/* POSIX lets functions and data share pointers, though ISO C has no cast for that. */
typedef union symbol {
    void *data;
    any_function function;
} symbol;

/* A failed look-up must not become the program's next dlerror(). */
static any_function find(void *handle, const char *name)
{
    const bool was_at_work = is_at_work;
    is_at_work = true;
    const symbol found = {.data = dlsym(handle, name)};
    while (!found.data && dlerror())
        continue;
    is_at_work = was_at_work;
    return found.function;
}

any_function shim_next(const char *name)
{
    return find(RTLD_NEXT, name);
}

any_function shim_next_for(const void *code, const char *name)
{
    Dl_info about;
    void *module = dladdr(code, &about) ? dlopen(about.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!module)
        return NULL;
    const any_function found = find(module, name);
    return dlclose(module) != 0 || shim_same_module(found, shim_start) ? NULL : found;
}

bool shim_same_module(any_function a, any_function b)
{
    Dl_info first, second;
    return dladdr((symbol){.function = a}.data, &first) &&
           dladdr((symbol){.function = b}.data, &second) && first.dli_fbase == second.dli_fbase;
}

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

void shim_report(const void *block, size_t size, const void *caller)
{
    if (!block || is_at_work || !HDX_RECORDER_IS_RUNNING())
        return;
    is_at_work = true;
    hdx_recorder_report_alloc((uintptr_t)block, size, 0, caller);
    is_at_work = false;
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
    if (hdx_recorder_init(NULL, &err) != HDX_OK || hdx_recorder_start(&options, &err) != HDX_OK)
        shim_complain("is not recorded", err.message);
}

__attribute__((constructor)) void shim_start(void)
{
    static atomic_bool was_tried;
    if (atomic_load_explicit(&was_tried, memory_order_relaxed) || !environ ||
        atomic_exchange(&was_tried, true))
        return;
    const int saved_errno = errno;
    const bool was_at_work = is_at_work;
    is_at_work = true;
    start_session();
    is_at_work = was_at_work;
    errno = saved_errno;
}

/* The session is never stopped: other destructors and threads may yet allocate. */
__attribute__((destructor)) static void note_exit(void)
{
    hdx_error err;
    if (HDX_RECORDER_IS_RUNNING() && hdx_recorder_flush(&err) == HDX_ERR_IO)
        shim_complain("may not be recorded in full", err.message);
}

static void move_high(int *fd)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur < 2 * (rlim_t)HIGH_DESCRIPTORS)
        return;
    const int end =
        limit.rlim_cur < HIGH_DESCRIPTORS_END ? (int)limit.rlim_cur : HIGH_DESCRIPTORS_END;
    const int high = fcntl(*fd, F_DUPFD_CLOEXEC, end - HIGH_DESCRIPTORS);
    if (high >= 0) {
        (void)close(*fd);
        *fd = high;
    }
}

/* libunwind probes addresses by writing them to a pipe of its own. On descriptors 3 and 4, which
   programs close and use again at will, it would read from their files and write into them. */
SHIM_EXPORT int pipe2(int fds[2], int flags)
{
    if (syscall(SYS_pipe2, fds, flags) != 0)
        return -1;
    if (is_at_work) {
        move_high(&fds[0]);
        move_high(&fds[1]);
    }
    return 0;
}
