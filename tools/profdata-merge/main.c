/* Stands in for llvm-profdata in build scripts. */
#include "commands.h"
#include "port/path.h"
#include "response.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MODEL_RELEASE = 22 /* whose flags and listings these are */
};

static hdx_inputs *inputs;

hdx_inputs *profdata_inputs(void)
{
    return inputs;
}

hdx_status parse_selection(const char *text, void *target, hdx_error *err)
{
    const selection *chosen = target;
    *chosen->variable = chosen->value;
    return text ? option_expected(err, "no value") : HDX_OK;
}

hdx_status parse_optional_binary(const char *text, void *target, hdx_error *err)
{
    return text[0] ? hdx_inputs_add_binary(target, text, err) : HDX_OK;
}

/* What follows LLVM's name in ours, which may come after a target's; or NULL. */
static const char *after_llvm_name(void)
{
    static const char name[] = "llvm-profdata";
    const char *found = strstr(console_program(), name);
    return found ? found + strlen(name) : NULL;
}

uint32_t profdata_release(void)
{
    const char *rest = after_llvm_name();
    const bool has_number = rest && rest[0] == '-' && isdigit((unsigned char)rest[1]);
    return has_number ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
}

/* Some checks take the first number that they see. */
static void print_version(void)
{
    const uint32_t release = profdata_release() ? profdata_release() : MODEL_RELEASE;
    if (after_llvm_name())
        printf("LLVM version %" PRIu32 ".1.0\n  profdata-merge %s of heapdex stands in for it.\n",
               release, hdx_version());
    else
        printf("profdata-merge %s\n  It stands in for LLVM version %" PRIu32 ".1.0\n",
               hdx_version(), release);
}

/* The parser reorders the words, so it gets a copy of the array. */
static int dispatch(const word_list *words)
{
    static const command *const commands[] = {&merge_command, &show_command, &overlap_command,
                                              &order_command, NULL};
    static const command_set set = {
        .summary = "Stands in for llvm-profdata, on the counters of PGO and coverage, samples\n"
                   "(AutoFDO) and heap profiles (MemProf).",
        .notes =
            "\nAn option takes one dash or two, and its value after = or a space. @FILE stands\n"
            "for the arguments in that file. The word merge may be left out.\n",
        .commands = commands,
        .unnamed = &merge_command,
        .print_version = print_version};
    const size_t size = (words->count + 1) * sizeof *words->items;
    char **argv = (char **)malloc(size);
    if (!argv)
        return console_result(HDX_ERR_MEMORY, &(hdx_error){.message = "out of memory"});
    memcpy((void *)argv, (void *)words->items, size);
    const int exit_status = options_dispatch(&set, (int)words->count, argv);
    free((void *)argv);
    return exit_status;
}

int main(int argc, char **argv)
{
    console_start(argc > 0 ? hdx_base_name(argv[0]) : "profdata-merge", CONSOLE_LLVM_MANNER);
    hdx_error err;
    hdx_status status = hdx_inputs_new(console_env(), &inputs, &err);
    word_list words = {.guard = inputs};
    if (status == HDX_OK)
        status = words_append(&words, console_program(), &err);
    for (int i = 1; i < argc && status == HDX_OK; i++)
        status = words_add(&words, argv[i], &err);
    const int exit_status = status == HDX_OK ? dispatch(&words) : console_result(status, &err);
    words_free(&words);
    hdx_inputs_free(inputs);
    return console_finish(exit_status);
}
