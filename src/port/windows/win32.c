#include "port/windows/win32.h"

#include <io.h>
#include <stdio.h>
#include <wchar.h>

#define LONG_PREFIX L"\\\\?\\"
#define SHARE_PREFIX L"\\\\?\\UNC"

int hdx_win32_errno(void)
{
    static const struct {
        DWORD error;
        int code;
    } codes[] = {{ERROR_FILE_NOT_FOUND, ENOENT},
                 {ERROR_PATH_NOT_FOUND, ENOENT},
                 {ERROR_INVALID_NAME, ENOENT},
                 {ERROR_INVALID_DRIVE, ENOENT},
                 {ERROR_BAD_NETPATH, ENOENT},
                 {ERROR_BAD_NET_NAME, ENOENT},
                 {ERROR_NO_UNICODE_TRANSLATION, EILSEQ},
                 {ERROR_DIRECTORY, ENOTDIR},
                 {ERROR_DIR_NOT_EMPTY, ENOTEMPTY},
                 {ERROR_CANT_RESOLVE_FILENAME, ELOOP},
                 {ERROR_FILENAME_EXCED_RANGE, ENAMETOOLONG},
                 {ERROR_INSUFFICIENT_BUFFER, ENAMETOOLONG},
                 {ERROR_ACCESS_DENIED, EACCES},
                 {ERROR_SHARING_VIOLATION, EBUSY},
                 {ERROR_LOCK_VIOLATION, EBUSY},
                 {ERROR_WRITE_PROTECT, EROFS},
                 {ERROR_FILE_EXISTS, EEXIST},
                 {ERROR_ALREADY_EXISTS, EEXIST},
                 {ERROR_TOO_MANY_OPEN_FILES, EMFILE},
                 {ERROR_NOT_ENOUGH_MEMORY, ENOMEM},
                 {ERROR_OUTOFMEMORY, ENOMEM},
                 {ERROR_DISK_FULL, ENOSPC},
                 {ERROR_HANDLE_DISK_FULL, ENOSPC},
                 {ERROR_HANDLE_EOF, ENODATA},
                 {ERROR_BROKEN_PIPE, EPIPE},
                 {ERROR_NO_DATA, EPIPE},
                 {ERROR_INVALID_HANDLE, EBADF},
                 {ERROR_BAD_EXE_FORMAT, ENOEXEC}};
    const DWORD error = GetLastError();
    for (size_t i = 0; i < ARRAYSIZE(codes); i++)
        if (codes[i].error == error)
            return codes[i].code;
    return EIO;
}

static bool begins_with(const wchar_t *text, const wchar_t *prefix)
{
    return wcsncmp(text, prefix, wcslen(prefix)) == 0;
}

int hdx_win32_path(const char *path, wchar_t wide[HDX_MAX_PATH])
{
    wchar_t full[HDX_MAX_PATH - ARRAYSIZE(SHARE_PREFIX)];
    path = strcmp(path, "/dev/null") == 0 ? "NUL" : path;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, HDX_MAX_PATH))
        return hdx_win32_errno();
    const DWORD length = GetFullPathNameW(wide, ARRAYSIZE(full), full, NULL);
    if (length == 0 || length >= ARRAYSIZE(full))
        return length ? ENAMETOOLONG : ENOENT;
    const bool has_prefix = begins_with(full, LONG_PREFIX) || begins_with(full, L"\\\\.\\");
    const bool is_shared = !has_prefix && begins_with(full, L"\\\\");
    const wchar_t *prefix = has_prefix ? L"" : is_shared ? SHARE_PREFIX : LONG_PREFIX;
    wcscat(wcscpy(wide, prefix), full + is_shared);
    return 0;
}

int hdx_win32_narrow(const wchar_t *wide, char path[HDX_MAX_PATH])
{
    const bool is_shared = begins_with(wide, SHARE_PREFIX L"\\");
    if (begins_with(wide, LONG_PREFIX))
        wide += wcslen(is_shared ? SHARE_PREFIX : LONG_PREFIX);
    path[0] = '\\';
    return hdx_win32_result(WideCharToMultiByte(CP_UTF8, 0, wide, -1, path + is_shared,
                                                HDX_MAX_PATH - is_shared, NULL, NULL));
}

HANDLE hdx_win32_handle(int fd)
{
    return (HANDLE)_get_osfhandle(fd);
}

/* To DuplicateHandle(), the value for no handle means this process. */
int hdx_win32_duplicate(int fd, HANDLE *file)
{
    const HANDLE process = GetCurrentProcess(), original = hdx_win32_handle(fd);
    if ((intptr_t)original < 0)
        return EBADF;
    return hdx_win32_result(
        DuplicateHandle(process, original, process, file, 0, FALSE, DUPLICATE_SAME_ACCESS));
}

int hdx_win32_stream_of(const char *path)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int fd = 0; fd < HDX_STANDARD_STREAMS; fd++)
        if (strcmp(path, names[fd]) == 0)
            return fd;
    return -1;
}

int hdx_win32_open(const char *path, DWORD access, DWORD creation, DWORD flags, HANDLE *file)
{
    const int stream = hdx_win32_stream_of(path);
    if (stream >= 0)
        return hdx_win32_duplicate(stream, file);
    wchar_t wide[HDX_MAX_PATH];
    const int code = hdx_win32_path(path, wide);
    if (code)
        return code;
    *file = CreateFileW(wide, access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL,
                        creation, flags, NULL);
    return hdx_win32_result(*file != INVALID_HANDLE_VALUE);
}

int hdx_win32_new_name(const char *directory, char path[HDX_MAX_PATH])
{
    LUID unique;
    if (!AllocateLocallyUniqueId(&unique))
        return hdx_win32_errno();
    const int length = snprintf(path, HDX_MAX_PATH, "%s/.heapdex-%lu-%lx-%llx", directory,
                                GetCurrentProcessId(), unique.LowPart, GetTickCount64());
    return length < HDX_MAX_PATH ? 0 : ENAMETOOLONG;
}

/* With the rules of POSIX, which NTFS knows since Windows 10, the old file may be open. */
int hdx_win32_rename(HANDLE file, const char *to, bool replaces)
{
    enum {
        RENAME_INFO_EX = 22,
        REPLACE_AS_POSIX = 3
    };
    struct {
        DWORD flags; /* FILE_RENAME_INFO, with room for the name */
        HANDLE root;
        DWORD name_size;
        wchar_t name[HDX_MAX_PATH];
    } request = {.flags = REPLACE_AS_POSIX};
    const int code = hdx_win32_path(to, request.name);
    if (code)
        return code;
    request.name_size = (DWORD)(wcslen(request.name) * sizeof(wchar_t));
    if (replaces && SetFileInformationByHandle(file, (FILE_INFO_BY_HANDLE_CLASS)RENAME_INFO_EX,
                                               &request, sizeof request))
        return 0;
    request.flags = replaces;
    return hdx_win32_result(
        SetFileInformationByHandle(file, FileRenameInfo, &request, sizeof request));
}
