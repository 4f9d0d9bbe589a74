/* The spelling of paths. They are UTF-8 on Windows, and any bytes elsewhere. */
#pragma once

#include <stdbool.h>
#include <string.h>

enum {
    HDX_MAX_PATH = 4096 /* with the NUL */
};

#ifdef _WIN32
#define HDX_BACKSLASH_SEPARATES true
#define HDX_WILDCARDS "*?" /* which no shell expands there, and no name can have */
#else
#define HDX_BACKSLASH_SEPARATES false
#define HDX_WILDCARDS ""
#endif

/* A slash separates on every system. */
static inline bool hdx_is_separator(char letter)
{
    return letter == '/' || (HDX_BACKSLASH_SEPARATES && letter == '\\');
}

/* What follows the last separator, or all of `path`. */
static inline const char *hdx_base_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !hdx_is_separator(name[-1]))
        name--;
    return name;
}

/* How much of `path` is its directory, with the last separator: for "%.*s". */
static inline int hdx_directory_length(const char *path)
{
    return (int)(hdx_base_name(path) - path);
}
