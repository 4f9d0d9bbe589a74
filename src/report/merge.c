/* The summary of a merge, for programs and for people. */
#include "report/print/json.h"
#include "report/print/text.h"

#include <heapdex/merge.h>

#include <inttypes.h>
#include <stdio.h>

static void put_skipped(hdx_json *json, const hdx_inputs *skipped)
{
    hdx_buffer name = {.env = json->out->env};
    const char *path;
    hdx_json_array(json, "skipped_files");
    for (size_t i = 0; (path = hdx_inputs_get(skipped, i, NULL)); i++) {
        name.size = 0;
        hdx_put_printable(&name, path, SIZE_MAX);
        hdx_json_text(json, NULL, hdx_buffer_text(&name));
    }
    hdx_json_end_array(json);
    json->out->failed |= name.failed;
    hdx_buffer_free(&name);
}

static void put_summary(hdx_report *report, const hdx_merge_summary *it, const hdx_inputs *skipped)
{
    const struct {
        const char *name;
        uint64_t value;
    } members[] = {{"inputs", it->inputs},
                   {"raw_inputs", it->raw_inputs},
                   {"skipped_inputs", it->skipped_inputs},
                   {"runs", it->runs},
                   {"contexts", it->contexts},
                   {"pruned_contexts", it->pruned_contexts},
                   {"functions", it->functions},
                   {"cold_contexts", it->cold_contexts},
                   {"allocated_bytes", it->allocated_bytes},
                   {"unsymbolized_bytes", it->unsymbolized_bytes},
                   {"output_size", it->output_size},
                   {"spilled_bytes", it->spilled_bytes},
                   {"pgo_inputs", it->pgo_inputs},
                   {"pgo_functions", it->pgo_functions},
                   {"sample_inputs", it->sample_inputs},
                   {"sample_functions", it->sample_functions}};
    hdx_json json;
    hdx_json_begin(&json, report, "merge", HDX_JSON_INDENTED);
    for (size_t i = 0; i < HDX_COUNT_OF(members); i++)
        hdx_json_integer(&json, members[i].name, members[i].value);
    put_skipped(&json, skipped);
    hdx_json_end(&json);
}

hdx_status hdx_report_merge(const hdx_merge_summary *summary, const hdx_inputs *skipped,
                            const hdx_destination *destination, hdx_error *err)
{
    hdx_merge_summary ours;
    hdx_report report;
    HDX_TRY(hdx_options_copy(&ours, sizeof ours, summary, err));
    const hdx_status status =
        hdx_report_open(&report, skipped, destination, NULL, HDX_FORMATS_TO_READ, err);
    if (status == HDX_OK)
        put_summary(&report, &ours, skipped);
    return hdx_report_close(&report, status, err);
}

/* Such as ", 3 inputs (1 skipped)". */
static hdx_phrase counted(const char *before, uint64_t count, const char *noun, uint64_t left_out,
                          const char *how)
{
    const hdx_phrase all =
        hdx_phrase_of("%s%" PRIu64 " %s%s", before, count, noun, hdx_plural(count));
    return left_out ? hdx_phrase_of("%s (%" PRIu64 " %s)", all.text, left_out, how) : all;
}

hdx_status hdx_report_merge_line(const hdx_merge_summary *summary, char line[HDX_MERGE_LINE_SIZE],
                                 hdx_error *err)
{
    hdx_merge_summary it;
    HDX_TRY(hdx_options_copy(&it, sizeof it, summary, err));
    hdx_phrase contexts = {""}, functions = {""}, lost = {""}, counts = {""};
    if (it.sample_inputs)
        counts = counted("; samples of ", it.sample_functions, "function", 0, NULL);
    else if (it.pgo_inputs)
        counts = counted("; counters of ", it.pgo_functions, "function", 0, NULL);
    if (!counts.text[0] || it.version || it.functions) {
        contexts = counted(", ", it.contexts, "context", it.pruned_contexts, "pruned");
        functions = counted(", ", it.functions, "function", 0, NULL);
        const double all = (double)it.unsymbolized_bytes + (double)it.allocated_bytes;
        if (it.raw_inputs || it.unsymbolized_bytes)
            lost = hdx_phrase_of(
                "; %s of allocated bytes could not be symbolized",
                hdx_percent_text(all > 0 ? (double)it.unsymbolized_bytes / all : 0).text);
    }
    (void)snprintf(line, HDX_MERGE_LINE_SIZE, "%s%s%s, %s%s%s",
                   counted("", it.inputs, "input", it.skipped_inputs, "skipped").text,
                   contexts.text, functions.text, hdx_size_text((double)it.output_size).text,
                   lost.text, counts.text);
    return HDX_OK;
}
