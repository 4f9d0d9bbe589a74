#include "commands.h"

#include <heapdex/profdata.h>

static int run(const command *self, int argc, char **argv)
{
    const char *output = "-";
    hdx_profdata_order_options how = {.size = sizeof how};
    const option_spec options[] = {OUTPUT_OPTION(&output),
                                   {"num-test-traces", 0, "N", parse_count, &how.test_traces,
                                    "hold the last N traces back, and count their page faults"},
                                   {0}};
    operand_list paths;
    int exit_status;
    if (!options_parse(self, options, argc, argv, &paths, &exit_status))
        return exit_status;
    hdx_error err;
    hdx_inputs *inputs = profdata_inputs();
    const hdx_destination destination = console_destination(output);
    use_llvm_phrases(HDX_KIND_COUNTERS, inputs, NULL);
    hdx_status status = hdx_inputs_add_path(inputs, paths.items[0], 1, &err);
    if (status == HDX_OK)
        status = hdx_profdata_order(inputs, &destination, &how, &err);
    return console_result(status, &err);
}

const command order_command = {.name = "order",
                               .operands = "FILE",
                               .summary = "order functions for the linker, by temporal traces",
                               .min_operands = 1,
                               .max_operands = 1,
                               .run = run};
