#include "report/heap/blame.h"

#include "base/pattern.h"

#include <stdlib.h>

enum {
    FOCUS,
    IGNORE,
    WRAPPERS,
    PATTERN_KINDS
};

static const char *pattern_of(const hdx_report_options *options, unsigned kind)
{
    const char *const patterns[PATTERN_KINDS] = {options->focus, options->ignore,
                                                 options->wrappers};
    return patterns[kind];
}

static bool matches(const hdx_pattern *regex, const char *text)
{
    return text[0] && hdx_pattern_matches(regex, text);
}

/* Sets `mark` for each function that matches. */
static void mark_functions(const hdx_names *names, const hdx_pattern *regex, uint32_t mark,
                           uint32_t *marks)
{
    for (size_t i = 0; i < names->list.count; i++) {
        const hdx_name *name = &names->list.items[i];
        if (matches(regex, hdx_names_text(names, name->label)) ||
            matches(regex, hdx_names_text(names, name->file)))
            marks[i] |= mark;
    }
}

/* The ":LINE" with which a pattern ends, or NULL. */
static const char *line_in(const char *pattern)
{
    const char *colon = strrchr(pattern, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")] ? colon : NULL;
}

/* Sets `mark` for each frame on that line of a file that matches. */
static hdx_status mark_frames(const hdx_names *names, const hdx_pattern *regex, const char *line,
                              uint32_t mark, uint32_t *marks, hdx_error *err)
{
    const unsigned long wanted = strtoul(line + 1, NULL, 10);
    hdx_buffer text = {.env = names->catalog->env};
    for (uint32_t frame = 0; frame < names->of_frame.count; frame++) {
        const hdx_place place = hdx_place_of_frame(names, frame);
        if (place.line != wanted)
            continue;
        text.size = 0;
        hdx_put_format(&text, "%s%s", place.file, line);
        marks[frame] |= matches(regex, hdx_buffer_text(&text)) ? mark : 0;
    }
    const hdx_status status = hdx_buffer_check(&text, err);
    hdx_buffer_free(&text);
    return status;
}

/* `marks` has those of the functions, and then those of the frames. */
static hdx_status mark_matches(const hdx_names *names, const char *pattern, uint32_t mark,
                               uint32_t *marks, hdx_error *err)
{
    hdx_pattern regex;
    HDX_TRY(hdx_pattern_compile(&regex, pattern, err));
    mark_functions(names, &regex, mark, marks);
    const char *line = line_in(pattern);
    const hdx_status status =
        line ? mark_frames(names, &regex, line, mark, marks + names->list.count, err) : HDX_OK;
    hdx_pattern_free(&regex);
    return status;
}

static hdx_chain_verdict judge_chain(const hdx_names *names, const uint32_t *marks, hdx_chain chain,
                                     bool innermost)
{
    hdx_chain_verdict verdict = {.culprit = HDX_NO_ID};
    for (size_t i = chain.length; i-- > 0;) {
        const uint32_t frame = chain.frames[i];
        verdict.marks |= marks[names->of_frame.items[frame]] | marks[names->list.count + frame];
        if (innermost || !hdx_name_of_frame(names, frame)->is_library)
            verdict.culprit = frame;
    }
    return verdict;
}

static hdx_status judge_chains(hdx_blame *blame, hdx_names *names,
                               const hdx_report_options *options, uint32_t *marks, hdx_error *err)
{
    for (unsigned kind = 0; kind < PATTERN_KINDS; kind++) {
        if (!pattern_of(options, kind))
            continue;
        blame->patterns |= 1U << kind;
        HDX_TRY(mark_matches(names, pattern_of(options, kind), 1U << kind, marks, err));
    }
    for (size_t i = 0; i < names->list.count; i++)
        names->list.items[i].is_library |= (marks[i] & 1 << WRAPPERS) != 0;
    const hdx_catalog *catalog = blame->catalog;
    for (uint32_t id = 0; id < hdx_set_count(&catalog->chains); id++) {
        const hdx_chain_verdict verdict =
            judge_chain(names, marks, hdx_catalog_chain(catalog, id), options->innermost);
        HDX_TRY(hdx_vec_push(catalog->env, &blame->chains, verdict, err));
    }
    return HDX_OK;
}

hdx_status hdx_blame_init(hdx_blame *blame, hdx_names *names, const hdx_report_options *options,
                          hdx_error *err)
{
    *blame = (hdx_blame){.catalog = names->catalog};
    uint32_t *marks =
        hdx_new_array(names->catalog->env, uint32_t, names->list.count + names->of_frame.count);
    if (!marks)
        return hdx_fail_memory(err);
    const hdx_status status = judge_chains(blame, names, options, marks, err);
    hdx_free(names->catalog->env, marks);
    return status;
}

void hdx_blame_free(hdx_blame *blame)
{
    if (blame->catalog)
        hdx_vec_free(blame->catalog->env, &blame->chains);
}

bool hdx_blame_admits(const hdx_blame *blame, const hdx_stack *stack)
{
    const uint32_t filters = 1 << FOCUS | 1 << IGNORE;
    if (!(blame->patterns & filters))
        return true;
    uint32_t marks = 0;
    for (uint32_t depth = 0; depth <= stack->caller_count; depth++)
        marks |= blame->chains.items[hdx_stack_chain(stack, depth)].marks;
    return (marks & filters) == (blame->patterns & 1 << FOCUS);
}

uint32_t hdx_blame_frame(const hdx_blame *blame, const hdx_stack *stack)
{
    for (uint32_t depth = 0; depth <= stack->caller_count; depth++) {
        const uint32_t culprit = blame->chains.items[hdx_stack_chain(stack, depth)].culprit;
        if (culprit != HDX_NO_ID)
            return culprit;
    }
    const hdx_chain site = hdx_catalog_chain(blame->catalog, stack->site);
    return site.length ? site.frames[0] : HDX_NO_ID;
}
