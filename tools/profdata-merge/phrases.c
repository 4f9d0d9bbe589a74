/* Scripts search the messages of llvm-profdata for its phrases. Ours follow those. */
#include "commands.h"

#include <stdio.h>
#include <string.h>

typedef struct phrase {
    hdx_status status;
    const char *section; /* or NULL for any */
    const char *instr, *sample;
} phrase;

static const phrase phrases[] = {
    {HDX_ERR_FORMAT, NULL, "unrecognized instrumentation profile encoding format",
     "Unrecognized sample profile encoding format"},
    {HDX_ERR_CORRUPT, "header", "invalid instrumentation profile data (file header is corrupt)",
     "Malformed sample profile data"},
    {HDX_ERR_CORRUPT, NULL, "malformed instrumentation profile data",
     "Malformed sample profile data"},
    {HDX_ERR_VERSION, NULL, "unsupported instrumentation profile format version",
     "Unsupported sample profile format version"},
    {HDX_ERR_LIMIT, NULL, "too much profile data", "Too much profile data"},
};

static profile_kind subject;
static const hdx_inputs *lists[2];

/* Messages come nearly in the order of the inputs, so each search goes on where the last ended. */
static bool is_listed(const hdx_inputs *inputs, const char *file)
{
    static size_t next;
    const size_t count = inputs ? hdx_inputs_count(inputs) : 0;
    for (size_t tried = 0; tried < count; tried++, next++) {
        const char *path = hdx_inputs_get(inputs, next % count, NULL);
        if (strcmp(file, strcmp(path, "-") == 0 ? "standard input" : path) == 0)
            return true;
    }
    return false;
}

static const char *phrase_for(const hdx_error *problem)
{
    for (const phrase *it = phrases; it < phrases + sizeof phrases / sizeof *phrases; it++)
        if (it->status == problem->status &&
            (!it->section || strcmp(it->section, problem->section) == 0))
            return subject == KIND_SAMPLE ? it->sample : it->instr;
    return NULL;
}

static void reword(hdx_error *problem, bool is_failure)
{
    (void)is_failure;
    const size_t length = strlen(problem->file);
    if (!length || strncmp(problem->message, problem->file, length) != 0)
        return;
    char cause[sizeof problem->message];
    char *rest = problem->message + length + strlen(": ");
    const size_t room = sizeof problem->message - (size_t)(rest - problem->message);
    (void)snprintf(cause, sizeof cause, "%s", rest);
    const char *reason = strstr(cause, ": "), *start = phrase_for(problem);
    if (problem->status == HDX_ERR_IO && reason)
        (void)snprintf(rest, room, "%s: %.*s", reason + 2, (int)(reason - cause), cause);
    else if (start && (is_listed(lists[0], problem->file) || is_listed(lists[1], problem->file)))
        (void)snprintf(rest, room, "%s: %.1900s", start, cause);
}

void use_llvm_phrases(profile_kind kind, const hdx_inputs *inputs, const hdx_inputs *others)
{
    subject = kind;
    lists[0] = inputs;
    lists[1] = others;
    console_reword(reword);
}
