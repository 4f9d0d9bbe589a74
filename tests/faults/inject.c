#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *armed_kind = "";
static size_t armed_nth;
static atomic_size_t calls;
static bool is_steered;

void fault_arm(const char *kind, size_t nth)
{
    armed_kind = kind;
    armed_nth = nth;
    calls = 0;
}

bool fault_has_struck(void)
{
    return calls >= armed_nth;
}

__attribute__((constructor)) static void arm_from_environment(void)
{
    const char *kind = getenv("FAULT_KIND"), *nth = getenv("FAULT_NTH");
    is_steered = kind && nth;
    if (is_steered)
        fault_arm(kind, strtoul(nth, NULL, 10));
}

/* Tells whether something else happened in place of a failure. */
static bool strike_as_steered(void)
{
    (void)fputs("fault: struck\n", stderr);
    const char *signal = getenv("FAULT_SIGNAL"), *file = getenv("FAULT_SHRINK");
    struct stat about;
    if (file && (stat(file, &about) != 0 || truncate(file, about.st_size / 2) != 0))
        abort();
    if (signal)
        (void)raise((int)strtol(signal, NULL, 10));
    return signal || file;
}

bool fault_strikes(const char *kind)
{
    if (strcmp(kind, armed_kind) != 0 || ++calls != armed_nth)
        return false;
    return !is_steered || !strike_as_steered();
}

static bool fails(const char *kind, int error)
{
    const bool strikes = fault_strikes(kind);
    if (strikes)
        errno = error;
    return strikes;
}

/* An interrupted transfer moves half of its bytes, or, every other time, none. */
static bool transfer_fails(const char *kind, int error, size_t *size)
{
    if (!fails("interrupt", EINTR))
        return fails(kind, error);
    *size /= 2;
    return *size == 0 || armed_nth % 2 == 0;
}

/* tests/CMakeLists.txt finds the functions to wrap by this macro. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(int, open64, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fails("open", EMFILE) ? -1 : __real_open64(path, flags, mode);
}

WRAP(ssize_t, read, int fd, void *into, size_t size)
{
    return fails("probe", EIO) ? -1 : __real_read(fd, into, size);
}

WRAP(ssize_t, pread64, int fd, void *into, size_t size, off_t at)
{
    return transfer_fails("read", EIO, &size) ? -1 : __real_pread64(fd, into, size, at);
}

WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
    return transfer_fails("write", ENOSPC, &size) ? -1 : __real_write(fd, data, size);
}

WRAP(ssize_t, pwrite64, int fd, const void *data, size_t size, off_t at)
{
    return transfer_fails("write", ENOSPC, &size) ? -1 : __real_pwrite64(fd, data, size, at);
}

/* Syncing for real would only slow thousands of merges down. */
WRAP(int, fsync, int fd)
{
    (void)fd;
    return fails("sync", EIO) ? -1 : 0;
}

WRAP(int, linkat, int from_dir, const char *from, int to_dir, const char *to, int flags)
{
    return fails("link", ENOSPC) ? -1 : __real_linkat(from_dir, from, to_dir, to, flags);
}

WRAP(int, rename, const char *from, const char *to)
{
    return fails("rename", EIO) ? -1 : __real_rename(from, to);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
     void *argument)
{
    return fault_strikes("thread") ? EAGAIN : __real_pthread_create(thread, how, run, argument);
}
