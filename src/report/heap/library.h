/* The functions that allocate on behalf of others, and so are not blamed. */
#pragma once

#include <stdbool.h>

/* `name` is demangled and has no parameters. `file` may be empty. */
bool hdx_is_library_function(const char *name, const char *file);
