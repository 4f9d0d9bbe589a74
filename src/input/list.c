/* Weighted paths, alone and as the lines of a list file. */
#include "input/inputs.h"

#include "base/text.h"
#include "input/formats.h"
#include "input/plain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_LIST_LINE = 8192
};

/* The weight that the text before `comma` spells, or 0. */
static uint64_t read_weight(const char *text, const char *comma)
{
    if (text[0] < '0' || text[0] > '9')
        return 0;
    char *end;
    errno = 0;
    const uint64_t weight = strtoull(text, &end, 10);
    return errno == 0 && end + strspn(end, " \t") == comma ? weight : 0;
}

hdx_status hdx_inputs_add_weighted(hdx_inputs *inputs, const char *text, hdx_error *err)
{
    const char *comma = text ? strchr(text, ',') : NULL;
    const uint64_t weight = comma ? read_weight(text, comma) : 0;
    if (weight == 0 || !comma[1])
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "expected WEIGHT,FILE with a whole weight of at least 1");
    return hdx_inputs_add_path(inputs, comma + 1, weight, err);
}

/* File managers and CSV writers put quotes around a path. */
static char *unquote(char *path)
{
    const size_t length = strlen(path);
    if (length < 2 || !strchr("\"'", path[0]) || path[length - 1] != path[0] || hdx_exists(path))
        return path;
    path[length - 1] = '\0';
    return path + 1;
}

/* Whether a line that names no file was meant to have a weight. */
static bool has_bad_weight(const char *line)
{
    const char *separator = strpbrk(line, ",;\t");
    return separator && !hdx_exists(line) &&
           (line[strspn(line, "0123456789+-. \t")] == ',' || hdx_exists(separator + 1));
}

static hdx_status add_line(hdx_inputs *inputs, char *line, hdx_error *err)
{
    char *comma = strchr(line, ',');
    const bool is_quoted = comma && line[0] == '"' && comma[-1] == '"';
    const uint64_t weight = comma ? read_weight(line + is_quoted, comma - is_quoted) : 0;

    /* What looks like a weight may be the start of a name, as in "2024,spring.hdx". */
    if (weight && (!hdx_exists(line) || hdx_exists(comma + 1)))
        return hdx_inputs_add_path(inputs, unquote(hdx_trim(comma + 1)), weight, err);
    if (has_bad_weight(line))
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "\"%.200s\" does not begin with a whole weight of at least 1 and a comma",
                        line);
    return hdx_inputs_add_path(inputs, unquote(line), 1, err);
}

static hdx_status take_line(hdx_inputs *inputs, const hdx_lines *lines, char *line, hdx_error *err)
{
    if (lines->has_nul)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a NUL byte shows that this is no list of files");
    if (!line[0] || line[0] == '#')
        return HDX_OK;
    if (lines->was_cut)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "the line passes the limit of %d bytes",
                        MAX_LIST_LINE);
    return add_line(inputs, line, err);
}

/* A mistake in a line is one of the file, not of the caller. */
static hdx_status place_mistake(const hdx_lines *lines, hdx_status status, hdx_error *err)
{
    if (status != HDX_ERR_USAGE && status != HDX_ERR_LIMIT)
        return status;
    status = status == HDX_ERR_USAGE ? HDX_ERR_FORMAT : status;
    hdx_error_set(err, status, lines->in.name, NULL, HDX_NO_OFFSET, "line %" PRIu64 ": %s",
                  lines->number, err ? err->message : "");
    hdx_error_hint(err, "a list file has one FILE or WEIGHT,FILE a line");
    return status;
}

static hdx_status read_list(hdx_inputs *inputs, const hdx_file *file, hdx_error *err)
{
    const size_t count = inputs->list.count;
    hdx_lines lines = hdx_lines_of(hdx_scan_file(&inputs->env, file, 0, file->size, HDX_HEAD_SIZE));
    hdx_status status = HDX_OK;
    char room[MAX_LIST_LINE + HDX_MAX_UTF8_SIZE];
    for (char *line; status == HDX_OK && (line = hdx_next_line(&lines, room, sizeof room));)
        status = place_mistake(&lines, take_line(inputs, &lines, line, err), err);
    if (status == HDX_OK)
        status = hdx_scan_check(&lines.in, "list file", err);
    hdx_scan_close(&lines.in);
    return hdx_inputs_roll_back(inputs, count, status);
}

static hdx_status check_list(const char *name, hdx_bytes head, hdx_error *err)
{
    hdx_lines lines = hdx_lines_of(hdx_scan_bytes(head, name, 0));
    char room[64];
    const char *line = hdx_next_line(&lines, room, sizeof room);
    /* A list may begin with so many comments that it passes for YAML. */
    const bool is_comment = line && line[0] == '#' && head.size == HDX_HEAD_SIZE;
    if (!lines.has_nul && (is_comment || hdx_format_of(head) == HDX_FORMAT_AUTO))
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_FORMAT, name, NULL, HDX_NO_OFFSET, "this is no list of files");
    hdx_error_hint(err, "if it is a profile, name it without hdx_inputs_add_list(); if it is "
                        "UTF-16 without a byte-order mark, save it as UTF-8");
    return HDX_ERR_FORMAT;
}

hdx_status hdx_inputs_add_list(hdx_inputs *inputs, const char *path, hdx_error *err)
{
    if (!path || !path[0])
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a list file's path is empty");
    HDX_TRY(hdx_inputs_claim(inputs, path, err));
    HDX_TRY(hdx_inputs_protect(inputs, path, "the list of its inputs", err));
    hdx_file file;
    HDX_TRY(hdx_plain_open(&inputs->env, path, check_list, &file, err));
    hdx_scanner in = hdx_scan_file(&inputs->env, &file, 0, file.size, HDX_HEAD_SIZE);
    const hdx_bytes head = hdx_scan_head(&in);
    hdx_status status = hdx_scan_check(&in, NULL, err);
    if (status == HDX_OK)
        status = check_list(file.name, head, err);
    hdx_scan_close(&in);
    if (status == HDX_OK)
        status = read_list(inputs, &file, err);
    hdx_file_close(&inputs->env, &file);
    return status;
}
