#include "base/pattern.h"

hdx_status hdx_pattern_compile(hdx_pattern *pattern, const char *expression, hdx_error *err)
{
    pattern->is_given = false;
    if (!expression)
        return HDX_OK;
    const int code = regcomp(&pattern->regex, expression, REG_EXTENDED | REG_NOSUB);
    pattern->is_given = code == 0;
    if (code == 0)
        return HDX_OK;
    if (code == REG_ESPACE)
        return hdx_fail_memory(err);
    char cause[128];
    (void)regerror(code, &pattern->regex, cause, sizeof cause);
    return hdx_fail(err, HDX_ERR_USAGE, NULL, "bad regular expression \"%.200s\": %s", expression,
                    cause);
}

void hdx_pattern_free(hdx_pattern *pattern)
{
    if (pattern->is_given)
        regfree(&pattern->regex);
    pattern->is_given = false;
}

bool hdx_pattern_matches(const hdx_pattern *pattern, const char *text)
{
    return pattern->is_given && regexec(&pattern->regex, text, 0, NULL, 0) == 0;
}
