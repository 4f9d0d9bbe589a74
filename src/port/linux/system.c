#include "port/file.h"
#include "port/posix/unix.h"
#include "port/program.h"
#include "port/thread.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const int hdx_unix_unnamed_flags = O_TMPFILE;

bool hdx_unix_can_give_names(void)
{
    return access("/proc/self/fd", X_OK) == 0;
}

int hdx_give_name(int fd, const char *path)
{
    char self[64];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

bool hdx_unix_is_descriptor(const char *path, const struct stat *link)
{
    (void)path;
    struct stat proc;
    return S_ISLNK(link->st_mode) && lstat("/proc/self", &proc) == 0 && proc.st_dev == link->st_dev;
}

struct timespec hdx_unix_modified(const struct stat *about)
{
    return about->st_mtim;
}

const char *hdx_unix_trusted_setting(const char *name)
{
    return secure_getenv(name);
}

void hdx_reserve_blocks(int fd, uint64_t offset, uint64_t size)
{
    (void)fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

unsigned hdx_core_count(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

/* A handle on a link cannot be opened again through /dev/stdout either. */
void hdx_unix_plug_stream(int fd)
{
    (void)fd;
    if (open("/proc/self", O_PATH | O_NOFOLLOW | O_CLOEXEC) < 0)
        (void)open("/", O_PATH | O_CLOEXEC);
}

/* Only a file without writers can be leased. One that comes in that moment sends the holder a
   signal, which must be a harmless one. */
int hdx_check_for_writer(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno;
    const int code =
        fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
    (void)close(fd);
    return code == EAGAIN ? EBUSY : code;
}
