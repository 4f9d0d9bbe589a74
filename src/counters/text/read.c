#include "counters/text/text.h"

#include "base/digits.h"
#include "base/guid.h"
#include "base/text.h"
#include "container/container.h"
#include "counters/model/draft.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define MAX_LINE_LENGTH (64 * HDX_MIB)
#define WINDOW_SIZE (64 * HDX_KIB)

typedef struct parser {
    const hdx_env *env;
    uint64_t weight;
    hdx_pgo_sink *sink;
    hdx_pgo_metadata *metadata;
    hdx_lines lines;
    char *room;
    size_t room_size;
    char *line; /* the next that says something; NULL at the end */
    hdx_buffer name;
    hdx_pgo_draft draft;
    size_t unknown_targets; /* at the current site */
    hdx_u64_vec trace;
} parser;

static char *next_meaningful(hdx_lines *lines, char *room, size_t room_size)
{
    char *line;
    do {
        hdx_skip_comments(lines, '#');
        line = hdx_next_line(lines, room, room_size);
    } while (line && !lines->has_nul && (!line[0] || line[0] == '#'));
    return line;
}

/* With a `radix` of 0, a prefix decides as in C. */
static bool parse_number(const char *text, int radix, uint64_t *number)
{
    if (!text || text[0] < '0' || text[0] > '9')
        return false;
    if (radix == 10 || text[0] != '0') {
        const char *rest = hdx_parse_decimal(text, number);
        return rest && !*rest;
    }
    char *end;
    errno = 0;
    *number = strtoull(text, &end, radix);
    return errno == 0 && !*end;
}

/* A heading, or a name with a hash, a number of counters and a counter, of which one may be wrong.
 */
bool hdx_pgo_sniff_text(hdx_bytes head)
{
    static const char mark[] = "# Func Hash:";
    hdx_lines lines = hdx_lines_of(hdx_scan_bytes(head, NULL, 0));
    char room[64];
    uint64_t number;
    const char *first = next_meaningful(&lines, room, sizeof room);
    if (!first || lines.has_nul)
        return false;
    if (first[0] == ':' || hdx_find_bytes(head.data, head.size, mark, sizeof mark - 1))
        return true;
    if (parse_number(first, 0, &number))
        return false;
    int numbers = 0;
    for (int line = 0; line < 3; line++)
        numbers += parse_number(next_meaningful(&lines, room, sizeof room), 0, &number);
    return numbers >= 2;
}

static hdx_status fail_expecting(const parser *self, const char *what, hdx_error *err)
{
    const char *name = self->lines.in.name;
    if (!self->line)
        return hdx_fail(
            err, HDX_ERR_CORRUPT, name,
            "truncated profile data: expected %s, but the file ends after line %" PRIu64, what,
            self->lines.number);
    return hdx_fail(err, HDX_ERR_CORRUPT, name,
                    "line %" PRIu64 ": expected %s, but found \"%.80s\"", self->lines.number, what,
                    self->line);
}

static hdx_status make_room(parser *self, size_t length, hdx_error *err)
{
    hdx_free(self->env, self->room);
    self->room_size = length + HDX_MAX_UTF8_SIZE;
    self->room = hdx_alloc(self->env, self->room_size);
    return self->room ? HDX_OK : hdx_fail_memory(err);
}

static hdx_status advance(parser *self, hdx_error *err)
{
    hdx_lines *lines = &self->lines;
    const uint64_t offset = hdx_scan_offset(&lines->in), number = lines->number;
    while ((self->line = next_meaningful(lines, self->room, self->room_size)) && lines->was_cut &&
           self->room_size < MAX_LINE_LENGTH) {
        HDX_TRY(make_room(self, 4 * (self->room_size - HDX_MAX_UTF8_SIZE), err));
        hdx_scan_seek(&lines->in, offset);
        lines->number = number;
    }
    HDX_TRY(hdx_scan_check(&lines->in, NULL, err));
    if (self->line && lines->was_cut)
        return hdx_fail(err, HDX_ERR_LIMIT, lines->in.name,
                        "line %" PRIu64 " passes the limit of %zu bytes", lines->number,
                        MAX_LINE_LENGTH);
    if (self->line && lines->has_nul)
        return hdx_fail(err, HDX_ERR_CORRUPT, lines->in.name, "line %" PRIu64 " holds a zero byte",
                        lines->number);
    return HDX_OK;
}

static hdx_status read_number(parser *self, int radix, uint64_t most, const char *what,
                              uint64_t *number, hdx_error *err)
{
    if (!parse_number(self->line, radix, number) || *number > most)
        return fail_expecting(self, what, err);
    return advance(self, err);
}

static hdx_status read_trace(parser *self, hdx_error *err)
{
    const hdx_env *env = self->env;
    uint64_t weight;
    HDX_TRY(read_number(self, 0, UINT64_MAX, "the weight of a trace", &weight, err));
    if (!self->line)
        return fail_expecting(self, "the functions of a trace", err);
    self->trace.count = 0;
    for (char *name = self->line, *comma; name; name = comma ? comma + 1 : NULL) {
        if ((comma = strchr(name, ',')))
            *comma = '\0';
        if (*(name = hdx_trim(name)))
            HDX_TRY(hdx_vec_push(env, &self->trace, hdx_hash_text(name), err));
    }
    const hdx_pgo_trace trace = {weight, self->trace.items, self->trace.count};
    HDX_TRY(hdx_pgo_traces_append(env, &self->metadata->traces, trace, err));
    return advance(self, err);
}

static hdx_status read_traces(parser *self, hdx_error *err)
{
    uint64_t left;
    HDX_TRY(read_number(self, 0, UINT32_MAX, "the number of traces", &left, err));
    HDX_TRY(read_number(self, 0, UINT64_MAX, "the size of the stream of traces",
                        &self->metadata->traces.stream_size, err));
    for (; left; left--)
        HDX_TRY(read_trace(self, err));
    return HDX_OK;
}

static hdx_status read_heading(parser *self, hdx_error *err)
{
    static const struct {
        const char *text;
        uint64_t set, cleared;
    } headings[] = {{":fe", 0, 0},
                    {":ir", HDX_PGO_IR, 0},
                    {":csir", HDX_PGO_IR | HDX_PGO_CONTEXT_SENSITIVE, 0},
                    {":entry_first", HDX_PGO_ENTRY_FIRST, 0},
                    {":not_entry_first", 0, HDX_PGO_ENTRY_FIRST},
                    {":instrument_loop_entries", HDX_PGO_LOOP_ENTRIES, 0},
                    {":single_byte_coverage", HDX_PGO_SINGLE_BYTE, 0},
                    {":temporal_prof_traces", HDX_PGO_TEMPORAL, 0}};
    for (size_t i = 0; i < HDX_COUNT_OF(headings); i++) {
        if (strcasecmp(self->line, headings[i].text) != 0)
            continue;
        self->metadata->kind = (self->metadata->kind | headings[i].set) & ~headings[i].cleared;
        HDX_TRY(advance(self, err));
        return headings[i].set == HDX_PGO_TEMPORAL ? read_traces(self, err) : HDX_OK;
    }
    return fail_expecting(self, "a heading such as :ir or :fe", err);
}

static hdx_status read_counters(parser *self, hdx_error *err)
{
    static const char what[] = "the number of counters, at least 1";
    uint64_t left, count;
    if (parse_number(self->line, 10, &left) && left == 0)
        return fail_expecting(self, what, err);
    HDX_TRY(read_number(self, 10, UINT32_MAX, what, &left, err));
    for (; left; left--) {
        if (!parse_number(self->line, 10, &count))
            return fail_expecting(self, "a counter", err);
        HDX_TRY(hdx_vec_push(self->env, &self->draft.counters, count, err));
        for (; left > 1 && hdx_take_number_line(&self->lines, &count); left--)
            HDX_TRY(hdx_vec_push(self->env, &self->draft.counters, count, err));
        HDX_TRY(advance(self, err));
    }
    return HDX_OK;
}

static hdx_status refuse_number(const parser *self, const char *what, hdx_error *err)
{
    return hdx_fail(err, HDX_ERR_CORRUPT, self->lines.in.name,
                    "%s is not a valid integer: line %" PRIu64 " has \"%.80s\"", what,
                    self->lines.number, self->line);
}

static hdx_status read_bitmap(parser *self, hdx_error *err)
{
    uint64_t left, byte;
    if (!self->line || self->line[0] != '$')
        return HDX_OK;
    const char *size = hdx_trim(self->line + 1);
    if (!parse_number(size, 0, &left)) /* a name may begin with a $ too */
        return size[0] && !size[strspn(size, "0123456789.-")]
                   ? refuse_number(self, "number of bitmap bytes", err)
                   : HDX_OK;
    HDX_TRY(advance(self, err));
    if (left)
        self->metadata->container = HDX_SINCE_TEST_VECTORS;
    for (; left; left--) {
        if (self->line && !parse_number(self->line, 0, &byte))
            return refuse_number(self, "bitmap byte", err);
        HDX_TRY(read_number(self, 0, UINT8_MAX, "a byte of a bitmap", &byte, err));
        HDX_TRY(hdx_vec_push(self->env, &self->draft.bitmap, (uint8_t)byte, err));
    }
    return HDX_OK;
}

static hdx_status read_value(parser *self, uint64_t kind, hdx_error *err)
{
    static const char what[] = "a value and its count, as in f:10";
    const hdx_env *env = self->env;
    hdx_pgo_value it = {0};
    char *colon = self->line ? strrchr(self->line, ':') : NULL;
    if (!colon || colon == self->line || !parse_number(hdx_trim(colon + 1), 10, &it.count))
        return fail_expecting(self, what, err);
    *colon = '\0';
    const char *text = hdx_trim(self->line);
    if (kind == HDX_PGO_MEMORY_SIZES) {
        if (!parse_number(text, 10, &it.value))
            return fail_expecting(self, "a size", err);
    } else if (strcmp(text, HDX_PGO_UNKNOWN_TARGET) != 0) {
        it.value = hdx_hash_text(text);
        if (self->sink->add_target)
            HDX_TRY(self->sink->add_target(self->sink, it.value, text, err));
        if (kind == HDX_PGO_VTABLES)
            HDX_TRY(
                hdx_set_add(env, &self->metadata->vtable_names, text, strlen(text) + 1, NULL, err));
    } else if (self->unknown_targets++ == HDX_PGO_MAX_SITE_VALUES) {
        return hdx_fail(err, HDX_ERR_LIMIT, self->lines.in.name,
                        "line %" PRIu64 ": a site passes the limit of %d unknown targets",
                        self->lines.number, HDX_PGO_MAX_SITE_VALUES);
    }
    HDX_TRY(hdx_vec_push(env, &self->draft.sites.values, it, err));
    return advance(self, err);
}

static hdx_status read_sites(parser *self, uint64_t kind, hdx_error *err)
{
    uint64_t sites, left;
    HDX_TRY(read_number(self, 10, UINT32_MAX, "the number of value sites", &sites, err));
    self->draft.site_counts[kind] = (uint32_t)sites;
    for (; sites; sites--) {
        HDX_TRY(read_number(self, 10, UINT32_MAX, "the number of a site's values", &left, err));
        HDX_TRY(hdx_vec_push(self->env, &self->draft.sites.sizes, (uint32_t)left, err));
        for (self->unknown_targets = 0; left; left--)
            HDX_TRY(read_value(self, kind, err));
    }
    return HDX_OK;
}

static hdx_status read_value_profile(parser *self, hdx_error *err)
{
    uint64_t kinds, kind;
    if (!parse_number(self->line, 10, &kinds))
        return HDX_OK;
    if (kinds == 0 || kinds > HDX_PGO_VALUE_KINDS)
        return fail_expecting(self, "a function's name, or 1 to 3 kinds of values", err);
    HDX_TRY(advance(self, err));
    for (uint64_t least = 0; kinds; kinds--, least = kind + 1) {
        if (!parse_number(self->line, 10, &kind) || kind < least || kind >= HDX_PGO_VALUE_KINDS)
            return fail_expecting(self, "a kind of value, from 0 to 2 and in that order", err);
        HDX_TRY(advance(self, err));
        HDX_TRY(read_sites(self, kind, err));
    }
    return HDX_OK;
}

static hdx_status read_record(parser *self, hdx_error *err)
{
    hdx_pgo_draft *draft = &self->draft;
    hdx_pgo_draft_begin(draft);
    self->name.size = 0;
    hdx_put_text(&self->name, self->line);
    draft->record.name = hdx_buffer_text(&self->name);
    HDX_TRY(hdx_buffer_check(&self->name, err));
    if (!self->sink->hashes_names)
        draft->record.guid = hdx_hash_name(hdx_buffer_bytes(&self->name));
    self->metadata->has_functions = true;
    HDX_TRY(advance(self, err));
    HDX_TRY(read_number(self, 0, UINT64_MAX, "a function's hash", &draft->record.hash, err));
    HDX_TRY(read_counters(self, err));
    HDX_TRY(read_bitmap(self, err));
    HDX_TRY(read_value_profile(self, err));
    HDX_TRY(hdx_pgo_draft_finish(self->env, draft, err));
    HDX_TRY(self->sink->add_record(self->sink, &draft->record,
                                   HDX_PGO_MAY_BE_CUT | HDX_PGO_MAY_BE_OLD, self->weight, err));
    return hdx_check_cancelled(self->env, err);
}

static hdx_status read_file(parser *self, hdx_error *err)
{
    HDX_TRY(make_room(self, WINDOW_SIZE, err));
    HDX_TRY(advance(self, err));
    while (self->line && self->line[0] == ':')
        HDX_TRY(read_heading(self, err));
    while (self->line)
        HDX_TRY(read_record(self, err));
    return HDX_OK;
}

hdx_status hdx_pgo_read_text(const hdx_env *env, const hdx_file *file, uint64_t weight,
                             hdx_pgo_sink *sink, hdx_pgo_metadata *metadata, hdx_error *err)
{
    metadata->container = HDX_SINCE_BINARY_IDS; /* every clang from 16 on reads it */
    metadata->is_converted = true;
    parser self = {.env = env,
                   .weight = weight,
                   .sink = sink,
                   .metadata = metadata,
                   .lines = hdx_lines_of(hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE)),
                   .name.env = env};
    const hdx_status status = read_file(&self, err);
    hdx_free(env, self.room);
    hdx_scan_close(&self.lines.in);
    hdx_buffer_free(&self.name);
    hdx_pgo_draft_free(env, &self.draft);
    hdx_vec_free(env, &self.trace);
    return status;
}
