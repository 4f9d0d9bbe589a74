/* `heapdex record` in a build without the recorder. */
#include "options.h"

#include <limits.h>

static int run(const command *self, int argc, char **argv)
{
    (void)self, (void)argc, (void)argv;
    console_complain("this build of heapdex cannot record: that takes one for Linux with glibc, "
                     "configured with -DHEAPDEX_WITH_RECORDER=ON");
    return EXIT_USAGE;
}

const command record_command = {.name = "record",
                                .operands = "",
                                .summary = "not in this build",
                                .max_operands = INT_MAX,
                                .run = run};
