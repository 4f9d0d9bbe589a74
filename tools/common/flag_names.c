#include "common/flag_names.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *flag;
} flags[] = {
    {"HDX_FAIL_NEVER", "--failure-mode=warn"},
    {"HDX_FIELDS_CLANG", "--fields clang"},
    {"hdx_inputs_add_binary()", "--binary"},
    {"hdx_inputs_add_debug_dir()", "--debug-dir"},
    {"hdx_inputs_add_list()", "--input-files"},
    {"hdx_merge_options.combine", "--combine"},
    {"hdx_merge_options.drop_pgo_counters", "--drop-pgo-counters"},
    {"hdx_merge_options.for_clang", "--for-clang"},
    {"hdx_merge_options.full_schema", "--memprof-full-schema"},
    {"hdx_merge_options.memory_limit", "--memory-limit"},
    {"hdx_merge_options.memprof_version", "--memprof-version"},
    {"hdx_merge_options.prune", "--prune"},
    {"hdx_pgo_options.destination", "--counters-output FILE"},
    {"hdx_report_options.measure", "--by"},
    {"hdx_report_options.runs_after", "--runs-after"},
    {"hdx_report_options.runs_before", "--runs-before"},
};

void name_flags(const char *message, char *out, size_t size)
{
    const size_t count = sizeof flags / sizeof *flags;
    size_t length = 0;
    out[0] = '\0';
    while (*message && length + 1 < size) {
        size_t i = 0;
        while (i < count && strncmp(message, flags[i].name, strlen(flags[i].name)) != 0)
            i++;
        length += (size_t)(i < count ? snprintf(out + length, size - length, "%s", flags[i].flag)
                                     : snprintf(out + length, size - length, "%c", *message));
        message += i < count ? strlen(flags[i].name) : 1;
    }
}
