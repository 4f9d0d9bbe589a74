#include "heap/yaml/yaml.h"

#include "base/digits.h"
#include "heap/model/field.h"
#include "heap/yaml/print.h"
#include "heap/yaml/write_data.h"

#include <inttypes.h>
#include <stdio.h>

#define INDENT_2 "  "
#define INDENT_4 "    "
#define INDENT_6 "      "
#define INDENT_8 "        "
#define INDENT_10 "          "

/* Nearly all of the text is frames. In a small program few of them differ, so their lines are
   kept, each in the one slot that its hash names. */
enum {
    LINE_SLOT_BITS = 12,
    LINE_ROOM = 127 /* the longest has 125 bytes */
};

typedef struct frame_line {
    uint64_t function;
    uint32_t line_offset, column;
    uint8_t size; /* 0 in a free slot */
    uint8_t text[LINE_ROOM];
} frame_line;

typedef struct printer {
    const hdx_env *env;
    hdx_cursor *cursor;
    hdx_sink *sink;
    hdx_buffer *out;
    const char *summary; /* only for llvm-profdata's listing */
    bool names_frames;   /* not in a whole profile, whose size that would double */

    frame_line *lines;

    hdx_field too_wide; /* a field with a value that LLVM would cut, or 0 */
} printer;

/* The function's name as a comment, if the profile has it. */
static hdx_status put_name(printer *self, uint64_t guid, hdx_error *err)
{
    const hdx_function *function;
    const hdx_status status = hdx_cursor_describe(self->cursor, guid, 0, &function, err);
    if (status == HDX_OK && function->name[0])
        hdx_yaml_put_comment(self->out, function->name);
    return hdx_failed(status) ? status : HDX_OK;
}

#define STORE_TEXT(at, literal) ((uint8_t *)hdx_copy_to(at, literal, sizeof(literal) - 1))

/* In a large program most lines are new, and printf() would take most of the time. */
static void make_line(frame_line *line, const hdx_frame *frame)
{
    uint8_t *at = line->text;
    at = hdx_store_hex(STORE_TEXT(at, INDENT_10 "- { Function: 0x"), frame->function);
    at = hdx_store_decimal(STORE_TEXT(at, ", LineOffset: "), frame->line_offset);
    at = hdx_store_decimal(STORE_TEXT(at, ", Column: "), frame->column);
    at = STORE_TEXT(at, ", ");
    if (at - line->text > HDX_YAML_WRAP_COLUMN)
        at = STORE_TEXT(at, "\n" INDENT_10 INDENT_4);
    at = frame->is_inline ? STORE_TEXT(at, "IsInlineFrame: true }")
                          : STORE_TEXT(at, "IsInlineFrame: false }");
    line->function = frame->function;
    line->line_offset = frame->line_offset;
    line->column = frame->column;
    line->size = (uint8_t)(at - line->text);
}

/* The lowest bit tells whether it is inline. */
static size_t slot_of(const hdx_frame *frame)
{
    const uint64_t place = (uint64_t)frame->line_offset << 20 ^ frame->column;
    const uint64_t hash = (frame->function + place) * UINT64_C(0x9e3779b97f4a7c15);
    return (size_t)(hash >> (65 - LINE_SLOT_BITS) << 1 | frame->is_inline);
}

static void put_frame(printer *self, const hdx_frame *frame)
{
    frame_line *line = &self->lines[slot_of(frame)];
    if (line->function != frame->function || line->line_offset != frame->line_offset ||
        line->column != frame->column || line->size == 0)
        make_line(line, frame);
    uint8_t *at = hdx_buffer_reserve(self->out, LINE_ROOM);
    if (at)
        hdx_buffer_end_at(self->out, (uint8_t *)memcpy(at, line->text, LINE_ROOM) + line->size);
}

/* `heading` opens a site with the key of its frames. */
static hdx_status print_frames(printer *self, const char *heading, const hdx_frame *frames,
                               size_t count, hdx_error *err)
{
    hdx_put_text(self->out, heading);
    hdx_put_text(self->out, count ? "\n" : " []\n");
    for (size_t i = 0; i < count; i++) {
        put_frame(self, &frames[i]);
        if (self->names_frames)
            HDX_TRY(put_name(self, frames[i].function, err));
        hdx_put_u8(self->out, '\n');
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return hdx_sink_drain(self->sink, err);
}

static void print_counters(printer *self, const hdx_counters *counters)
{
    uint32_t fields = counters->fields & HDX_FIELDS_USUAL;
    hdx_put_text(self->out, fields ? INDENT_8 "MemInfoBlock:\n" : INDENT_8 "MemInfoBlock: {}\n");
    for (hdx_field field; (field = hdx_take_field(&fields));) {
        const uint64_t value = counters->values[field];
        hdx_yaml_put_number(self->out, INDENT_10, hdx_fields[field].name, value);
        if (value > UINT32_MAX && hdx_fields[field].width == sizeof(uint32_t))
            self->too_wide = field;
    }
    /* LLVM prints the address that the histogram once had. */
    if (self->summary && counters->fields & HDX_FIELD_BIT(HDX_ACCESS_HISTOGRAM_SIZE))
        hdx_yaml_put_number(self->out, INDENT_10, "AccessHistogram", 0);
}

static hdx_status print_alloc_sites(printer *self, hdx_error *err)
{
    const hdx_alloc_site *site;
    for (const char *heading = INDENT_4 "AllocSites:\n";; heading = "") {
        HDX_TRY(hdx_cursor_next_alloc_site(self->cursor, &site, err));
        hdx_put_text(self->out, heading);
        HDX_TRY(print_frames(self, INDENT_6 "- Callstack:", site->frames, site->frame_count, err));
        print_counters(self, &site->counters);
    }
}

static void print_callees(printer *self, const hdx_call_site *site)
{
    if (site->callee_count == 0)
        return;
    hdx_yaml_put_key(self->out, INDENT_8, "CalleeGuids");
    hdx_yaml_flow flow = {.start = strlen(INDENT_8 "CalleeGuids:     ")};
    for (size_t i = 0; i < site->callee_count; i++) {
        char item[sizeof "0x" + 16];
        (void)snprintf(item, sizeof item, "0x%" PRIx64, site->callees[i]);
        hdx_yaml_put_item(self->out, &flow, item);
    }
    hdx_put_text(self->out, " ]\n");
}

static hdx_status print_call_sites(printer *self, hdx_error *err)
{
    const hdx_call_site *site;
    for (const char *heading = INDENT_4 "CallSites:\n";; heading = "") {
        HDX_TRY(hdx_cursor_next_call_site(self->cursor, &site, err));
        hdx_put_text(self->out, heading);
        HDX_TRY(print_frames(self, INDENT_6 "- Frames:", site->frames, site->frame_count, err));
        print_callees(self, site);
    }
}

static hdx_status print_record(printer *self, uint64_t guid, bool is_first, hdx_error *err)
{
    hdx_put_text(self->out, is_first ? "HeapProfileRecords:\n" : "");
    hdx_yaml_put_key(self->out, INDENT_2 "- ", "GUID");
    hdx_put_format(self->out, "0x%" PRIx64, guid);
    HDX_TRY(put_name(self, guid, err));
    hdx_put_u8(self->out, '\n');
    HDX_TRY(hdx_ended(print_alloc_sites(self, err)));
    HDX_TRY(hdx_ended(print_call_sites(self, err)));
    return hdx_sink_drain(self->sink, err);
}

static hdx_status print_records(printer *self, hdx_error *err)
{
    hdx_status status;
    bool is_first = true;
    for (uint64_t guid; (status = hdx_cursor_next(self->cursor, &guid, err)) == HDX_OK;) {
        HDX_TRY(print_record(self, guid, is_first, err));
        is_first = false;
    }
    hdx_put_text(self->out, is_first && !self->summary ? "HeapProfileRecords: []\n" : "");
    return hdx_ended(status);
}

/* What will not read back as it was. */
static void warn_of_changes(const printer *self)
{
    if (self->too_wide)
        hdx_warn(
            self->env, NULL, "for LLVM, write an indexed profile, which keeps the averages true",
            "a value of %s exceeds 32 bits, and llvm-profdata will cut it if it reads this YAML",
            hdx_fields[self->too_wide].name);
}

static hdx_status print_profile(printer *self, const uint64_t *only, hdx_error *err)
{
    if (only) {
        self->names_frames = true;
        HDX_TRY(hdx_cursor_find(self->cursor, *only, err));
        hdx_put_text(self->out, "---\n");
        HDX_TRY(print_record(self, *only, true, err));
    } else {
        hdx_put_format(self->out, "---\n%s", self->summary ? self->summary : "");
        HDX_TRY(print_records(self, err));
        HDX_TRY(hdx_yaml_write_data(self->env, self->cursor, self->sink, err));
    }
    hdx_put_text(self->out, "...\n");
    warn_of_changes(self);
    return hdx_sink_drain(self->sink, err);
}

static hdx_status print(const hdx_reader *reader, const uint64_t *only, const char *summary,
                        hdx_sink *sink, hdx_error *err)
{
    printer self = {.env = &reader->env, .sink = sink, .out = &sink->bytes, .summary = summary};
    HDX_TRY(hdx_cursor_new(reader, &self.cursor, err));
    self.lines = hdx_new_array(self.env, frame_line, 1 << LINE_SLOT_BITS);
    const hdx_status status = self.lines ? print_profile(&self, only, err) : hdx_fail_memory(err);
    hdx_free(self.env, self.lines);
    hdx_cursor_free(self.cursor);
    return status;
}

hdx_status hdx_yaml_write(const hdx_reader *reader, const uint64_t *only, hdx_sink *sink,
                          hdx_error *err)
{
    return print(reader, only, NULL, sink, err);
}

hdx_status hdx_yaml_write_listing(const hdx_reader *reader, const char *summary, hdx_sink *sink,
                                  hdx_error *err)
{
    return print(reader, NULL, summary, sink, err);
}
