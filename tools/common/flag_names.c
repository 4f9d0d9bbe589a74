#include "common/flag_names.h"

#include "common/options.h"

#include <stdio.h>
#include <string.h>

typedef struct flag_name {
    const char *name, *flag;
} flag_name;

/* Where llvm-profdata has another flag than heapdex. */
static const flag_name llvm_flags[] = {
    {"hdx_inputs_add_binary()", "--profiled-binary"},
    {"hdx_inputs_add_debug_dir()", "--debug-file-directory"},
};

static const flag_name flags[] = {
    {"HDX_FAIL_IF_ALL", "--failure-mode=all"},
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
    {"hdx_profdata_order_options.test_traces", "--num-test-traces"},
    {"hdx_report_options.kinds", "--kind"},
    {"hdx_report_options.measure", "--by"},
    {"hdx_report_options.runs_after", "--runs-after"},
    {"hdx_report_options.runs_before", "--runs-before"},
    {"hdx_samples_options.cold_share", "--profile-summary-cutoff-cold"},
    {"hdx_samples_options.compress", "--compress-all-sections"},
    {"hdx_samples_options.layout", "--convert-sample-profile-layout=nest"},
    {"hdx_samples_options.partial", "--gen-partial-profile"},
    {"hdx_samples_options.size_limit", "--output-size-limit"},
    {"hdx_samples_options.split_layout", "--split-layout"},
    {"hdx_samples_options.supplement", "--supplement-instr-with-sample"},
    {"hdx_samples_options.use_md5", "--use-md5"},
};

static const flag_name *find(const flag_name *table, size_t count, const char *text)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, table[i].name, strlen(table[i].name)) == 0)
            return &table[i];
    return NULL;
}

static const flag_name *name_at(const char *text)
{
    const size_t llvm_count = console_is_like_llvm() ? sizeof llvm_flags / sizeof *llvm_flags : 0;
    const flag_name *found = find(llvm_flags, llvm_count, text);
    return found ? found : find(flags, sizeof flags / sizeof *flags, text);
}

/* Advice may name what only a merge can do. */
static const char *command_for(const flag_name *row)
{
    if (options_include(row->flag) || strstr(row->name, "hdx_report_"))
        return "";
    return find(llvm_flags, sizeof llvm_flags / sizeof *llvm_flags, row->name) == row
               ? "profdata-merge merge "
               : "heapdex merge ";
}

void name_flags(const char *message, char *out, size_t size)
{
    size_t length = 0;
    out[0] = '\0';
    while (*message && length + 1 < size) {
        const flag_name *row = name_at(message);
        length += (size_t)(row ? snprintf(out + length, size - length, "%s%s", command_for(row),
                                          row->flag)
                               : snprintf(out + length, size - length, "%c", *message));
        message += row ? strlen(row->name) : 1;
    }
}
