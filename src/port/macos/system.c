#include "port/file.h"
#include "port/posix/unix.h"
#include "port/program.h"
#include "port/thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const int hdx_unix_unnamed_flags = 0;

bool hdx_unix_can_give_names(void)
{
    return false;
}

int hdx_give_name(int fd, const char *path)
{
    (void)fd;
    (void)path;
    return ENOTSUP;
}

/* /dev/stdout is a link to fd/1, which looks like the open file itself. */
bool hdx_unix_is_descriptor(const char *path, const struct stat *link)
{
    (void)link;
    return strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

struct timespec hdx_unix_modified(const struct stat *about)
{
    return about->st_mtimespec;
}

const char *hdx_unix_trusted_setting(const char *name)
{
    return issetugid() ? NULL : getenv(name);
}

void hdx_reserve_blocks(int fd, uint64_t offset, uint64_t size)
{
    (void)fd;
    (void)offset;
    (void)size;
}

unsigned hdx_core_count(void)
{
    const long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

void hdx_unix_plug_stream(int fd)
{
    (void)open("/dev/null", (fd == HDX_STANDARD_INPUT ? O_WRONLY : O_RDONLY) | O_CLOEXEC);
}

/* There are no leases. LLVM's runtime locks a file right after opening it. */
int hdx_check_for_writer(const char *path)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno;
    struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
    const int code = fcntl(fd, F_GETLK, &lock) != 0 ? errno : lock.l_type != F_UNLCK ? EBUSY : 0;
    (void)close(fd);
    return code;
}
