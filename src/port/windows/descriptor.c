/* A descriptor is one of the C runtime, but reads and writes go straight to its handle. */
#include "port/windows/win32.h"

#include <fcntl.h>
#include <io.h>

enum {
    MAX_TRANSFER = 1 << 30,
    MAX_DESCRIPTORS = 2048 /* in msvcrt.dll; the UCRT has more */
};

static int adopt(HANDLE file, int *fd)
{
    *fd = _open_osfhandle((intptr_t)file, _O_BINARY | _O_NOINHERIT);
    if (*fd >= 0)
        return 0;
    (void)CloseHandle(file);
    return EMFILE;
}

static int open_descriptor(const char *path, DWORD access, DWORD creation, DWORD flags, int *fd)
{
    HANDLE file;
    const int code = hdx_win32_open(path, access, creation, flags, &file);
    return code ? code : adopt(file, fd);
}

static int create_in(const char *directory, DWORD flags, int *fd)
{
    const DWORD access = GENERIC_READ | GENERIC_WRITE | DELETE;
    char path[HDX_MAX_PATH];
    const int code = hdx_win32_new_name(directory, path);
    return code ? code : open_descriptor(path, access, CREATE_NEW, flags, fd);
}

static int set_doomed(int fd, bool is_doomed)
{
    FILE_DISPOSITION_INFO disposition = {is_doomed};
    return hdx_win32_result(SetFileInformationByHandle(hdx_win32_handle(fd), FileDispositionInfo,
                                                       &disposition, sizeof disposition));
}

/* The file has a name, but goes when its handle does, however the process ends. A file server may
   refuse to write to such a file. */
static int open_unnamed(const char *directory, int *fd)
{
    wchar_t wide[HDX_MAX_PATH], volume[HDX_MAX_PATH];
    if (hdx_win32_path(directory, wide) != 0 || !GetVolumePathNameW(wide, volume, HDX_MAX_PATH) ||
        GetDriveTypeW(volume) == DRIVE_REMOTE)
        return ENOTSUP;
    const int code = create_in(directory, FILE_ATTRIBUTE_NORMAL, fd);
    if (code == 0)
        (void)set_doomed(*fd, true);
    return code;
}

int hdx_give_name(int fd, const char *path)
{
    int code = set_doomed(fd, false);
    if (code == 0 && (code = hdx_win32_rename(hdx_win32_handle(fd), path, false)) != 0)
        (void)set_doomed(fd, true);
    return code;
}

int hdx_open(const char *path, hdx_open_mode mode, int *fd)
{
    *fd = -1;
    switch (mode) {
    case HDX_OPEN_UNNAMED:
        return open_unnamed(path, fd);
    case HDX_OPEN_NEW:
        return open_descriptor(path, GENERIC_WRITE, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, fd);
    case HDX_OPEN_APPEND: /* which is for streams and devices */
        return open_descriptor(path, GENERIC_WRITE, OPEN_EXISTING, 0, fd);
    case HDX_OPEN_UPDATE:
        return open_descriptor(path, GENERIC_READ | GENERIC_WRITE, OPEN_EXISTING, 0, fd);
    default: /* the flag lets it open a directory, as other systems do */
        return open_descriptor(path, GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, fd);
    }
}

int hdx_open_scratch(const char *directory, int *fd)
{
    *fd = -1;
    return create_in(directory, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE, fd);
}

int hdx_duplicate(int fd, int *copy)
{
    *copy = -1;
    HANDLE file;
    const int code = hdx_win32_duplicate(fd, &file);
    return code ? code : adopt(file, copy);
}

int hdx_close(int fd)
{
    return _close(fd) == 0 ? 0 : errno;
}

static DWORD piece_of(size_t size)
{
    return size < MAX_TRANSFER ? (DWORD)size : MAX_TRANSFER;
}

static OVERLAPPED place_of(uint64_t offset)
{
    return (OVERLAPPED){.Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32)};
}

int hdx_read_all(int fd, uint64_t offset, void *into, size_t size)
{
    const HANDLE file = hdx_win32_handle(fd);
    for (size_t done = 0; done < size;) {
        OVERLAPPED place = place_of(offset + done);
        DWORD got;
        if (!ReadFile(file, (char *)into + done, piece_of(size - done), &got, &place))
            return hdx_win32_errno();
        if (got == 0)
            return ENODATA;
        done += got;
    }
    return 0;
}

int hdx_read_some(int fd, void *into, size_t size, size_t *got)
{
    DWORD count = 0;
    const HANDLE file = hdx_win32_handle(fd);
    const int code = hdx_win32_result(ReadFile(file, into, piece_of(size), &count, NULL));
    *got = count;
    /* No bytes from a pipe that is still whole mean that its writer wrote none. */
    if (code == 0 && count == 0 && PeekNamedPipe(file, NULL, 0, NULL, NULL, NULL))
        return EINTR;
    return code == EPIPE || code == ENODATA ? 0 : code;
}

int hdx_write_all(int fd, uint64_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        OVERLAPPED place = place_of(offset + done);
        DWORD put;
        if (!WriteFile(hdx_win32_handle(fd), (const char *)data + done, piece_of(size - done), &put,
                       offset == UINT64_MAX ? NULL : &place))
            return hdx_win32_errno();
        if (put == 0)
            return ENOSPC;
        done += put;
    }
    return 0;
}

bool hdx_is_at_start(int fd)
{
    LARGE_INTEGER at = {0};
    return SetFilePointerEx(hdx_win32_handle(fd), at, &at, FILE_CURRENT) && at.QuadPart == 0;
}

void hdx_reserve_blocks(int fd, uint64_t offset, uint64_t size)
{
    (void)fd;
    (void)offset;
    (void)size;
}

int hdx_truncate(int fd, uint64_t size)
{
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = (LONGLONG)size};
    return hdx_win32_result(
        SetFileInformationByHandle(hdx_win32_handle(fd), FileEndOfFileInfo, &end, sizeof end));
}

/* A new file has the access rights that its directory hands down. */
void hdx_set_permissions(int fd, unsigned permissions)
{
    (void)fd;
    (void)permissions;
}

int hdx_sync(int fd)
{
    return hdx_win32_result(FlushFileBuffers(hdx_win32_handle(fd)));
}

uint64_t hdx_descriptor_limit(void)
{
    return MAX_DESCRIPTORS;
}

unsigned long hdx_process_id(void)
{
    return GetCurrentProcessId();
}
