/* Files and directories. Unless a comment says otherwise, a function gives 0 or an errno value. */
#pragma once

#include "port/path.h"

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HDX_STANDARD_INPUT,
    HDX_STANDARD_OUTPUT,
    HDX_STANDARD_ERROR,
    HDX_STANDARD_STREAMS
};

typedef enum hdx_open_mode {
    HDX_OPEN_READ,
    HDX_OPEN_READ_AT_ONCE, /* does not wait for the writer of a pipe */
    HDX_OPEN_APPEND,
    HDX_OPEN_UPDATE,
    HDX_OPEN_NEW,    /* to write; EEXIST if the name is taken */
    HDX_OPEN_UNNAMED /* to write a file in the directory `path`, which hdx_give_name() may keep */
} hdx_open_mode;

/* The descriptor is -1 after a failure. Other programs do not inherit it, and it is never that of
   a standard stream, where a caller who has closed those would print into it. Not every file system
   has unnamed files. */
int hdx_open(const char *path, hdx_open_mode mode, int *fd);
int hdx_duplicate(int fd, int *copy);

/* A file in `directory`, to write and read, that never outlives its descriptor. */
int hdx_open_scratch(const char *directory, int *fd);

int hdx_close(int fd);

/* Reads exactly `size` bytes; ENODATA means that the file ended first. */
int hdx_read_all(int fd, uint64_t offset, void *into, size_t size);

/* Waits for what comes next in a stream. `*got` is 0 at its end. It may give EINTR. */
int hdx_read_some(int fd, void *into, size_t size, size_t *got);

/* At an offset of UINT64_MAX, which is HDX_NO_OFFSET, it writes at the descriptor's position. */
int hdx_write_all(int fd, uint64_t offset, const void *data, size_t size);

/* Whether nothing has been read from the descriptor, by anyone. */
bool hdx_is_at_start(int fd);

/* Asks for the blocks of a range ahead of the writes, where that pays. The size stays. */
void hdx_reserve_blocks(int fd, uint64_t offset, uint64_t size);

int hdx_truncate(int fd, uint64_t size);

typedef enum hdx_file_type {
    HDX_NO_FILE,
    HDX_REGULAR_FILE,
    HDX_DIRECTORY,
    HDX_OTHER_FILE /* a pipe or a device */
} hdx_file_type;

/* The same for all names of one file. It has no padding. */
typedef struct hdx_file_identity {
    uint64_t device, number;
} hdx_file_identity;

typedef struct hdx_file_info {
    hdx_file_type type;
    bool is_pipe;
    unsigned permissions;
    uint64_t size;
    hdx_file_identity identity;
    uint64_t modified_at; /* in nanoseconds since 1970 */
} hdx_file_info;

/* They follow links. After a failure `info` is all zeros. */
int hdx_examine(const char *path, hdx_file_info *info);
int hdx_examine_open(int fd, hdx_file_info *info);

static inline bool hdx_exists(const char *path)
{
    hdx_file_info info;
    return hdx_examine(path, &info) == 0;
}

/* Where a write to `path` would go, which need not exist yet. A link that stands for an open
   descriptor, as /dev/stdout does, counts as HDX_OTHER_FILE. */
int hdx_follow_links(const char *path, char target[HDX_MAX_PATH], hdx_file_info *info);

/* The absolute path of something that exists, without links. */
int hdx_real_path(const char *path, char real[HDX_MAX_PATH]);

/* Tells of each name in a directory but "." and "..", in any order, until `visit` gives false. */
typedef bool (*hdx_entry_fn)(void *context, const char *name, bool is_link);
int hdx_list_directory(const char *path, hdx_entry_fn visit, void *context);

/* The steps of replacing a file: see base/replace.h. */
void hdx_set_permissions(int fd, unsigned permissions);
int hdx_sync(int fd);
int hdx_give_name(int fd, const char *path); /* EEXIST if it is taken */
int hdx_rename(const char *from, const char *to);
void hdx_sync_directory(const char *path);

int hdx_remove(const char *path);

/* The bytes that are free for files in `directory`, or UINT64_MAX if that cannot be told. */
uint64_t hdx_free_space(const char *directory);

/* $TMPDIR, else the system's place for temporary files. */
const char *hdx_default_temp_dir(void);

/* How many files this process may have open, or UINT64_MAX. */
uint64_t hdx_descriptor_limit(void);

unsigned long hdx_process_id(void);
