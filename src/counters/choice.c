#include "counters/choice.h"

#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>

#define BLANKS " \t"

enum {
    DEFAULT_RESERVOIR_SIZE = 100,
    DEFAULT_TRACE_LENGTH = 10000,
    WINDOW_SIZE = 64 * HDX_KIB,
    MAX_LINE_SIZE = 2 * HDX_MAX_NAME_LENGTH
};

static hdx_status compile(const char *pattern, regex_t *regex, bool *is_compiled, hdx_error *err)
{
    if (!pattern || !pattern[0])
        return HDX_OK;
    const int code = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
    *is_compiled = code == 0;
    if (code == 0)
        return HDX_OK;
    char cause[128];
    (void)regerror(code, regex, cause, sizeof cause);
    return hdx_fail(err, code == REG_ESPACE ? HDX_ERR_MEMORY : HDX_ERR_USAGE, NULL,
                    "\"%.200s\" is no regular expression: %s", pattern, cause);
}

static hdx_status add_renaming(const hdx_env *env, hdx_pgo_choice *self, const hdx_lines *lines,
                               char *old, hdx_error *err)
{
    char *gap = old + strcspn(old, BLANKS), *new = gap + strspn(gap, BLANKS);
    if (lines->was_cut || lines->has_nul || !*new || new[strcspn(new, BLANKS)])
        return hdx_fail(err, HDX_ERR_CORRUPT, lines->in.name,
                        "line %" PRIu64 ": expected an old name, a space and a new name",
                        lines->number);
    *gap = '\0';
    uint32_t from, to;
    HDX_TRY(hdx_set_add(env, &self->new_names, new, strlen(new) + 1, &to, err));
    HDX_TRY(hdx_set_add(env, &self->old_names, old, strlen(old) + 1, &from, err));
    if (from == self->renamed.count)
        return hdx_vec_push(env, &self->renamed, to, err);
    if (self->renamed.items[from] == to)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_CORRUPT, lines->in.name,
                    "line %" PRIu64 ": %.200s already has another new name", lines->number, old);
}

static hdx_status read_renamings(const hdx_env *env, hdx_pgo_choice *self, const hdx_file *file,
                                 hdx_error *err)
{
    char *room = hdx_alloc(env, MAX_LINE_SIZE);
    if (!room)
        return hdx_fail_memory(err);
    hdx_lines lines = hdx_lines_of(hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE));
    hdx_status status = HDX_OK;
    for (char *line; status == HDX_OK && (line = hdx_next_line(&lines, room, MAX_LINE_SIZE));)
        if (line[0] && line[0] != '#')
            status = add_renaming(env, self, &lines, line, err);
    hdx_scan_close(&lines.in);
    hdx_free(env, room);
    return status == HDX_OK ? hdx_scan_check(&lines.in, NULL, err) : status;
}

hdx_status hdx_pgo_choice_open(const hdx_env *env, const hdx_pgo_options *options,
                               hdx_pgo_choice *choice, hdx_error *err)
{
    *choice = (hdx_pgo_choice){0};
    hdx_pgo_options *ours = &choice->options;
    HDX_TRY(hdx_options_copy(ours, sizeof *ours, options, err));
    if (ours->trace_reservoir_size == 0)
        ours->trace_reservoir_size = DEFAULT_RESERVOIR_SIZE;
    if (ours->max_trace_length == 0)
        ours->max_trace_length = DEFAULT_TRACE_LENGTH;
    HDX_TRY(compile(ours->function, &choice->wanted, &choice->has_wanted, err));
    HDX_TRY(compile(ours->no_function, &choice->unwanted, &choice->has_unwanted, err));
    if (!ours->remapping_file || !ours->remapping_file[0])
        return HDX_OK;
    hdx_file file;
    HDX_TRY(hdx_file_open(env, ours->remapping_file, &file, err));
    const hdx_status status = read_renamings(env, choice, &file, err);
    hdx_file_close(env, &file);
    return status;
}

void hdx_pgo_choice_close(const hdx_env *env, hdx_pgo_choice *choice)
{
    if (choice->has_wanted)
        regfree(&choice->wanted);
    if (choice->has_unwanted)
        regfree(&choice->unwanted);
    hdx_set_free(env, &choice->old_names);
    hdx_set_free(env, &choice->new_names);
    hdx_vec_free(env, &choice->renamed);
    *choice = (hdx_pgo_choice){0};
}

bool hdx_pgo_is_chosen(const hdx_pgo_choice *choice, const char *name)
{
    return (!choice->has_wanted || regexec(&choice->wanted, name, 0, NULL, 0) == 0) &&
           (!choice->has_unwanted || regexec(&choice->unwanted, name, 0, NULL, 0) != 0);
}

const char *hdx_pgo_rename(const void *choice, const char *name)
{
    const hdx_pgo_choice *self = choice;
    const uint32_t old = hdx_set_find(&self->old_names, name, strlen(name) + 1);
    if (old == HDX_NO_ID)
        return name;
    return (const char *)hdx_set_member(&self->new_names, self->renamed.items[old]).data;
}
