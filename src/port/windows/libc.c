#include "port/libc.h"

#include "port/thread.h"
#include "port/windows/win32.h"

#include <shlwapi.h>
#include <stdio.h>

const void *hdx_find_bytes(const void *data, size_t size, const void *wanted, size_t wanted_size)
{
    for (size_t at = 0; size && at + wanted_size <= size; at++)
        if (memcmp((const char *)data + at, wanted, wanted_size) == 0)
            return (const char *)data + at;
    return NULL;
}

/* The C runtime keeps the text for each thread. */
const char *hdx_describe_errno(int code, char *text, size_t size)
{
    (void)snprintf(text, size, "%s", strerror(code));
    return text;
}

/* A pair of surrogates is converted as one. */
int hdx_convert_utf16(const void *units, size_t size, bool is_big_endian, char *text, size_t *room)
{
    const unsigned char *next = units, *end = next + size;
    size_t used = 0;
    int code = 0;
    while (code == 0 && next < end) {
        wchar_t pair[2];
        int count = 0;
        for (; end - next >= 2 && (!count || (count == 1 && IS_HIGH_SURROGATE(pair[0]))); next += 2)
            pair[count++] = (wchar_t)(next[!is_big_endian] << 8 | next[is_big_endian]);
        char letter[4];
        const size_t length = (size_t)WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, pair,
                                                          count, letter, sizeof letter, NULL, NULL);
        code = length == 0 ? EILSEQ : length > *room - used ? E2BIG : 0;
        if (code == 0)
            used = (size_t)((char *)hdx_copy_to(text + used, letter, length) - text);
    }
    *room = used;
    return code;
}

bool hdx_matches_wildcards(const char *pattern, const char *name)
{
    wchar_t wide_pattern[HDX_MAX_PATH], wide_name[HDX_MAX_PATH];
    return MultiByteToWideChar(CP_UTF8, 0, pattern, -1, wide_pattern, HDX_MAX_PATH) &&
           MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, HDX_MAX_PATH) &&
           PathMatchSpecW(wide_name, wide_pattern);
}

unsigned hdx_core_count(void)
{
    DWORD_PTR own, all;
    if (GetProcessAffinityMask(GetCurrentProcess(), &own, &all) && own && own != all)
        return (unsigned)__builtin_popcountll(own);
    return max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}
