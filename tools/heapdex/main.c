/* The heapdex program: picks a command and runs it. */
#include "options.h"

#include <stdio.h>
#include <string.h>

/* commands.def, which the build writes, has a line for each file in commands/. */
#define COMMAND(name) extern const command name##_command;
#include "commands.def"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.def"
    NULL};

static void print_help(FILE *to)
{
    (void)fputs("usage: heapdex COMMAND [OPTION...] [ARGUMENT...]\n\n"
                "Writes, merges and reads heap profiles.\n\nCommands:\n",
                to);
    for (const command *const *each = commands; *each; each++)
        (void)fprintf(to, "  %-8s %s\n", (*each)->name, (*each)->summary);
    (void)fputs("\n'heapdex COMMAND --help' lists a command's options.\n"
                "'heapdex --version' prints the release.\n",
                to);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        static char help_option[] = "--help";
        argv[1] = argv[2];
        argv[2] = help_option;
    }
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (strcmp(name, "--version") == 0) {
        printf("heapdex %s\n", hdx_version());
        return EXIT_DONE;
    }
    for (const command *const *each = commands; *each; each++)
        if (strcmp(name, (*each)->name) == 0)
            return (*each)->run(*each, argc - 1, argv + 1);
    console_say("unknown command %s", name);
    (void)fputs("  see 'heapdex --help'\n", stderr);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    console_start("heapdex");
    return console_finish(run(argc, argv));
}
