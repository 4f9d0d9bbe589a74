/* `heapdex record` in a build without the recorder. */
#include "options.h"

#include <limits.h>
#include <string.h>

static int run(const command *self, int argc, char **argv)
{
    operand_list operands;
    int exit_status;
    if (argc == 2 && strcmp(argv[1], "--help") == 0 &&
        !options_parse(self, &(option_spec){0}, argc, argv, &operands, &exit_status))
        return exit_status;
    console_complain("this build of heapdex cannot record: that takes one for Linux with glibc, "
                     "configured with -DHEAPDEX_WITH_RECORDER=ON");
    return EXIT_USAGE;
}

const command record_command = {.name = "record",
                                .operands = "",
                                .summary = "not in this build",
                                .max_operands = INT_MAX,
                                .run = run};
