#include "options.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_OPTIONS = 32,
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 30
};

int options_misuse(const command *self, const char *format, ...)
{
    char text[4096];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    console_say("%s", text);
    (void)fprintf(stderr, "  see 'heapdex %s --help'\n", self->name);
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
    printf("usage: heapdex %s [OPTION...] %s\n\n%c%s.\n\nOptions:\n", self->name, self->operands,
           toupper((unsigned char)self->summary[0]), self->summary + 1);
    for (; options->name; options++)
        print_option(options);
    print_option(&(option_spec){.name = "help", .letter = 'h', .help = "show this help"});
}

/* The same table as getopt_long() wants it. */
typedef struct getopt_tables {
    struct option longs[MAX_OPTIONS + 2];
    char shorts[2 * MAX_OPTIONS + 4];
} getopt_tables;

static int code_of(const option_spec *options, int index)
{
    return options[index].letter ? options[index].letter : FIRST_LONG_CODE + index;
}

static void fill_tables(getopt_tables *tables, const command *self, const option_spec *options)
{
    char *shorts = stpcpy(tables->shorts, self->operands_end_options ? "+:h" : ":h");
    tables->longs[0] = (struct option){"help", no_argument, NULL, 'h'};
    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++) {
        const int takes = options[i].argument ? required_argument : no_argument;
        tables->longs[i + 1] = (struct option){options[i].name, takes, NULL, code_of(options, i)};
        if (options[i].letter)
            *shorts++ = options[i].letter;
        if (options[i].letter && options[i].argument)
            *shorts++ = ':';
    }
}

static int take_option(const command *self, const option_spec *options, int code, char **argv)
{
    if (code == ':')
        return options_misuse(self, "%s needs a value", argv[optind - 1]);
    for (int i = 0; options[i].name; i++) {
        if (code_of(options, i) != code)
            continue;
        hdx_error err;
        const hdx_status status = options[i].parse(optarg, options[i].target, &err);
        if (status == HDX_ERR_USAGE)
            return options_misuse(self, "--%s %s: %s", options[i].name, optarg, err.message);
        return console_result(status, &err);
    }
    if (optopt > 0 && optopt < FIRST_LONG_CODE)
        return options_misuse(self, "unknown option -%c", optopt);
    return options_misuse(self, "unknown option %s", argv[optind - 1]);
}

/* getopt_long() takes abbreviations, but a script that used one would break when an option is
   added. Gives the word if the option that was just read was abbreviated, else NULL. */
static const char *abbreviation(const struct option *option, char **argv)
{
    const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
    return strcspn(word + 2, "=") < strlen(option->name) ? word : NULL;
}

bool options_parse(const command *self, const option_spec *options, int argc, char **argv,
                   operand_list *operands, int *exit_status)
{
    getopt_tables tables = {0};
    fill_tables(&tables, self, options);
    *exit_status = EXIT_DONE;
    for (;;) {
        int found = -1;
        const int code = getopt_long(argc, argv, tables.shorts, tables.longs, &found);
        if (code == -1)
            break;
        const char *cut = found >= 0 ? abbreviation(&tables.longs[found], argv) : NULL;
        if (cut) {
            *exit_status = options_misuse(self, "unknown option %s; did you mean --%s?", cut,
                                          tables.longs[found].name);
            return false;
        }
        if (code == 'h') {
            print_help(self, options);
            return false;
        }
        *exit_status = take_option(self, options, code, argv);
        if (*exit_status != EXIT_DONE)
            return false;
    }
    *operands = (operand_list){argv + optind, argc - optind};
    if (operands->count < self->min_operands)
        *exit_status = options_misuse(self, "%s needs %s", self->name, self->operands);
    else if (operands->count > self->max_operands)
        *exit_status =
            options_misuse(self, "unexpected argument %s", operands->items[self->max_operands]);
    return *exit_status == EXIT_DONE;
}

hdx_status option_expected(hdx_error *err, const char *what)
{
    *err = (hdx_error){.status = HDX_ERR_USAGE};
    (void)snprintf(err->message, sizeof err->message, "expected %s", what);
    return HDX_ERR_USAGE;
}

hdx_status option_choice(const char *text, const char *words, unsigned *index, hdx_error *err)
{
    const char *word = words;
    for (*index = 0; *word; ++*index) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && memcmp(word, text, length) == 0)
            return HDX_OK;
        word += length + (word[length] == '|');
    }
    return option_expected(err, words);
}

hdx_status option_number(const char *text, uint32_t least, uint32_t most, uint32_t *number,
                         hdx_error *err)
{
    char *end;
    const unsigned long long value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)text[0]) && !*end && value >= least && value <= most) {
        *number = (uint32_t)value;
        return HDX_OK;
    }
    char range[64];
    (void)snprintf(range, sizeof range, "a whole number from %u to %u", least, most);
    return option_expected(err, range);
}

hdx_status parse_flag(const char *text, void *target, hdx_error *err)
{
    (void)text, (void)err;
    *(bool *)target = true;
    return HDX_OK;
}

hdx_status parse_text(const char *text, void *target, hdx_error *err)
{
    (void)err;
    *(const char **)target = text;
    return HDX_OK;
}

hdx_status parse_count(const char *text, void *target, hdx_error *err)
{
    return option_number(text, 0, UINT32_MAX, target, err);
}

/* Gives what follows a number of 0 or more, or NULL if `text` does not begin with one. */
static const char *read_amount(const char *text, double *amount)
{
    char *end;
    *amount = strtod(text, &end);
    return end != text && isfinite(*amount) && !signbit(*amount) ? end : NULL;
}

hdx_status parse_amount(const char *text, void *target, hdx_error *err)
{
    const char *rest = read_amount(text, target);
    return rest && !*rest ? HDX_OK : option_expected(err, "a number, 0 or more");
}

hdx_status parse_size(const char *text, void *target, hdx_error *err)
{
    static const char units[] = "KMGT";
    double amount;
    const char *rest = read_amount(text, &amount);
    const char *unit = rest && *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        amount *= (double)(UINT64_C(1024) << 10 * (unit - units));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if (!rest || (*rest && strcasecmp(rest, "B") != 0) || amount < 1 || amount >= 0x1p63)
        return option_expected(err, "a size such as 256M or 4G");
    *(uint64_t *)target = (uint64_t)amount;
    return HDX_OK;
}

hdx_status parse_binary(const char *text, void *target, hdx_error *err)
{
    return hdx_inputs_add_binary(target, text, err);
}

hdx_status parse_debug_dir(const char *text, void *target, hdx_error *err)
{
    return hdx_inputs_add_debug_dir(target, text, err);
}
