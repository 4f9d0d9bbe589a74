/* A POSIX extended regular expression that the caller gave, to be sought anywhere in a text. */
#pragma once

#include "base/error.h"

#include <regex.h>

/* All zeros is one that was not given. */
typedef struct hdx_pattern {
    regex_t regex;
    bool is_given;
} hdx_pattern;

/* NULL gives a pattern that is not given. After any result, the pattern may be freed. */
hdx_status hdx_pattern_compile(hdx_pattern *pattern, const char *expression, hdx_error *err);
void hdx_pattern_free(hdx_pattern *pattern);

/* One that is not given matches nothing. */
bool hdx_pattern_matches(const hdx_pattern *pattern, const char *text);

/* Whether `text` matches `wanted`, if that is given, and does not match `unwanted`. */
static inline bool hdx_patterns_admit(const hdx_pattern *wanted, const hdx_pattern *unwanted,
                                      const char *text)
{
    return (!wanted->is_given || hdx_pattern_matches(wanted, text)) &&
           !hdx_pattern_matches(unwanted, text);
}
