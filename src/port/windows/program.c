/* program.manifest makes UTF-8 the programs' code page, and so that of their arguments, their
   environment and the functions without a W. */
#include "port/program.h"

#include "port/windows/win32.h"

#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GRACE_MS = 2000,
    MAX_COMMAND_LINE = 32767
};

/* The C runtime would expand the * and ? of every argument, even of a regular expression. */
int _dowildcard = 0;

static atomic_bool is_interrupted;
static _Atomic(HANDLE) child;
static UINT console_code_page;

static void restore_console(void)
{
    (void)SetConsoleOutputCP(console_code_page);
}

void hdx_die_of_interrupt(void)
{
    restore_console();
    ExitProcess((UINT)STATUS_CONTROL_C_EXIT);
}

/* It has a thread of its own. A child shares the console, and has been told too. */
static BOOL WINAPI on_interrupt(DWORD event)
{
    (void)event;
    if (!atomic_load(&child)) {
        atomic_store(&is_interrupted, true);
        Sleep(GRACE_MS);
        hdx_die_of_interrupt();
    }
    return TRUE;
}

void hdx_program_start(void)
{
    for (int fd = 0; fd < HDX_STANDARD_STREAMS; fd++) {
        (void)_setmode(fd, _O_BINARY);
        DWORD mode;
        if (fd != HDX_STANDARD_INPUT && GetConsoleMode(hdx_win32_handle(fd), &mode))
            (void)SetConsoleMode(hdx_win32_handle(fd), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    console_code_page = GetConsoleOutputCP();
    if (console_code_page && atexit(restore_console) == 0)
        (void)SetConsoleOutputCP(CP_UTF8);
    (void)SetConsoleCtrlHandler(on_interrupt, TRUE);
}

bool hdx_is_interrupted(void)
{
    return atomic_load(&is_interrupted);
}

void hdx_ignore_interrupts(void)
{
    (void)SetConsoleCtrlHandler(NULL, TRUE);
}

/* _isatty() says yes to NUL too. */
bool hdx_is_terminal(int fd)
{
    DWORD mode;
    return GetConsoleMode(hdx_win32_handle(fd), &mode);
}

unsigned hdx_terminal_width(int fd)
{
    CONSOLE_SCREEN_BUFFER_INFO screen;
    return GetConsoleScreenBufferInfo(hdx_win32_handle(fd), &screen)
               ? (unsigned)(screen.srWindow.Right - screen.srWindow.Left + 1)
               : 0;
}

/* The user's folder for temporary files hands its access rights down. */
int hdx_make_private_directory(const char *parent, char path[HDX_MAX_PATH])
{
    wchar_t wide[HDX_MAX_PATH];
    int code = hdx_win32_new_name(parent, path);
    code = code ? code : hdx_win32_path(path, wide);
    return code ? code : hdx_win32_result(CreateDirectoryW(wide, NULL));
}

int hdx_remove_directory(const char *path)
{
    wchar_t wide[HDX_MAX_PATH];
    const int code = hdx_win32_path(path, wide);
    return code ? code : hdx_win32_result(RemoveDirectoryW(wide));
}

/* As the C runtime takes it apart again: backslashes are doubled only before a quote. It needs
   room for twice the word and three bytes more, and gives the end. */
static char *put_word(char *at, const char *word)
{
    const bool is_quoted = !word[0] || strpbrk(word, " \t\n\"*?");
    if (is_quoted)
        *at++ = '"';
    for (const char *next = word; *next; next++) {
        const char after = next[strspn(next, "\\")];
        if (after == '"' || (is_quoted && !after))
            *at++ = '\\';
        *at++ = *next;
    }
    if (is_quoted)
        *at++ = '"';
    *at++ = ' ';
    return at;
}

int hdx_start_child(char *const *argv, const char *name, const char *value)
{
    static char line[MAX_COMMAND_LINE];
    char *end = line;
    for (; *argv; argv++) {
        if (2 * strlen(*argv) + 3 > (size_t)(line + sizeof line - end))
            return E2BIG;
        end = put_word(end, *argv);
    }
    end[-1] = '\0';
    STARTUPINFOA start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                          .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                          .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION process;
    if (!SetEnvironmentVariableA(name, value) ||
        !CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &process))
        return hdx_win32_errno();
    (void)CloseHandle(process.hThread);
    atomic_store(&child, process.hProcess);
    return 0;
}

bool hdx_wait_for_child(unsigned milliseconds, int *exit_status)
{
    if (WaitForSingleObject(atomic_load(&child), milliseconds) == WAIT_TIMEOUT)
        return false;
    const HANDLE process = atomic_exchange(&child, NULL);
    DWORD status = EXIT_FAILURE;
    (void)GetExitCodeProcess(process, &status);
    (void)CloseHandle(process);
    *exit_status = (int)status;
    return true;
}

int hdx_check_for_writer(const char *path)
{
    wchar_t wide[HDX_MAX_PATH];
    const int code = hdx_win32_path(path, wide);
    if (code)
        return code;
    HANDLE file = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return GetLastError() == ERROR_SHARING_VIOLATION ? EBUSY : hdx_win32_result(FALSE);
    (void)CloseHandle(file);
    return 0;
}

void hdx_sleep_ms(unsigned milliseconds)
{
    Sleep(milliseconds);
}
