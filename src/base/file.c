#include "base/file.h"

#include "base/buffer.h"

bool hdx_is_same_file(const char *path, const char *other)
{
    hdx_file_info a, b;
    return hdx_examine(path, &a) == 0 && a.type == HDX_REGULAR_FILE &&
           hdx_examine(other, &b) == 0 && memcmp(&a.identity, &b.identity, sizeof a.identity) == 0;
}

hdx_status hdx_file_open(const hdx_env *env, const char *path, hdx_file *file, hdx_error *err)
{
    *file = (hdx_file){0};
    int fd;
    const int code = hdx_open(path, HDX_OPEN_READ_AT_ONCE, &fd);
    if (code)
        return hdx_fail_system(err, code, path, "open");
    return hdx_file_adopt(env, path, fd, file, err);
}

static hdx_status describe(const hdx_env *env, const char *name, int fd, hdx_file *file,
                           hdx_error *err)
{
    hdx_file_info about;
    const int code = hdx_examine_open(fd, &about);
    if (code)
        return hdx_fail_system(err, code, name, "examine");
    if (about.type != HDX_REGULAR_FILE)
        return hdx_fail(err, HDX_ERR_FORMAT, name, "is %s",
                        about.type == HDX_DIRECTORY ? "a directory" : "not a regular file");
    *file = (hdx_file){.name = hdx_copy_text(env, name), .size = about.size, .fd = fd};
    return file->name ? HDX_OK : hdx_fail_memory(err);
}

hdx_status hdx_file_adopt(const hdx_env *env, const char *name, int fd, hdx_file *file,
                          hdx_error *err)
{
    *file = (hdx_file){0};
    const hdx_status status = describe(env, name, fd, file, err);
    if (status != HDX_OK)
        (void)hdx_close(fd);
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
        return hdx_file_wrap(env, file->name, file->data, (size_t)file->size, copy, err);
    int fd;
    const int code = hdx_duplicate(file->fd, &fd);
    if (code)
        return hdx_fail_system(err, code, file->name, "open");
    HDX_TRY(hdx_file_adopt(env, file->name, fd, copy, err));
    copy->size = file->size;
    return HDX_OK;
}

void hdx_file_close(const hdx_env *env, hdx_file *file)
{
    if (file->name && !file->data)
        (void)hdx_close(file->fd);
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

hdx_status hdx_fail_read(hdx_error *err, int code, const char *name)
{
    if (code != ENODATA)
        return hdx_fail_system(err, code, name, "read");
    hdx_error_set(err, HDX_ERR_IO, name, NULL, HDX_NO_OFFSET,
                  "the file shrank while it was being read");
    if (err)
        err->system_error = code;
    return HDX_ERR_IO;
}

const char *hdx_temp_dir(const hdx_env *env)
{
    return env->temp_dir && env->temp_dir[0] ? env->temp_dir : hdx_default_temp_dir();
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
        return hdx_is_fault_of_file(failure->system_error) &&
               strcmp(failure->file, hdx_temp_dir(env)) != 0;
    return failure->status != HDX_ERR_MEMORY && failure->status != HDX_ERR_CANCELLED &&
           failure->status != HDX_ERR_USAGE;
}

hdx_status hdx_scratch_open(const hdx_env *env, int *fd, hdx_error *err)
{
    const char *dir = hdx_temp_dir(env);
    const int code = hdx_open_scratch(dir, fd);
    if (code == 0)
        return HDX_OK;
    hdx_error_set_system(err, code, dir, "create a temporary file");
    if (code != EMFILE)
        hdx_error_hint(err, "set TMPDIR to a directory that can be written");
    return HDX_ERR_IO;
}
