/* The names of variables in data-access entries. */
#pragma once

#include <string.h>

/* How much of a name counts. LLVM cuts it at its first dot; but a dot that begins the name leaves
   it whole, and the suffix that makes a local name unique stays. */
static inline size_t hdx_variable_name_length(const char *name)
{
    static const char unique[] = ".__uniq.";
    const char *marker = strstr(name, unique);
    const char *dot = strchr(marker ? marker + strlen(unique) : name, '.');
    return dot && dot != name ? (size_t)(dot - name) : strlen(name);
}
