#include "port/thread.h"
#include "port/windows/win32.h"

#include <stdio.h>
#include <wchar.h>

#define TICKS_BEFORE_1970 UINT64_C(116444736000000000) /* of 100 ns, since 1601 */

enum {
    RENAME_ATTEMPTS = 20,
    RENAME_PAUSE_MS = 50
};

static int describe(HANDLE file, hdx_file_info *info)
{
    *info = (hdx_file_info){0};
    if (GetFileType(file) != FILE_TYPE_DISK) {
        info->type = HDX_OTHER_FILE;
        return 0;
    }
    BY_HANDLE_FILE_INFORMATION about;
    if (!GetFileInformationByHandle(file, &about))
        return hdx_win32_errno();
    const uint64_t ticks =
        (uint64_t)about.ftLastWriteTime.dwHighDateTime << 32 | about.ftLastWriteTime.dwLowDateTime;
    const bool is_directory = about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY;
    *info =
        (hdx_file_info){.type = is_directory ? HDX_DIRECTORY : HDX_REGULAR_FILE,
                        .size = (uint64_t)about.nFileSizeHigh << 32 | about.nFileSizeLow,
                        .identity = {about.dwVolumeSerialNumber,
                                     (uint64_t)about.nFileIndexHigh << 32 | about.nFileIndexLow},
                        .modified_at = (ticks - TICKS_BEFORE_1970) * 100};
    return 0;
}

static int open_to_ask(const char *path, HANDLE *file)
{
    return hdx_win32_open(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS,
                          file);
}

/* Opening a named pipe, even to ask, would use up a connection. */
static bool is_device(const char *path)
{
    wchar_t wide[HDX_MAX_PATH];
    return hdx_win32_path(path, wide) == 0 && wcsncmp(wide, L"\\\\.\\", 4) == 0 &&
           !(wide[4] && wide[5] == L':');
}

int hdx_examine(const char *path, hdx_file_info *info)
{
    *info = (hdx_file_info){.type = is_device(path) ? HDX_OTHER_FILE : HDX_NO_FILE};
    if (info->type == HDX_OTHER_FILE)
        return 0;
    HANDLE file;
    int code = open_to_ask(path, &file);
    if (code == 0) {
        code = describe(file, info);
        (void)CloseHandle(file);
    }
    return code;
}

int hdx_examine_open(int fd, hdx_file_info *info)
{
    return describe(hdx_win32_handle(fd), info);
}

int hdx_real_path(const char *path, char real[HDX_MAX_PATH])
{
    HANDLE file;
    int code = open_to_ask(path, &file);
    if (code)
        return code;
    wchar_t wide[HDX_MAX_PATH];
    const DWORD length = GetFinalPathNameByHandleW(file, wide, HDX_MAX_PATH, 0);
    code = length < HDX_MAX_PATH ? hdx_win32_result(length != 0) : ENAMETOOLONG;
    (void)CloseHandle(file);
    return code ? code : hdx_win32_narrow(wide, real);
}

/* A link whose target does not exist is replaced itself. */
int hdx_follow_links(const char *path, char target[HDX_MAX_PATH], hdx_file_info *info)
{
    int code = hdx_examine(path, info);
    if (code && code != ENOENT)
        return code;
    if (hdx_win32_stream_of(path) >= 0)
        info->type = HDX_OTHER_FILE;
    if (info->type == HDX_REGULAR_FILE && hdx_real_path(path, target) == 0)
        return 0;
    wchar_t wide[HDX_MAX_PATH];
    code = hdx_win32_path(path, wide);
    return code ? code : hdx_win32_narrow(wide, target);
}

static bool is_link(const WIN32_FIND_DATAW *entry)
{
    return entry->dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
           IsReparseTagNameSurrogate(entry->dwReserved0);
}

static int visit_entries(HANDLE search, WIN32_FIND_DATAW *entry, hdx_entry_fn visit, void *context)
{
    do {
        char name[HDX_MAX_PATH];
        const int code = hdx_win32_narrow(entry->cFileName, name);
        if (code || (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
                     !visit(context, name, is_link(entry))))
            return code;
    } while (FindNextFileW(search, entry));
    return hdx_win32_result(GetLastError() == ERROR_NO_MORE_FILES);
}

int hdx_list_directory(const char *path, hdx_entry_fn visit, void *context)
{
    wchar_t pattern[HDX_MAX_PATH + 2];
    int code = hdx_win32_path(path, pattern);
    if (code)
        return code;
    wcscat(pattern, pattern[wcslen(pattern) - 1] == L'\\' ? L"*" : L"\\*");
    WIN32_FIND_DATAW entry;
    const HANDLE search = FindFirstFileExW(pattern, FindExInfoBasic, &entry, FindExSearchNameMatch,
                                           NULL, FIND_FIRST_EX_LARGE_FETCH);
    if (search == INVALID_HANDLE_VALUE) /* the root of an empty drive has not even "." */
        return hdx_win32_result(GetLastError() == ERROR_FILE_NOT_FOUND);
    code = visit_entries(search, &entry, visit, context);
    (void)FindClose(search);
    return code;
}

static int rename_once(const char *from, const char *to, bool replaces)
{
    HANDLE file;
    int code = hdx_win32_open(from, DELETE, OPEN_EXISTING, FILE_FLAG_OPEN_REPARSE_POINT, &file);
    if (code == 0) {
        code = hdx_win32_rename(file, to, replaces);
        (void)CloseHandle(file);
    }
    return code;
}

/* Without the rules of POSIX an open file cannot be replaced, but it can be moved. */
static int move_aside_and_rename(const char *from, const char *to)
{
    char aside[HDX_MAX_PATH];
    if (snprintf(aside, sizeof aside, "%s.old", from) >= HDX_MAX_PATH)
        return ENAMETOOLONG;
    int code = rename_once(to, aside, false);
    if (code)
        return code;
    code = rename_once(from, to, false);
    (void)(code ? rename_once(aside, to, false) : hdx_remove(aside));
    return code;
}

/* Virus scanners and indexers hold a file for a moment, and let nobody else move it. */
int hdx_rename(const char *from, const char *to)
{
    for (int attempt = 1;; attempt++) {
        int code = rename_once(from, to, true);
        if (code == EACCES)
            code = move_aside_and_rename(from, to);
        if (code != EBUSY || attempt == RENAME_ATTEMPTS)
            return code;
        Sleep(RENAME_PAUSE_MS);
    }
}

/* NTFS logs the rename. */
void hdx_sync_directory(const char *path)
{
    (void)path;
}

int hdx_remove(const char *path)
{
    wchar_t wide[HDX_MAX_PATH];
    const int code = hdx_win32_path(path, wide);
    return code ? code : hdx_win32_result(DeleteFileW(wide));
}

uint64_t hdx_free_space(const char *directory)
{
    wchar_t wide[HDX_MAX_PATH];
    ULARGE_INTEGER bytes;
    return hdx_win32_path(directory, wide) == 0 && GetDiskFreeSpaceExW(wide, &bytes, NULL, NULL)
               ? bytes.QuadPart
               : UINT64_MAX;
}

static char temp_dir[HDX_MAX_PATH];

static void find_temp_dir(void)
{
    wchar_t wide[HDX_MAX_PATH];
    DWORD length = GetEnvironmentVariableW(L"TMPDIR", wide, HDX_MAX_PATH);
    if (length == 0)
        length = GetTempPathW(HDX_MAX_PATH, wide);
    if (length == 0 || length >= HDX_MAX_PATH || hdx_win32_narrow(wide, temp_dir) != 0)
        memcpy(temp_dir, ".", sizeof ".");
}

const char *hdx_default_temp_dir(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, find_temp_dir);
    return temp_dir;
}
