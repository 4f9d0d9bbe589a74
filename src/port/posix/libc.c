#include "port/libc.h"

#include <fnmatch.h>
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
