/* The heapdex program: picks a command and runs it. */
#include "options.h"

#include <stdio.h>

/* commands.def, which the build writes, has a line for each file in commands/. */
#define COMMAND(name) extern const command name##_command;
#include "commands.def"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.def"
    NULL};

static void print_version(void)
{
    printf("heapdex %s\n", hdx_version());
}

int main(int argc, char **argv)
{
    static const command_set set = {
        .summary =
            "Merges, converts and reports on the profiles that compilers read: the counters\n"
            "of PGO and coverage, samples (AutoFDO) and heap profiles (MemProf).",
        .notes = "",
        .commands = commands,
        .print_version = print_version};
    console_start("heapdex", CONSOLE_OWN_MANNER);
    return console_finish(options_dispatch(&set, argc, argv));
}
