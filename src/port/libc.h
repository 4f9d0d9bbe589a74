/* The small functions that C11 lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h> /* strcasecmp() and strncasecmp(), which every system has */

/* memmem(). */
const void *hdx_find_bytes(const void *data, size_t size, const void *wanted, size_t wanted_size);

/* memrchr(). */
static inline const void *hdx_find_last_byte(const void *data, size_t size, unsigned char wanted)
{
    const unsigned char *bytes = data;
    while (size)
        if (bytes[--size] == wanted)
            return bytes + size;
    return NULL;
}

/* mempcpy(): gives the end of the copy. */
static inline void *hdx_copy_to(void *restrict to, const void *restrict from, size_t size)
{
    return (char *)memcpy(to, from, size) + size;
}

/* What the errno value `code` means. It gives `text`, and threads may call it at once. */
const char *hdx_describe_errno(int code, char *text, size_t size);

/* UTF-16 to UTF-8. `*room` is the size of `text`, and then what was used of it. It gives 0, E2BIG
   if the rest does not fit, or another errno value for text that cannot be converted. */
int hdx_convert_utf16(const void *units, size_t size, bool is_big_endian, char *text, size_t *room);

/* Whether `name` matches a pattern of the shell, with * and ?. Windows ignores case, and lacks
 * [...]. */
bool hdx_matches_wildcards(const char *pattern, const char *name);
