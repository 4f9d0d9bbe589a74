/* Stands in for llvm-profdata in build scripts. */
#include "commands.h"
#include "response.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static void print_version(void)
{
    printf("profdata-merge %s\n", hdx_version());
}

/* The parser reorders the words, so it gets a copy of the array. */
static int dispatch(const word_list *words)
{
    static const command *const commands[] = {&merge_command, NULL};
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
    console_start("profdata-merge", CONSOLE_LLVM_MANNER);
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
