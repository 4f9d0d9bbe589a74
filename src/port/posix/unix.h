/* Between the code that Linux and macOS share, and that of each. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <time.h>

/* open(), with what hdx_open() promises. O_CREAT implies O_EXCL. */
int hdx_unix_open(const char *path, int flags, unsigned mode, int *fd);

/* The flags of open() for a file without a name in a directory, or 0 if there are none. */
extern const int hdx_unix_unnamed_flags;

/* Whether hdx_give_name() can work. */
bool hdx_unix_can_give_names(void);

/* Whether a name stands for an open descriptor, and not for the file that it shows. */
bool hdx_unix_is_descriptor(const char *path, const struct stat *link);

struct timespec hdx_unix_modified(const struct stat *about);

/* getenv(), but nothing for a set-user-id program. */
const char *hdx_unix_trusted_setting(const char *name);

/* Opens something on the closed stream `fd`, the lowest free number, that fails its reads or
   writes as the closed stream does, and that other programs do not inherit. */
void hdx_unix_plug_stream(int fd);
