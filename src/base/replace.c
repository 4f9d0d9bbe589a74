#include "base/replace.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40,
    MAX_NAME_ATTEMPTS = 1000
};

/* How much of `path` is its directory, the last slash included. */
static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* A link such as /proc/self/fd/1 stands for an open file, not for the path that it shows. */
static bool is_in_proc(const struct stat *link)
{
    struct stat proc;
    return lstat("/proc/self", &proc) == 0 && proc.st_dev == link->st_dev;
}

/* Follows links by hand, since realpath() fails on one whose target is yet to be created. */
static hdx_status find_target(hdx_replacement *r, struct stat *about, hdx_error *err)
{
    hdx_put_text(&r->target, r->name);
    for (int links = 0; links < MAX_LINKS; links++) {
        const char *path = hdx_buffer_text(&r->target);
        HDX_TRY(hdx_buffer_check(&r->target, err));
        if (lstat(path, about) != 0) {
            about->st_mode = 0;
            return errno == ENOENT ? HDX_OK : hdx_fail_system(err, errno, r->name, "write");
        }
        if (S_ISREG(about->st_mode))
            return HDX_OK;
        if (!S_ISLNK(about->st_mode) || is_in_proc(about))
            return HDX_NOT_FOUND;
        char next[PATH_MAX];
        const ssize_t length = readlink(path, next, sizeof next);
        if (length <= 0)
            return hdx_fail_system(err, errno, r->name, "follow the link");
        r->target.size = next[0] == '/' ? 0 : (size_t)directory_length(path);
        hdx_put_bytes(&r->target, next, (size_t)length);
    }
    return hdx_fail_system(err, ELOOP, r->name, "write");
}

static bool directory_of_target(const hdx_replacement *r, char directory[PATH_MAX])
{
    const char *target = (const char *)r->target.data;
    return snprintf(directory, PATH_MAX, "%.*s.", directory_length(target), target) < PATH_MAX;
}

static int create_named(hdx_replacement *r, const char *name)
{
    r->fd = hdx_open(name, O_CREAT | O_WRONLY, 0666);
    return r->fd < 0 ? -1 : 0;
}

static int link_nameless(hdx_replacement *r, const char *name)
{
    char self[64];
    (void)snprintf(self, sizeof self, "/proc/self/fd/%d", r->fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

/* Tries names beside the target until `claim` gets one. */
static hdx_status claim_name(hdx_replacement *r, int (*claim)(hdx_replacement *, const char *),
                             hdx_error *err)
{
    const char *target = (const char *)r->target.data;
    int code = EEXIST;
    for (int attempt = 0; attempt < MAX_NAME_ATTEMPTS && code == EEXIST; attempt++) {
        hdx_put_format(&r->temporary, "%.*s.heapdex-%ld-%d", directory_length(target), target,
                       (long)getpid(), attempt);
        const char *name = hdx_buffer_text(&r->temporary);
        HDX_TRY(hdx_buffer_check(&r->temporary, err));
        if (claim(r, name) == 0)
            return HDX_OK;
        code = errno;
        r->temporary.size = 0;
    }
    return hdx_fail_system(err, code, r->name, "create the file");
}

hdx_status hdx_replacement_open(const hdx_env *env, const char *path, hdx_replacement *replacement,
                                hdx_error *err)
{
    hdx_replacement *r = replacement;
    *r = (hdx_replacement){.name = path, .target.env = env, .temporary.env = env, .fd = -1};
    struct stat old;
    HDX_TRY(find_target(r, &old, err));

    char directory[PATH_MAX];
    if (directory_of_target(r, directory) && access("/proc/self/fd", X_OK) == 0)
        r->fd = hdx_open(directory, O_TMPFILE | O_WRONLY, 0666);
    if (r->fd < 0)
        HDX_TRY(claim_name(r, create_named, err));
    /* Some file systems have no modes, which is no reason to fail. */
    if (old.st_mode)
        (void)fchmod(r->fd, old.st_mode & 0777);
    return HDX_OK;
}

/* Makes the rename last through a power cut. The new file is in place whatever happens here. */
static void sync_directory(const hdx_replacement *r)
{
    char directory[PATH_MAX];
    const int fd = directory_of_target(r, directory) ? hdx_open(directory, O_RDONLY, 0) : -1;
    if (fd >= 0) {
        (void)fsync(fd);
        (void)close(fd);
    }
}

hdx_status hdx_replacement_commit(hdx_replacement *replacement, hdx_error *err)
{
    hdx_replacement *r = replacement;
    if (fsync(r->fd) != 0)
        return hdx_fail_system(err, errno, r->name, "sync");
    HDX_TRY(hdx_check_cancelled(r->target.env, err));
    if (r->temporary.size == 0)
        HDX_TRY(claim_name(r, link_nameless, err));
    if (rename((const char *)r->temporary.data, (const char *)r->target.data) != 0)
        return hdx_fail_system(err, errno, r->name, "move the new file into place");
    r->temporary.size = 0;
    sync_directory(r);
    return HDX_OK;
}

void hdx_replacement_close(hdx_replacement *replacement)
{
    if (replacement->fd >= 0)
        (void)close(replacement->fd);
    if (replacement->temporary.size && !replacement->temporary.failed)
        (void)unlink((const char *)replacement->temporary.data);
    hdx_buffer_free(&replacement->temporary);
    hdx_buffer_free(&replacement->target);
}
