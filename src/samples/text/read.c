/* Names need not be mangled, so they may hold blanks and colons: a name ends at the colon that a
   number follows. While a function is read, its nodes have the index of their names in `texts`,
   which are then numbered all at once. */
#include "samples/text/read.h"

#include "base/digits.h"
#include "base/text.h"
#include "samples/model/order.h"

#include <inttypes.h>

#define WINDOW_SIZE (64 * HDX_KIB)
#define HEADING "expected NAME:TOTAL:HEAD"
#define ENTRY "expected LINE[.DISCRIMINATOR]: and then COUNT [NAME:COUNT]..., or NAME:TOTAL"

typedef struct text_input {
    hdx_samples_input input;
    const hdx_env *env;
    hdx_samples_names *names;
    hdx_lines lines;
    char *room;
    size_t room_size;
    char *line; /* the one that is next, or NULL */
    bool has_begun;

    hdx_samples_function *function;
    hdx_u32_vec bodies; /* the indexes of those that are open, the root first */
    hdx_buffer texts;
    uint32_t text_count;
    hdx_u32_vec numbers;
} text_input;

/* Gives the next line that is no comment and not empty, with its indentation. */
static char *next_line(hdx_lines *lines, char *room, size_t room_size)
{
    static const char mark[] = "\xef\xbb\xbf";
    for (char *line; (line = hdx_next_line(lines, room, room_size));) {
        line += hdx_begins_with(line, mark) ? strlen(mark) : 0;
        const char *content = hdx_trim(line);
        if ((*content && *content != '#') || lines->has_nul)
            return line;
    }
    return NULL;
}

static hdx_lines lines_of(hdx_scanner in)
{
    hdx_lines lines = hdx_lines_of(in);
    lines.keeps_blanks = true;
    return lines;
}

/* If the text up to `*end` ends with a colon and a number, moves `*end` back to that colon. */
static bool take_last_number(const char *text, const char **end, uint64_t *number)
{
    const char *digits = *end;
    while (digits > text && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    if (digits == text || digits[-1] != ':' || !hdx_parse_decimal(digits, number))
        return false;
    *end = digits - 1;
    return true;
}

/* Gives the end of the name, or NULL. */
static const char *parse_heading(const char *line, uint64_t *total, uint64_t *head)
{
    const char *end = line + strlen(line);
    const bool is_heading = *line != ' ' && *line != '\t' && take_last_number(line, &end, head) &&
                            take_last_number(line, &end, total);
    return is_heading ? end : NULL;
}

bool hdx_samples_sniff_text(hdx_bytes head)
{
    hdx_lines lines = lines_of(hdx_scan_bytes(head, NULL, 0));
    char room[32 * HDX_KIB];
    const char *line = next_line(&lines, room, sizeof room);
    if (!line || lines.has_nul)
        return false;
    if (lines.was_cut) /* only a context can be that long */
        return line[0] == '[' && strstr(line, " @ ");
    return parse_heading(line, &(uint64_t){0}, &(uint64_t){0}) != NULL;
}

static hdx_status refuse(const text_input *self, hdx_status status, const char *problem,
                         hdx_error *err)
{
    hdx_error_set(err, status, self->lines.in.name, NULL, HDX_NO_OFFSET,
                  "line %" PRIu64 ": %s, but found \"%.80s\"", self->lines.number, problem,
                  self->line);
    hdx_error_hint(err, "correct that line, or write the profile again");
    return status;
}

static hdx_status advance(text_input *self, hdx_error *err)
{
    self->line = next_line(&self->lines, self->room, self->room_size);
    if (self->line && self->lines.was_cut)
        return refuse(self, HDX_ERR_LIMIT, "expected at most 4 MiB in a line", err);
    if (self->line && self->lines.has_nul)
        return refuse(self, HDX_ERR_CORRUPT, "expected text without NUL bytes", err);
    return hdx_scan_check(&self->lines.in, NULL, err);
}

static uint32_t add_name(text_input *self, const char *first, const char *end)
{
    hdx_put_bytes(&self->texts, first, (size_t)(end - first));
    hdx_put_u8(&self->texts, 0);
    return self->text_count++;
}

/* Gives the end, or NULL. */
static const char *parse_place(const char *text, uint64_t *place)
{
    uint64_t line, discriminator = 0;
    text = hdx_parse_decimal(text, &line);
    if (text && *text == '.')
        text = hdx_parse_decimal(text + 1, &discriminator);
    if (!text || line > HDX_SAMPLES_MAX_LINE || discriminator > UINT32_MAX)
        return NULL;
    *place = hdx_place(line, discriminator);
    return text;
}

/* A frame is NAME or NAME:PLACE. */
static hdx_samples_node parse_frame(text_input *self, const char *first, const char *end)
{
    const char *colon = hdx_find_last_byte(first, (size_t)(end - first), ':');
    uint64_t place = 0;
    const bool has_place = colon && parse_place(colon + 1, &place) == end;
    return hdx_node(HDX_NODE_BODY, 0, has_place ? place : 0,
                    add_name(self, first, has_place ? colon : end), 0);
}

static hdx_status read_context(text_input *self, const char *first, const char *end,
                               hdx_samples_node *root, hdx_error *err)
{
    static const char separator[] = " @ ";
    hdx_samples_nodes *callers = &self->function->callers;
    for (const char *next; (next = strstr(first, separator)); first = next + strlen(separator)) {
        if (callers->count == HDX_SAMPLES_MAX_DEPTH)
            return hdx_samples_refuse_depth(self->lines.in.name, err);
        const hdx_samples_node caller = parse_frame(self, first, next);
        HDX_TRY(hdx_vec_push(self->env, callers, caller, err));
    }
    *root = parse_frame(self, first, end);
    return HDX_OK;
}

static hdx_status read_heading(text_input *self, hdx_error *err)
{
    uint64_t total, head;
    const char *line = self->line, *end = parse_heading(line, &total, &head);
    const bool has_context = *line == '[';
    if (!end || (has_context && (end[-1] != ']' || end - line < 3)))
        return refuse(self, HDX_ERR_CORRUPT, HEADING ", or blanks before an entry", err);
    if (self->has_begun && has_context != (bool)(self->input.flags & HDX_SAMPLES_CONTEXTS))
        return refuse(self, HDX_ERR_CORRUPT, "expected [contexts] in all headings or in none", err);
    self->has_begun = true;
    hdx_samples_node root = {0};
    if (has_context) {
        self->input.flags |= HDX_SAMPLES_CONTEXTS;
        HDX_TRY(read_context(self, line + 1, end - 1, &root, err));
    } else {
        root.name = add_name(self, line, end);
    }
    root.count = total;
    self->bodies.count = 0;
    HDX_TRY(hdx_vec_push(self->env, &self->bodies, 0, err));
    return hdx_samples_push_root(self->function, root, head, err);
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t')
        text++;
    return text;
}

static bool ends_word(const char *at)
{
    return at && (*at == '\0' || *at == ' ' || *at == '\t');
}

static bool parse_labelled(const char *text, const char *label, uint64_t *value)
{
    const char *end = hdx_begins_with(text, label)
                          ? hdx_parse_decimal(skip_blanks(text + strlen(label)), value)
                          : NULL;
    return end && *end == '\0';
}

static hdx_status read_metadata(text_input *self, const char *text, hdx_error *err)
{
    hdx_samples_node *body =
        &self->function->nodes.items[self->bodies.items[self->bodies.count - 1]];
    uint64_t value;
    if (parse_labelled(text, "!CFGChecksum:", &value)) {
        body->checksum = value;
        self->input.flags |= value ? HDX_SAMPLES_PROBES : 0;
    } else if (parse_labelled(text, "!Attributes:", &value) &&
               value <= HDX_SAMPLES_MAX_ATTRIBUTES) {
        body->attributes = (uint8_t)value;
        self->input.flags |= value ? HDX_SAMPLES_ATTRIBUTES : 0;
        self->input.flags |= value & HDX_SHOULD_BE_INLINED ? HDX_SAMPLES_PREINLINED : 0;
    } else if (strcmp(text, "!Flat") != 0) {
        return refuse(self, HDX_ERR_CORRUPT, "expected !CFGChecksum: N, !Attributes: N or !Flat",
                      err);
    }
    return HDX_OK;
}

/* Adds a copy of `node` for each NAME:COUNT. */
static hdx_status read_counts(text_input *self, const char *text, hdx_samples_node node,
                              hdx_error *err)
{
    while (*(text = skip_blanks(text))) {
        const char *colon = strchr(text, ':'), *end = NULL;
        while (colon && !ends_word(end = hdx_parse_decimal(colon + 1, &node.count)))
            colon = strchr(colon + 1, ':');
        if (!colon)
            return refuse(self, HDX_ERR_CORRUPT, ENTRY, err);
        node.name = add_name(self, text, colon);
        HDX_TRY(hdx_samples_push(self->function, node, err));
        text = end;
    }
    return HDX_OK;
}

static hdx_status read_inlined_call(text_input *self, const char *text, hdx_samples_node node,
                                    hdx_error *err)
{
    const char *end = text + strlen(text);
    if (!take_last_number(text, &end, &node.count))
        return refuse(self, HDX_ERR_CORRUPT, ENTRY, err);
    if (node.depth > HDX_SAMPLES_MAX_DEPTH)
        return hdx_samples_refuse_depth(self->lines.in.name, err);
    node.name = add_name(self, text, end);
    HDX_TRY(hdx_vec_push(self->env, &self->bodies, (uint32_t)self->function->nodes.count, err));
    return hdx_samples_push(self->function, node, err);
}

static hdx_status read_entry(text_input *self, hdx_error *err)
{
    static const char vtables[] = "vtables ";
    const char *text = self->line;
    while (*text == ' ')
        text++;
    self->bodies.count = HDX_MIN(self->bodies.count, (size_t)(text - self->line));
    if (*text == '!')
        return read_metadata(self, text, err);
    const unsigned depth = (unsigned)self->bodies.count;
    uint64_t place, count;
    text = parse_place(text, &place);
    if (!text || *text != ':')
        return refuse(self, HDX_ERR_CORRUPT, ENTRY "; a line is below 65536", err);
    text = skip_blanks(text + 1);
    const char *end = hdx_parse_decimal(text, &count);
    if (ends_word(end)) {
        HDX_TRY(
            hdx_samples_push(self->function, hdx_node(HDX_NODE_LINE, depth, place, 0, count), err));
        return read_counts(self, end, hdx_node(HDX_NODE_TARGET, depth + 1, 0, 0, 0), err);
    }
    if (hdx_begins_with(text, vtables)) {
        self->input.flags |= HDX_SAMPLES_VTABLES;
        return read_counts(self, text + strlen(vtables),
                           hdx_node(HDX_NODE_VTABLE, depth, place, 0, 0), err);
    }
    /* Only a GUID begins with a digit: anything else is a count that is mistyped or too large. */
    if (*text >= '0' && *text <= '9' && (!end || *end != ':'))
        return refuse(self, HDX_ERR_CORRUPT, ENTRY, err);
    return read_inlined_call(self, text, hdx_node(HDX_NODE_BODY, depth, place, 0, 0), err);
}

static hdx_status number_names(text_input *self, hdx_error *err)
{
    bool has_guids = false;
    self->numbers.count = 0;
    HDX_TRY(hdx_buffer_check(&self->texts, err));
    const hdx_status status = hdx_samples_number_texts(self->names, hdx_buffer_bytes(&self->texts),
                                                       &self->numbers, &has_guids, err);
    HDX_TRY(hdx_error_blame(err, status, self->lines.in.name));
    self->input.flags |= has_guids ? HDX_SAMPLES_MD5 : 0;
    hdx_samples_rename(self->function, self->numbers.items);
    return HDX_OK;
}

static hdx_status next_function(hdx_samples_source *source, hdx_samples_function *function,
                                hdx_error *err)
{
    text_input *self = (text_input *)source;
    if (!self->line)
        return HDX_END;
    hdx_samples_clear(function);
    self->function = function;
    self->texts.size = 0;
    self->text_count = 0;
    HDX_TRY(read_heading(self, err));
    for (;;) {
        HDX_TRY(advance(self, err));
        if (!self->line || *self->line != ' ')
            break;
        HDX_TRY(read_entry(self, err));
    }
    HDX_TRY(number_names(self, err));
    return hdx_samples_put_in_order(function, err);
}

static void close_input(hdx_samples_input *input)
{
    text_input *self = (text_input *)input;
    hdx_scan_close(&self->lines.in);
    hdx_free(self->env, self->room);
    hdx_vec_free(self->env, &self->bodies);
    hdx_buffer_free(&self->texts);
    hdx_vec_free(self->env, &self->numbers);
    hdx_free(self->env, self);
}

hdx_status hdx_samples_open_text(const hdx_env *env, const hdx_file *file, hdx_samples_names *names,
                                 hdx_set *symbols, hdx_samples_input **out, hdx_error *err)
{
    (void)symbols;
    text_input *self = hdx_new(env, text_input);
    *out = (hdx_samples_input *)self;
    if (!self)
        return hdx_fail_memory(err);
    /* UTF-16 may grow by half. */
    const size_t longest = (size_t)HDX_MIN(file->size * 2, HDX_SAMPLES_MAX_LINE_LENGTH);
    *self = (text_input){.input = {{next_function}, close_input, 0},
                         .env = env,
                         .names = names,
                         .lines = lines_of(hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE)),
                         .room = hdx_alloc(env, longest + HDX_MAX_UTF8_SIZE),
                         .room_size = longest + HDX_MAX_UTF8_SIZE,
                         .texts.env = env};
    return self->room ? advance(self, err) : hdx_fail_memory(err);
}
