#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    STANDARD_STREAMS = 3,
    MAX_NAME_ATTEMPTS = 1000
};

int hdx_duplicate(int fd)
{
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, STANDARD_STREAMS);
    if (copy < 0 && errno == EINVAL) /* the limit leaves no room above the streams */
        errno = EMFILE;
    return copy;
}

int hdx_open(const char *path, int flags, unsigned mode)
{
    flags |= O_CLOEXEC | O_NOCTTY | (flags & O_CREAT ? O_EXCL : 0);
    const bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    int held[STANDARD_STREAMS], count = 0, fd = open(path, flags, mode);
    /* Another thread may have printed into a new file already, so it is made afresh while the
       spoilt one holds the number. */
    while (fd >= 0 && fd < STANDARD_STREAMS && count < STANDARD_STREAMS) {
        held[count++] = fd;
        if (flags & O_CREAT)
            (void)unlink(path);
        fd = creates ? open(path, flags, mode) : hdx_duplicate(fd);
    }
    const int code = errno;
    while (count)
        (void)close(held[--count]);
    errno = code;
    return fd;
}

bool hdx_is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && S_ISREG(a.st_mode) && stat(other, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

hdx_status hdx_file_open(const hdx_env *env, const char *path, hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){0};
    /* O_NONBLOCK: opening a pipe by mistake must not wait for a writer. */
    const int fd = hdx_open(path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return hdx_fail_system(err, errno, path, "open");
    return hdx_file_adopt(env, path, fd, file, err);
}

static hdx_status describe(const hdx_env *env, const char *name, int fd, hdx_file *file,
                           hdx_error *err)
{
    struct stat about;
    if (fstat(fd, &about) != 0)
        return hdx_fail_system(err, errno, name, "examine");
    if (!S_ISREG(about.st_mode))
        return hdx_fail(err, HDX_ERR_FORMAT, name, "is %s",
                        S_ISDIR(about.st_mode) ? "a directory" : "not a regular file");
    *file = (hdx_file){.name = hdx_copy_text(env, name), .size = (uint64_t)about.st_size, .fd = fd};
    return file->name ? HDX_OK : hdx_fail_memory(err);
}

hdx_status hdx_file_adopt(const hdx_env *env, const char *name, int fd, hdx_file *file,
                          hdx_error *err)
{
    *file = (hdx_file){0};
    const hdx_status status = describe(env, name, fd, file, err);
    if (status != HDX_OK)
        (void)close(fd);
    return status;
}

hdx_status hdx_file_wrap(const hdx_env *env, const char *name, const void *data, size_t size,
                         hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){.name = hdx_copy_text(env, name), .size = size, .data = size ? data : ""};
    return file->name ? HDX_OK : hdx_fail_memory(err);
}

hdx_status hdx_file_share(const hdx_env *env, const hdx_file *file, hdx_file *copy, hdx_error *err)
{
    if (file->data)
        return hdx_file_wrap(env, file->name, file->data, file->size, copy, err);
    const int fd = hdx_duplicate(file->fd);
    if (fd < 0)
        return hdx_fail_system(err, errno, file->name, "open");
    HDX_TRY(hdx_file_adopt(env, file->name, fd, copy, err));
    copy->size = file->size;
    return HDX_OK;
}

void hdx_file_close(const hdx_env *env, hdx_file *file)
{
    if (file->name && !file->data)
        (void)close(file->fd);
    hdx_free(env, file->name);
    *file = (hdx_file){0};
}

hdx_status hdx_file_read(const hdx_file *file, uint64_t offset, void *into, size_t size,
                         hdx_error *err)
{
    if (offset > file->size || size > file->size - offset)
        return hdx_fail_at(err, HDX_ERR_CORRUPT, file->name, NULL, offset,
                           "truncated or damaged: data lies past the end of the file");
    if (size == 0)
        return HDX_OK;
    if (file->data) {
        memcpy(into, file->data + offset, size);
        return HDX_OK;
    }
    const int code = hdx_read_all(file->fd, offset, into, size);
    return code ? hdx_fail_read(err, code, file->name) : HDX_OK;
}

int hdx_read_all(int fd, uint64_t offset, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = pread(fd, (uint8_t *)into + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return ENODATA;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int hdx_write_all(int fd, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        const uint8_t *rest = (const uint8_t *)data + done;
        const ssize_t put = offset == HDX_NO_OFFSET
                                ? write(fd, rest, size - done)
                                : pwrite(fd, rest, size - done, (off_t)(offset + done));
        if (put > 0)
            done += (size_t)put;
        else if (put == 0)
            return ENOSPC;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

hdx_status hdx_fail_read(hdx_error *err, int code, const char *name)
{
    if (code != ENODATA)
        return hdx_fail_system(err, code, name, "read");
    hdx_error_set(err, HDX_ERR_IO, name, NULL, HDX_NO_OFFSET,
                  "the file shrank while it was being read");
    hdx_error_keep_code(err, code);
    return HDX_ERR_IO;
}

const char *hdx_temp_dir(const hdx_env *env)
{
    const char *dir = env->temp_dir ? env->temp_dir : secure_getenv("TMPDIR");
    return dir && dir[0] ? dir : "/tmp";
}

bool hdx_is_fault_of_file(int code)
{
    static const int codes[] = {ENOENT, ENOTDIR, ELOOP, ENAMETOOLONG, EACCES,
                                EPERM,  EISDIR,  ENXIO, ENODATA};
    for (size_t i = 0; i < HDX_COUNT_OF(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

bool hdx_is_fault_of_input(const hdx_env *env, const hdx_error *failure)
{
    if (failure->status == HDX_ERR_IO)
        return hdx_is_fault_of_file(hdx_error_code(failure)) &&
               strcmp(failure->file, hdx_temp_dir(env)) != 0;
    return failure->status != HDX_ERR_MEMORY && failure->status != HDX_ERR_CANCELLED;
}

/* For file systems without O_TMPFILE. mkstemp() could take the number of a standard stream. */
static int create_and_unlink(const char *dir)
{
    char path[PATH_MAX + 64];
    int fd = -1;
    errno = EEXIST;
    for (int attempt = 0; fd < 0 && errno == EEXIST && attempt < MAX_NAME_ATTEMPTS; attempt++) {
        struct timespec now = {0};
        (void)clock_gettime(CLOCK_REALTIME, &now);
        (void)snprintf(path, sizeof path, "%s/heapdex-%ld-%ld", dir, (long)getpid(),
                       now.tv_nsec + attempt);
        fd = hdx_open(path, O_CREAT | O_RDWR, 0600);
    }
    if (fd >= 0)
        (void)unlink(path);
    return fd;
}

hdx_status hdx_scratch_open(const hdx_env *env, int *fd, hdx_error *err)
{
    const char *dir = hdx_temp_dir(env);
    *fd = hdx_open(dir, O_TMPFILE | O_RDWR | O_EXCL, 0600);
    if (*fd < 0)
        *fd = create_and_unlink(dir);
    if (*fd >= 0)
        return HDX_OK;
    const int code = errno;
    hdx_error_set_system(err, code, dir, "create a temporary file");
    if (code != EMFILE)
        hdx_error_hint(err, "set TMPDIR to a directory that can be written");
    return HDX_ERR_IO;
}
