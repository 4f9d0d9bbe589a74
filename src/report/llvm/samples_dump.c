/* One function as `llvm-profdata show --sample` prints it: as text, or as JSON. */
#include "report/llvm/samples.h"

#include "samples/text/print.h"

typedef struct dumper {
    const hdx_samples_names *names;
    const hdx_samples_function *function;
    hdx_sink *sink;
    hdx_buffer *out;
} dumper;

static void put_indented(const dumper *self, unsigned indent, const char *text)
{
    hdx_samples_indent(self->out, indent);
    hdx_put_text(self->out, text);
}

static void put_label(const dumper *self, unsigned indent, uint64_t place, const char *text)
{
    hdx_samples_indent(self->out, indent);
    hdx_samples_put_place(self->out, place);
    hdx_put_text(self->out, text);
}

/* `*next` moves on through a body's vtables, which end at `end`. */
static void put_vtables(const dumper *self, unsigned indent, uint64_t place, uint32_t *next,
                        uint32_t end)
{
    const hdx_samples_node *nodes = self->function->nodes.items;
    while (*next < end && nodes[*next].place < place)
        ++*next;
    if (*next == end || nodes[*next].place != place)
        return;
    put_label(self, indent, place, ": vtables: ");
    for (; *next < end && nodes[*next].place == place; ++*next) {
        hdx_samples_put_named_count(self->out, self->names, &nodes[*next]);
        hdx_put_u8(self->out, ' ');
    }
    hdx_put_u8(self->out, '\n');
}

static hdx_status dump_lines(const dumper *self, uint32_t body, unsigned indent,
                             hdx_samples_children children, hdx_error *err)
{
    const hdx_samples_node *nodes = self->function->nodes.items;
    const uint32_t *ends = self->function->ends.items;
    put_indented(self, indent, "Samples collected in the function's body {\n");
    for (uint32_t i = children.lines; i < children.calls; i = ends[i]) {
        put_label(self, indent + 2, nodes[i].place, ": ");
        hdx_samples_put_number(self->out, nodes[i].count);
        for (uint32_t target = i + 1; target < ends[i]; target++) {
            hdx_put_text(self->out, target == i + 1 ? ", calls: " : " ");
            hdx_samples_put_named_count(self->out, self->names, &nodes[target]);
        }
        hdx_put_u8(self->out, '\n');
        put_vtables(self, indent + 2, nodes[i].place, &children.vtables, ends[body]);
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    put_indented(self, indent, "}\n");
    return HDX_OK;
}

static void put_totals(const dumper *self, uint32_t body, uint32_t line_count)
{
    const hdx_samples_node *node = &self->function->nodes.items[body];
    if (node->checksum) {
        hdx_put_text(self->out, "CFG checksum ");
        hdx_samples_put_number(self->out, node->checksum);
        hdx_put_u8(self->out, '\n');
    }
    hdx_samples_put_number(self->out, node->count);
    hdx_put_text(self->out, ", ");
    hdx_samples_put_number(self->out, body ? 0 : node[1].count);
    hdx_put_text(self->out, ", ");
    hdx_samples_put_number(self->out, line_count);
    hdx_put_text(self->out, " sampled lines\n");
}

static hdx_status dump_body(const dumper *self, uint32_t body, unsigned indent, hdx_error *err)
{
    const hdx_samples_node *nodes = self->function->nodes.items;
    const uint32_t *ends = self->function->ends.items;
    const hdx_samples_children children = hdx_samples_children_of(self->function, body);
    put_totals(self, body, children.line_count);
    if (children.line_count)
        HDX_TRY(dump_lines(self, body, indent, children, err));
    else
        put_indented(self, indent, "No samples collected in the function's body\n");
    put_indented(self, indent,
                 children.call_count ? "Samples collected in inlined callsites {\n"
                                     : "No inlined callsites in this function\n");
    for (uint32_t i = children.calls, vtable = children.vtables; i < children.vtables;
         i = ends[i]) {
        put_label(self, indent + 2, nodes[i].place, ": inlined callee: ");
        hdx_samples_put_name(self->out, self->names, nodes[i].name);
        hdx_put_text(self->out, ": ");
        HDX_TRY(dump_body(self, i, indent + 4, err));
        if (ends[i] == children.vtables || nodes[ends[i]].place != nodes[i].place)
            put_vtables(self, indent + 2, nodes[i].place, &vtable, ends[body]);
    }
    if (children.call_count)
        put_indented(self, indent, "}\n");
    return hdx_sink_drain(self->sink, err);
}

hdx_status hdx_dump_samples(const hdx_samples_cursor *cursor, hdx_sink *sink, hdx_error *err)
{
    const dumper self = {&cursor->reader->names, &cursor->function, sink, &sink->bytes};
    hdx_put_text(self.out, "Function: ");
    hdx_samples_put_context(self.out, self.names, self.function);
    hdx_put_text(self.out, ": ");
    return dump_body(&self, 0, 0, err);
}

/* Begins a line: after a comma, unless `is_first`. */
static void next_line(const dumper *self, unsigned indent, bool is_first, const char *text)
{
    hdx_put_text(self->out, is_first ? "\n" : ",\n");
    put_indented(self, indent, text);
}

static void end_with(const dumper *self, unsigned indent, const char *bracket)
{
    next_line(self, indent, true, bracket);
}

static void put_member(const dumper *self, unsigned indent, const char *label, uint64_t value)
{
    next_line(self, indent, false, label);
    hdx_samples_put_number(self->out, value);
}

/* Begins an object that stands at `indent`, with a name as its first member. */
static void begin_named(const dumper *self, unsigned indent, bool is_first, const char *label,
                        uint32_t name)
{
    next_line(self, indent, is_first, "{");
    next_line(self, indent + 2, true, label);
    hdx_put_u8(self->out, '"');
    for (const char *at = hdx_samples_text(self->names, name); *at; at++) {
        static const char plain[] = "\"\\\t\n\r", escaped[] = "\"\\tnr";
        const bool is_control = (unsigned char)*at < ' ';
        const char *special = is_control || *at == '"' || *at == '\\' ? strchr(plain, *at) : NULL;
        if (special)
            hdx_put_format(self->out, "\\%c", escaped[special - plain]);
        else if (is_control)
            hdx_put_format(self->out, "\\u%04x", (unsigned)*at);
        else
            hdx_put_u8(self->out, (uint8_t)*at);
    }
    hdx_put_u8(self->out, '"');
}

/* The same with a place. */
static void begin_placed(const dumper *self, unsigned indent, bool is_first, uint64_t place)
{
    next_line(self, indent, is_first, "{");
    next_line(self, indent + 2, true, "\"line\": ");
    hdx_samples_put_number(self->out, hdx_place_line(place));
    if (hdx_place_discriminator(place))
        put_member(self, indent + 2, "\"discriminator\": ", hdx_place_discriminator(place));
}

static void put_json_line(const dumper *self, uint32_t line, unsigned indent, bool is_first)
{
    const hdx_samples_node *nodes = self->function->nodes.items;
    const uint32_t end = self->function->ends.items[line];
    begin_placed(self, indent, is_first, nodes[line].place);
    put_member(self, indent + 2, "\"samples\": ", nodes[line].count);
    if (end > line + 1)
        next_line(self, indent + 2, false, "\"calls\": [");
    for (uint32_t i = line + 1; i < end; i++) {
        begin_named(self, indent + 4, i == line + 1, "\"function\": ", nodes[i].name);
        put_member(self, indent + 6, "\"samples\": ", nodes[i].count);
        end_with(self, indent + 4, "}");
    }
    if (end > line + 1)
        end_with(self, indent + 2, "]");
    end_with(self, indent, "}");
}

static hdx_status dump_json_body(const dumper *self, uint32_t body, unsigned indent, hdx_error *err)
{
    const hdx_samples_node *nodes = self->function->nodes.items;
    const uint32_t *ends = self->function->ends.items;
    const hdx_samples_children children = hdx_samples_children_of(self->function, body);
    begin_named(self, indent, true, "\"name\": ", nodes[body].name);
    put_member(self, indent + 2, "\"total\": ", nodes[body].count);
    if (body == 0)
        put_member(self, indent + 2, "\"head\": ", nodes[1].count);
    if (children.line_count)
        next_line(self, indent + 2, false, "\"body\": [");
    for (uint32_t i = children.lines; i < children.calls; i = ends[i]) {
        put_json_line(self, i, indent + 4, i == children.lines);
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    if (children.line_count)
        end_with(self, indent + 2, "]");
    if (children.call_count)
        next_line(self, indent + 2, false, "\"callsites\": [");
    for (uint32_t i = children.calls; i < children.vtables; i = ends[i]) {
        begin_placed(self, indent + 4, i == children.calls, nodes[i].place);
        next_line(self, indent + 6, false, "\"samples\": [");
        HDX_TRY(dump_json_body(self, i, indent + 8, err));
        end_with(self, indent + 6, "]");
        end_with(self, indent + 4, "}");
    }
    if (children.call_count)
        end_with(self, indent + 2, "]");
    end_with(self, indent, "}");
    return hdx_sink_drain(self->sink, err);
}

hdx_status hdx_dump_samples_as_json(const hdx_samples_cursor *cursor, hdx_sink *sink,
                                    hdx_error *err)
{
    const dumper self = {&cursor->reader->names, &cursor->function, sink, &sink->bytes};
    return dump_json_body(&self, 0, 2, err);
}
