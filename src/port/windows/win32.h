/* What the files for Windows share. */
#pragma once

#include "port/file.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* GetLastError() as an errno value. */
int hdx_win32_errno(void);

static inline int hdx_win32_result(BOOL has_worked)
{
    return has_worked ? 0 : hdx_win32_errno();
}

/* An absolute path in the form that has no limit of 260 letters. */
int hdx_win32_path(const char *path, wchar_t wide[HDX_MAX_PATH]);

/* The other way, without the prefix of that form. */
int hdx_win32_narrow(const wchar_t *wide, char path[HDX_MAX_PATH]);

HANDLE hdx_win32_handle(int fd);

/* Another handle on the file of a descriptor. */
int hdx_win32_duplicate(int fd, HANDLE *file);

/* CreateFileW(), with every kind of sharing. It knows /dev/null, /dev/stdin, /dev/stdout and
   /dev/stderr, so that scripts and the code above need not know the system. */
int hdx_win32_open(const char *path, DWORD access, DWORD creation, DWORD flags, HANDLE *file);

/* The number of the standard stream that `path` names, or -1. */
int hdx_win32_stream_of(const char *path);

/* Puts a name in `directory` into `path`, and a new one each time. */
int hdx_win32_new_name(const char *directory, char path[HDX_MAX_PATH]);

/* `file` must be open for DELETE. */
int hdx_win32_rename(HANDLE file, const char *to, bool replaces);
