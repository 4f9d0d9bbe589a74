#include "options.h"

#include "port/libc.h"

#include <heapdex/show.h>

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct function_choice {
    const char *text; /* or NULL for all */
    uint64_t guid;
    bool wants_counters;
} function_choice;

/* No linkage name begins with a digit. */
static hdx_status parse_function(const char *text, void *target, hdx_error *err)
{
    function_choice *choice = target;
    choice->text = text;
    choice->guid = hdx_guid(text);
    if (!isdigit((unsigned char)text[0]))
        return HDX_OK;
    char *end;
    errno = 0;
    choice->guid = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return errno || *end ? option_expected(err, "a name or a 64-bit GUID") : HDX_OK;
}

static int show(hdx_inputs *inputs, const char *path, const function_choice *choice)
{
    hdx_error err;
    hdx_reader *reader = NULL;
    const hdx_destination destination = console_destination(NULL);
    const bool is_name = choice->text && !isdigit((unsigned char)choice->text[0]);
    const hdx_show_options options = {sizeof options, choice->text ? &choice->guid : NULL,
                                      choice->wants_counters, is_name ? choice->text : NULL};
    hdx_status status = hdx_inputs_add_path(inputs, path, 1, &err);
    if (status == HDX_OK)
        status = hdx_inputs_open(inputs, NULL, &reader, &err);
    if (status == HDX_OK)
        status = hdx_show(reader, &destination, &options, &err);
    hdx_reader_close(reader);
    if (status != HDX_NOT_FOUND)
        return console_result(status, &err);
    console_say("%s: no record for the function %s (GUID 0x%" PRIx64
                "); 'heapdex top' lists the names",
                path, choice->text, choice->guid);
    return EXIT_FAILED;
}

static int run(const command *self, int argc, char **argv)
{
    hdx_error err;
    hdx_inputs *inputs;
    int exit_status = console_result(hdx_inputs_new(console_env(), &inputs, &err), &err);
    if (exit_status != EXIT_DONE)
        return exit_status;
    function_choice choice = {0};
    const option_spec options[] = {
        {"function", 0, "NAME|GUID", parse_function, &choice,
         "only this function's records, by linked or demangled name, or GUID"},
        {"counters", 0, NULL, parse_flag, &choice.wants_counters,
         "the counters of PGO, in a file that also has a heap profile"},
        BINARY_OPTIONS(inputs),
        {0},
    };
    operand_list operands;
    if (options_parse(self, options, argc, argv, &operands, &exit_status))
        exit_status = show(inputs, operands.items[0], &choice);
    hdx_inputs_free(inputs);
    return exit_status;
}

const command show_command = {.name = "show",
                              .operands = "FILE",
                              .summary = "print the records as the text that llvm-profdata reads",
                              .min_operands = 1,
                              .max_operands = 1,
                              .run = run};
