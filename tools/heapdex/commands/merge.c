#include "merging.h"

#include <limits.h>

static int merge(const command *self, merge_request *request, operand_list paths)
{
    if (paths.count == 0 && !request->has_named)
        return options_misuse(self, "merge needs an INPUT");
    hdx_error err;
    hdx_status status = HDX_OK;
    for (int i = 0; i < paths.count && status == HDX_OK; i++)
        status = hdx_inputs_add_path(request->inputs, paths.items[i], 1, &err);
    const int exit_status =
        status == HDX_OK ? merging_guard(request) : console_result(status, &err);
    return exit_status == EXIT_DONE ? merging_run(request) : exit_status;
}

static int run(const command *self, int argc, char **argv)
{
    return merging_command(self, console_env(), argc, argv, merge);
}

const command merge_command = {.name = "merge",
                               .operands = "INPUT... -o OUT",
                               .summary = "convert and merge profiles",
                               .max_operands = INT_MAX,
                               .run = run};
