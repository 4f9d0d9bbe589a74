/* Scripts search the messages of llvm-profdata for its phrases. Ours follow those. */
#include "commands.h"

#include <stdio.h>
#include <string.h>

/* The first row that fits a problem counts. */
typedef struct phrase {
    hdx_status status;
    const char *section, *cause; /* each NULL for any; of the cause, a part will do */
    const char *instr, *sample;  /* "" where the cause begins with LLVM's words */
    const char *note;            /* which LLVM adds to an error about counters */
} phrase;

#define MALFORMED "Malformed sample profile data"

static const phrase phrases[] = {
    {HDX_ERR_FORMAT, NULL, "the file is empty", "empty raw profile file", "", NULL},
    {HDX_ERR_FORMAT, NULL, NULL, "unrecognized instrumentation profile encoding format",
     "Unrecognized sample profile encoding format",
     "Perhaps you forgot to use the --sample or --memory option?"},
    {HDX_ERR_CORRUPT, NULL, "excessively large counter", "", "", NULL},
    {HDX_ERR_CORRUPT, NULL, "truncated profile data", "", "", NULL},
    {HDX_ERR_CORRUPT, "header", NULL,
     "invalid instrumentation profile data (file header is corrupt)", MALFORMED, NULL},
    {HDX_ERR_CORRUPT, NULL, NULL, "malformed instrumentation profile data", MALFORMED, NULL},
    {HDX_ERR_VERSION, NULL, "raw profile version mismatch", "", "",
     "PLEASE update this tool to version in the raw profile, or regenerate raw profile with "
     "expected version."},
    {HDX_ERR_VERSION, NULL, NULL, "unsupported instrumentation profile format version",
     "Unsupported sample profile format version", NULL},
    {HDX_ERR_LIMIT, NULL, NULL, "too much profile data", "Too much profile data", NULL},
    {HDX_ERR_INCOMPATIBLE, NULL, "front-end counters",
     "Merge IR generated profile with Clang generated profile.", "", NULL},
};

static hdx_kind subject;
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

bool is_profile(const char *file)
{
    return is_listed(lists[0], file) || is_listed(lists[1], file);
}

static const phrase *phrase_for(const hdx_error *problem, const char *cause)
{
    for (const phrase *it = phrases; it < phrases + sizeof phrases / sizeof *phrases; it++)
        if (it->status == problem->status &&
            (!it->section || strcmp(it->section, problem->section) == 0) &&
            (!it->cause || strstr(cause, it->cause)))
            return it;
    return NULL;
}

/* LLVM names the input at which two records met. A sum has no such place, so this names all. */
static void name_inputs(hdx_error *problem, const hdx_error *old)
{
    const size_t count = hdx_inputs_count(lists[0]);
    if (!strstr(old->message, " mismatch)") && !strstr(old->message, ": counter overflow"))
        return;
    char others[sizeof old->file] = "";
    if (count == 2)
        (void)snprintf(others, sizeof others, " and %s", hdx_inputs_get(lists[0], 1, NULL));
    else if (count > 2)
        (void)snprintf(others, sizeof others, " and %zu more inputs", count - 1);
    (void)snprintf(problem->message, sizeof problem->message, "%.500s%.500s: %.1000s",
                   hdx_inputs_get(lists[0], 0, NULL), others, old->message);
}

static void put_phrase(hdx_error *problem, const hdx_error *old, const char *cause, bool is_failure)
{
    static const char damage[] = "truncated or damaged: "; /* which the phrase says */
    const phrase *it = phrase_for(old, cause);
    if (!it || !is_profile(old->file))
        return;
    const char *words = subject == HDX_KIND_SAMPLES ? it->sample : it->instr;
    if (!it->section && strncmp(cause, damage, strlen(damage)) == 0)
        cause += strlen(damage);
    if (words[0])
        (void)snprintf(problem->message, sizeof problem->message, "%s: %.100s%s %.900s", old->file,
                       words, words[strlen(words) - 1] == '.' ? " It" : ":", cause);
    if (it->note && is_failure && subject == HDX_KIND_COUNTERS)
        (void)snprintf(problem->hint, sizeof problem->hint, "%.200s%s%.800s", it->note,
                       old->hint[0] ? " Else: " : "", old->hint);
}

static void reword(hdx_error *problem, bool is_failure)
{
    const hdx_error old = *problem;
    const size_t length = strlen(old.file);
    if (length == 0 || strncmp(old.message, old.file, length) != 0) {
        name_inputs(problem, &old);
        return;
    }
    const char *cause = old.message + length + strlen(": "), *reason = strstr(cause, ": ");
    if (old.status == HDX_ERR_IO && reason) /* from "cannot ACTION: REASON" */
        (void)snprintf(problem->message, sizeof problem->message, "%s: %.500s: %.*s", old.file,
                       reason + strlen(": "), (int)(reason - cause), cause);
    else
        put_phrase(problem, &old, cause, is_failure);
}

void use_llvm_phrases(hdx_kind kind, const hdx_inputs *inputs, const hdx_inputs *others)
{
    subject = kind;
    lists[0] = inputs;
    lists[1] = others;
    console_reword(reword);
}
