#include "options.h"

#include <heapdex/counters.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

static hdx_status count_functions(const hdx_reader *reader, uint64_t *count, hdx_error *err)
{
    hdx_pgo_cursor *cursor;
    hdx_status status = hdx_pgo_cursor_new(reader, &cursor, err);
    for (const hdx_pgo_record *record;
         status == HDX_OK && (status = hdx_pgo_cursor_next(cursor, &record, err)) == HDX_OK;)
        ++*count;
    hdx_pgo_cursor_free(cursor);
    return status == HDX_END || status == HDX_NOT_FOUND ? HDX_OK : status;
}

static hdx_status verify(hdx_inputs *inputs, operand_list paths, hdx_error *err)
{
    hdx_reader *reader = NULL;
    hdx_status status = HDX_OK;
    for (int i = 0; i < paths.count && status == HDX_OK; i++)
        status = hdx_inputs_add_path(inputs, paths.items[i], 1, err);
    if (status == HDX_OK)
        status = hdx_inputs_open(inputs, NULL, &reader, err);
    if (status == HDX_OK)
        status = hdx_reader_verify(reader, err);
    uint64_t functions = 0;
    if (status == HDX_OK)
        status = count_functions(reader, &functions, err);
    if (status == HDX_OK) {
        const uint64_t records = hdx_reader_get_info(reader)->record_count;
        const bool has_samples =
            hdx_reader_get_info(reader)->kinds & HDX_KIND_BIT(HDX_KIND_SAMPLES);
        (void)printf("ok: %s%" PRIu64 " %s%s\n", has_samples ? "the samples of " : "", records,
                     has_samples ? "function" : "record", records == 1 ? "" : "s");
        if (hdx_reader_get_info(reader)->has_pgo_counters)
            (void)printf("ok: the counters of %" PRIu64 " function%s\n", functions,
                         functions == 1 ? "" : "s");
    }
    hdx_reader_close(reader);
    return status;
}

static int run(const command *self, int argc, char **argv)
{
    hdx_error err;
    hdx_inputs *inputs;
    const hdx_status status = hdx_inputs_new(console_env(), &inputs, &err);
    if (status != HDX_OK)
        return console_result(status, &err);
    const option_spec options[] = {BINARY_OPTIONS(inputs), {0}};
    operand_list operands;
    int exit_status;
    if (options_parse(self, options, argc, argv, &operands, &exit_status))
        exit_status = console_result(verify(inputs, operands, &err), &err);
    hdx_inputs_free(inputs);
    return exit_status;
}

const command verify_command = {.name = "verify",
                                .operands = "FILE...",
                                .summary = "read and check all of a profile",
                                .min_operands = 1,
                                .max_operands = INT_MAX,
                                .run = run};
