#include "port/file.h"
#include "port/posix/unix.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MAX_NAME_ATTEMPTS = 1000,
    MAX_TRANSFER = 1 << 30 /* macOS refuses more than INT_MAX bytes */
};

int hdx_duplicate(int fd, int *copy)
{
    *copy = fcntl(fd, F_DUPFD_CLOEXEC, HDX_STANDARD_STREAMS);
    if (*copy >= 0)
        return 0;
    return errno == EINVAL ? EMFILE : errno; /* the limit leaves no room above the streams */
}

static int open_once(const char *path, int flags, unsigned mode, int *fd)
{
    *fd = open(path, flags | O_CLOEXEC | O_NOCTTY | (flags & O_CREAT ? O_EXCL : 0), mode);
    return *fd >= 0 ? 0 : errno;
}

int hdx_unix_open(const char *path, int flags, unsigned mode, int *fd)
{
    int held[HDX_STANDARD_STREAMS], count = 0, code = open_once(path, flags, mode, fd);
    /* Another thread may have printed into a new file already, so it is made afresh while the
       spoilt one holds the number. Only a new file has a mode. */
    while (code == 0 && *fd < HDX_STANDARD_STREAMS && count < HDX_STANDARD_STREAMS) {
        held[count++] = *fd;
        if (flags & O_CREAT)
            (void)unlink(path);
        code = mode ? open_once(path, flags, mode, fd) : hdx_duplicate(*fd, fd);
    }
    while (count)
        (void)close(held[--count]);
    return code;
}

int hdx_open(const char *path, hdx_open_mode mode, int *fd)
{
    static const int flags[] = {[HDX_OPEN_READ] = O_RDONLY,
                                [HDX_OPEN_READ_AT_ONCE] = O_RDONLY | O_NONBLOCK,
                                [HDX_OPEN_APPEND] = O_WRONLY | O_APPEND,
                                [HDX_OPEN_UPDATE] = O_RDWR,
                                [HDX_OPEN_NEW] = O_WRONLY | O_CREAT};
    if (mode != HDX_OPEN_UNNAMED)
        return hdx_unix_open(path, flags[mode], mode == HDX_OPEN_NEW ? 0666 : 0, fd);
    *fd = -1;
    return hdx_unix_can_give_names()
               ? hdx_unix_open(path, hdx_unix_unnamed_flags | O_WRONLY, 0666, fd)
               : ENOTSUP;
}

/* mkstemp() could take the number of a standard stream. */
static int create_and_unlink(const char *directory, int *fd)
{
    char path[HDX_MAX_PATH + 64];
    int code = EEXIST;
    for (int attempt = 0; code == EEXIST && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        struct timespec now = {0};
        (void)clock_gettime(CLOCK_REALTIME, &now);
        (void)snprintf(path, sizeof path, "%s/heapdex-%lu-%ld", directory, hdx_process_id(),
                       (long)now.tv_nsec + attempt);
        code = hdx_unix_open(path, O_CREAT | O_RDWR, 0600, fd);
    }
    if (code == 0)
        (void)unlink(path);
    return code;
}

int hdx_open_scratch(const char *directory, int *fd)
{
    if (hdx_unix_unnamed_flags &&
        hdx_unix_open(directory, hdx_unix_unnamed_flags | O_RDWR | O_EXCL, 0600, fd) == 0)
        return 0;
    return create_and_unlink(directory, fd);
}

int hdx_close(int fd)
{
    return close(fd) == 0 ? 0 : errno;
}

static size_t piece_of(size_t size)
{
    return size < MAX_TRANSFER ? size : MAX_TRANSFER;
}

int hdx_read_all(int fd, uint64_t offset, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(fd, (uint8_t *)into + done, piece_of(size - done), (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return ENODATA;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int hdx_read_some(int fd, void *into, size_t size, size_t *got)
{
    const ssize_t result = read(fd, into, piece_of(size));
    *got = result > 0 ? (size_t)result : 0;
    if (result >= 0 || errno != EAGAIN)
        return result >= 0 ? 0 : errno;
    /* Our parent may have left standard input non-blocking. */
    (void)poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
    return EINTR;
}

int hdx_write_all(int fd, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const uint8_t *rest = (const uint8_t *)data + done;
        const size_t piece = piece_of(size - done);
        const ssize_t put = offset == UINT64_MAX ? write(fd, rest, piece)
                                                 : pwrite(fd, rest, piece, (off_t)(offset + done));
        if (put > 0)
            done += (size_t)put;
        else if (put == 0)
            return ENOSPC;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

bool hdx_is_at_start(int fd)
{
    return lseek(fd, 0, SEEK_CUR) == 0;
}

int hdx_truncate(int fd, uint64_t size)
{
    return ftruncate(fd, (off_t)size) == 0 ? 0 : errno;
}

/* Some file systems have no modes, which is no reason to fail. */
void hdx_set_permissions(int fd, unsigned permissions)
{
    (void)fchmod(fd, (mode_t)permissions);
}

int hdx_sync(int fd)
{
    return fsync(fd) == 0 ? 0 : errno;
}

uint64_t hdx_descriptor_limit(void)
{
    struct rlimit limit;
    const bool is_limited =
        getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return is_limited ? limit.rlim_cur : UINT64_MAX;
}

unsigned long hdx_process_id(void)
{
    return (unsigned long)getpid();
}
