/* The names of the formats, and the suffixes that choose one for an output. */
#pragma once

#include <heapdex/profile.h>

/* HDX_FORMAT_LLVM unless the suffix is that of another. `path` may be NULL. */
hdx_format hdx_format_of_output(const char *path);
