#include "common/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_OPTIONS = 96,
    OPERAND_CODE = 1,
    VERSION_CODE = 2,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 30
};

/* A command's table as getopt wants it. In LLVM's manner, a letter is a long name too. */
typedef struct getopt_tables {
    struct option longs[2 * MAX_OPTIONS + 4];
    size_t long_count;
    char shorts[2 * MAX_OPTIONS + 4];
    char letters[MAX_OPTIONS + 2][2];
} getopt_tables;

static const option_spec help_option = {.name = "help", .letter = 'h', .help = "show this help"};

static const option_spec version_option = {.name = "version"};

/* Those of the command that runs. */
static const command_set *running_set;
static getopt_tables tables;

int options_misuse(const command *self, const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    console_complain("%s", text);
    (void)fprintf(stderr, "%ssee '%s%s%s --help'\n", console_is_like_llvm() ? "note: " : "  ",
                  console_program(), self ? " " : "", self ? self->name : "");
    return EXIT_USAGE;
}

static void print_option(const option_spec *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s", option->name);
    if (option->argument)
        width += printf(" %s", option->argument);
    if (width > HELP_COLUMN - 2)
        printf("\n%*s%s\n", HELP_COLUMN, "", option->help);
    else
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static void print_help(const command *self, const option_spec *options)
{
    printf("usage: %s %s [OPTION...] %s\n\n%c%s.\n\nOptions:\n", console_program(), self->name,
           self->operands, toupper((unsigned char)self->summary[0]), self->summary + 1);
    for (; options->name; options++)
        print_option(options);
    print_option(&help_option);
}

static int code_of(const option_spec *options, int index)
{
    return options[index].letter ? options[index].letter : FIRST_LONG_CODE + index;
}

static void add_to_tables(const option_spec *option, int code, char letter[2])
{
    const bool is_like_llvm = console_is_like_llvm();
    const int takes = option->argument ? required_argument
                      : is_like_llvm   ? optional_argument
                                       : no_argument;
    tables.longs[tables.long_count++] = (struct option){option->name, takes, NULL, code};
    letter[0] = option->letter;
    const size_t used = strlen(tables.shorts);
    if (letter[0] && is_like_llvm)
        tables.longs[tables.long_count++] = (struct option){letter, takes, NULL, code};
    else if (letter[0])
        (void)snprintf(tables.shorts + used, sizeof tables.shorts - used, "%s%s", letter,
                       option->argument ? ":" : "");
}

static void fill_tables(const command *self, const option_spec *options)
{
    tables = (getopt_tables){.shorts = {self->operands_end_options ? '+' : '-', ':'}};
    add_to_tables(&help_option, help_option.letter, tables.letters[MAX_OPTIONS]);
    if (console_is_like_llvm())
        add_to_tables(&version_option, VERSION_CODE, tables.letters[MAX_OPTIONS + 1]);
    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++)
        add_to_tables(&options[i], code_of(options, i), tables.letters[i]);
}

/* Whether `word`, after its dashes and up to a = or a blank, is the whole of `name`. */
static bool spells(const char *word, const char *name)
{
    word += strspn(word, "-");
    return strcspn(word, "= ") == strlen(name) && strncmp(word, name, strlen(name)) == 0;
}

bool options_include(const char *text)
{
    for (size_t i = 0; i < tables.long_count; i++)
        if (spells(text, tables.longs[i].name))
            return true;
    return false;
}

/* `word` is where the option stood. */
static int take_option(const command *self, const option_spec *options, int code, const char *word)
{
    if (code == ':')
        return options_misuse(self, "%s needs a value", word);
    for (int i = 0; options[i].name; i++) {
        if (code_of(options, i) != code)
            continue;
        hdx_error err;
        const hdx_status status = options[i].parse(optarg, options[i].target, &err);
        if (status == HDX_ERR_USAGE)
            return options_misuse(self, "--%s %s: %s", options[i].name, optarg ? optarg : "",
                                  err.message);
        return console_result(status, &err);
    }
    return options_misuse(self, "unknown option %s", word);
}

static int count_operands(const command *self, const operand_list *operands)
{
    if (operands->count < self->min_operands)
        return options_misuse(self, "%s needs %s", self->name, self->operands);
    if (operands->count > self->max_operands)
        return options_misuse(self, "unexpected argument %s", operands->items[self->max_operands]);
    return EXIT_DONE;
}

bool options_parse(const command *self, const option_spec *options, int argc, char **argv,
                   operand_list *operands, int *exit_status)
{
    fill_tables(self, options);
    *operands = (operand_list){argv + 1, 0}; /* they move up over the words that have been read */
    for (*exit_status = EXIT_DONE; *exit_status == EXIT_DONE;) {
        int found = -1;
        const char *word = argv[optind];
        if (word && strcmp(word, "-") == 0 && !self->operands_end_options) { /* musl would stop */
            operands->items[operands->count++] = argv[optind++];
            continue;
        }
        optarg = NULL;
        const int code = (console_is_like_llvm() ? getopt_long_only : getopt_long)(
            argc, argv, tables.shorts, tables.longs, &found);
        if (code == -1)
            break;
        /* getopt takes abbreviations, but a script with one would break when an option is added. */
        if (found >= 0 && !spells(word, tables.longs[found].name)) {
            *exit_status = options_misuse(self, "unknown option %s; did you mean --%s?", word,
                                          tables.longs[found].name);
        } else if (code == help_option.letter) {
            print_help(self, options);
            return false;
        } else if (code == VERSION_CODE) {
            running_set->print_version();
            return false;
        } else if (code == OPERAND_CODE) {
            operands->items[operands->count++] = optarg;
        } else {
            *exit_status = take_option(self, options, code, word);
        }
    }
    while (optind < argc)
        operands->items[operands->count++] = argv[optind++];
    operands->items[operands->count] = NULL;
    if (*exit_status == EXIT_DONE)
        *exit_status = count_operands(self, operands);
    return *exit_status == EXIT_DONE;
}

static void print_commands(const command_set *set, FILE *to)
{
    const char *name = console_program();
    (void)fprintf(to, "usage: %s COMMAND [OPTION...] [ARGUMENT...]\n\n%s\n\nCommands:\n", name,
                  set->summary);
    for (const command *const *each = set->commands; *each; each++)
        (void)fprintf(to, "  %-8s %s\n", (*each)->name, (*each)->summary);
    (void)fprintf(to,
                  "\n'%s COMMAND --help' lists a command's options.\n"
                  "'%s --version' prints the release.\n%s",
                  name, name, set->notes);
}

int options_dispatch(const command_set *set, int argc, char **argv)
{
    running_set = set;
    if (argc < 2) {
        if (console_is_like_llvm())
            console_complain("No subcommand specified!");
        print_commands(set, stderr);
        return EXIT_USAGE;
    }
    if (argc == 3 && strcmp(argv[1], "help") == 0) {
        static char help_word[] = "--help";
        argv[1] = argv[2];
        argv[2] = help_word;
    }
    const char *word = argv[1];
    if ((argc == 2 || word[0] == '-') && (spells(word, "help") || strcmp(word, "-h") == 0)) {
        print_commands(set, stdout);
        return EXIT_DONE;
    }
    if (word[0] == '-' && spells(word, "version")) {
        set->print_version();
        return EXIT_DONE;
    }
    for (const command *const *each = set->commands; *each; each++)
        if (strcmp(word, (*each)->name) == 0)
            return (*each)->run(*each, argc - 1, argv + 1);
    return set->unnamed ? set->unnamed->run(set->unnamed, argc, argv)
                        : options_misuse(NULL, "unknown command %s", word);
}
