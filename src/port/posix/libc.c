#include "port/libc.h"

#include <errno.h>
#include <fnmatch.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>

const void *hdx_find_bytes(const void *data, size_t size, const void *wanted, size_t wanted_size)
{
    return size ? memmem(data, size, wanted, wanted_size) : NULL;
}

const char *hdx_describe_errno(int code, char *text, size_t size)
{
#ifdef __GLIBC__
    const char *own = strerror_r(code, text, size);
    if (own != text)
        (void)snprintf(text, size, "%s", own);
#else
    (void)strerror_r(code, text, size);
#endif
    return text;
}

bool hdx_matches_wildcards(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0;
}

int hdx_convert_utf16(const void *units, size_t size, bool is_big_endian, char *text, size_t *room)
{
    char *from = (char *)units, *to = text;
    iconv_t converter = iconv_open("UTF-8", is_big_endian ? "UTF-16BE" : "UTF-16LE");
    int code = (intptr_t)converter == -1 ? ENOTSUP : 0;
    if (code == 0) {
        if (iconv(converter, &from, &size, &to, room) == (size_t)-1)
            code = errno == E2BIG ? E2BIG : EILSEQ;
        (void)iconv_close(converter);
    }
    *room = (size_t)(to - text);
    return code;
}
