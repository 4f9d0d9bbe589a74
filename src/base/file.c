#include "base/file.h"

#include "base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

hdx_status hdx_file_open(const hdx_env *env, const char *path, hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){0};
    /* O_NONBLOCK: opening a pipe by mistake must not wait for a writer. */
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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
    const int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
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
    if (code == ENODATA)
        return hdx_fail(err, HDX_ERR_IO, name, "the file shrank while it was being read");
    return hdx_fail_system(err, code, name, "read");
}

const char *hdx_temp_dir(const hdx_env *env)
{
    const char *dir = env->temp_dir ? env->temp_dir : secure_getenv("TMPDIR");
    return dir && dir[0] ? dir : "/tmp";
}

bool hdx_is_fault_of_input(const hdx_env *env, const hdx_error *failure)
{
    if (failure->status == HDX_ERR_IO)
        return strcmp(failure->file, hdx_temp_dir(env)) != 0;
    return failure->status != HDX_ERR_MEMORY && failure->status != HDX_ERR_CANCELLED;
}

/* For file systems without O_TMPFILE. */
static hdx_status create_and_unlink(const hdx_env *env, const char *dir, int *fd, hdx_error *err)
{
    hdx_buffer path = {.env = env};
    hdx_put_format(&path, "%s/heapdex-XXXXXX%c", dir, '\0');
    hdx_status status = hdx_buffer_check(&path, err);
    if (status == HDX_OK) {
        *fd = mkostemp((char *)path.data, O_CLOEXEC);
        if (*fd >= 0) {
            (void)unlink((char *)path.data);
        } else {
            status = hdx_fail_system(err, errno, dir, "create a temporary file");
            hdx_error_hint(err, "set TMPDIR to a directory that can be written");
        }
    }
    hdx_buffer_free(&path);
    return status;
}

hdx_status hdx_scratch_open(const hdx_env *env, int *fd, hdx_error *err)
{
    const char *dir = hdx_temp_dir(env);
    *fd = open(dir, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    return *fd >= 0 ? HDX_OK : create_and_unlink(env, dir, fd, err);
}
