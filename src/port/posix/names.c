#include "port/clock.h"
#include "port/file.h"
#include "port/posix/unix.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    MAX_LINKS = 40
};

static int describe(int result, const struct stat *about, hdx_file_info *info)
{
    *info = (hdx_file_info){0};
    if (result != 0)
        return errno;
    *info = (hdx_file_info){.type = S_ISREG(about->st_mode)   ? HDX_REGULAR_FILE
                                    : S_ISDIR(about->st_mode) ? HDX_DIRECTORY
                                                              : HDX_OTHER_FILE,
                            .is_pipe = S_ISFIFO(about->st_mode),
                            .permissions = about->st_mode & 0777,
                            .size = (uint64_t)about->st_size,
                            .identity = {(uint64_t)about->st_dev, about->st_ino},
                            .modified_at = hdx_nanoseconds(hdx_unix_modified(about))};
    return 0;
}

int hdx_examine(const char *path, hdx_file_info *info)
{
    struct stat about;
    return describe(stat(path, &about), &about, info);
}

int hdx_examine_open(int fd, hdx_file_info *info)
{
    struct stat about;
    return describe(fstat(fd, &about), &about, info);
}

static int follow_link(char path[HDX_MAX_PATH])
{
    char next[HDX_MAX_PATH];
    const ssize_t length = readlink(path, next, sizeof next);
    if (length <= 0)
        return errno;
    const int kept = next[0] == '/' ? 0 : hdx_directory_length(path);
    if (kept + length >= HDX_MAX_PATH)
        return ENAMETOOLONG;
    memcpy(path + kept, next, (size_t)length);
    path[kept + length] = '\0';
    return 0;
}

/* realpath() would fail on a link whose target is yet to be created. */
int hdx_follow_links(const char *path, char target[HDX_MAX_PATH], hdx_file_info *info)
{
    *info = (hdx_file_info){0};
    int code = snprintf(target, HDX_MAX_PATH, "%s", path) < HDX_MAX_PATH ? 0 : ENAMETOOLONG;
    for (int links = 0; code == 0 && links < MAX_LINKS; links++) {
        struct stat about;
        code = describe(lstat(target, &about), &about, info);
        if (code)
            return code == ENOENT ? 0 : code;
        if (hdx_unix_is_descriptor(target, &about))
            info->type = HDX_OTHER_FILE;
        else if (S_ISLNK(about.st_mode) && (code = follow_link(target)) == 0)
            continue;
        return code;
    }
    return code ? code : ELOOP;
}

int hdx_real_path(const char *path, char real[HDX_MAX_PATH])
{
    return realpath(path, real) ? 0 : errno;
}

static bool is_link(DIR *directory, const struct dirent *entry)
{
    struct stat about;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_LNK;
    const int fd = dirfd(directory);
    return fd >= 0 && fstatat(fd, entry->d_name, &about, AT_SYMLINK_NOFOLLOW) == 0 &&
           S_ISLNK(about.st_mode);
}

int hdx_list_directory(const char *path, hdx_entry_fn visit, void *context)
{
    DIR *directory = opendir(path);
    if (!directory)
        return errno;
    const struct dirent *entry;
    while (errno = 0, (entry = readdir(directory)))
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            !visit(context, entry->d_name, is_link(directory, entry)))
            break;
    const int code = entry ? 0 : errno;
    (void)closedir(directory);
    return code;
}

int hdx_rename(const char *from, const char *to)
{
    return rename(from, to) == 0 ? 0 : errno;
}

void hdx_sync_directory(const char *path)
{
    int fd;
    if (hdx_open(path, HDX_OPEN_READ, &fd) == 0) {
        (void)fsync(fd);
        (void)close(fd);
    }
}

int hdx_remove(const char *path)
{
    return unlink(path) == 0 ? 0 : errno;
}

uint64_t hdx_free_space(const char *directory)
{
    struct statvfs about;
    uint64_t bytes = 0;
    const bool is_known = statvfs(directory, &about) == 0 && about.f_blocks != 0 &&
                          !__builtin_mul_overflow(about.f_bavail, about.f_frsize, &bytes);
    return is_known ? bytes : UINT64_MAX;
}

const char *hdx_default_temp_dir(void)
{
    const char *directory = hdx_unix_trusted_setting("TMPDIR");
    return directory && directory[0] ? directory : "/tmp";
}
