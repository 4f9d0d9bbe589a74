/* Bytes to read at any offset, from a descriptor or from memory. Files are read and
   never mapped: mapped pages count as resident, and a file that shrinks would raise SIGBUS. */
#pragma once

#include "base/env.h"
#include "port/file.h"

/* Threads may share one. All zeros is a closed one; copying the struct moves the ownership. */
typedef struct hdx_file {
    char *name; /* for messages; owned */
    uint64_t size;
    const uint8_t *data; /* borrowed, or NULL for a descriptor */
    int fd;
} hdx_file;

/* Whether two paths lead to one regular file. */
bool hdx_is_same_file(const char *path, const char *other);

/* Opens a regular file. Anything else is an error. */
hdx_status hdx_file_open(const hdx_env *env, const char *path, hdx_file *file, hdx_error *err);

/* Takes over the descriptor of a regular file, also when it fails. */
hdx_status hdx_file_adopt(const hdx_env *env, const char *name, int fd, hdx_file *file,
                          hdx_error *err);

hdx_status hdx_file_wrap(const hdx_env *env, const char *name, const void *data, size_t size,
                         hdx_file *file, hdx_error *err);

/* Opens the same bytes once more, for another owner. */
hdx_status hdx_file_share(const hdx_env *env, const hdx_file *file, hdx_file *copy, hdx_error *err);

void hdx_file_close(const hdx_env *env, hdx_file *file);

/* Reads exactly `size` bytes. */
hdx_status hdx_file_read(const hdx_file *file, uint64_t offset, void *into, size_t size,
                         hdx_error *err);

/* The error for a `code` from hdx_read_all(). */
hdx_status hdx_fail_read(hdx_error *err, int code, const char *name);

const char *hdx_temp_dir(const hdx_env *env);

/* Whether an errno value tells of the file that was named: it is missing, forbidden, of the wrong
   type or cut short. Any other tells of the machine, and the file may be perfectly good. */
bool hdx_is_fault_of_file(int code);

/* Whether a failure comes from what was being read, and not from the machine (its memory,
   descriptors and disks), a scratch file or the caller. Only then may an input be passed over. */
bool hdx_is_fault_of_input(const hdx_env *env, const hdx_error *failure);

/* Opens a file in hdx_temp_dir() that has no name, so that it never outlives the process. */
hdx_status hdx_scratch_open(const hdx_env *env, int *fd, hdx_error *err);
