#include "samples/text/write.h"

#include "samples/text/print.h"

#include <heapdex/samples.h>

static void begin_line(hdx_buffer *out, const hdx_samples_node *node)
{
    hdx_samples_indent(out, node->depth);
    hdx_samples_put_place(out, node->place);
    hdx_put_text(out, ": ");
}

static void put_metadata(hdx_buffer *out, unsigned depth, const char *label, uint64_t value)
{
    hdx_samples_indent(out, depth);
    hdx_put_text(out, label);
    hdx_samples_put_number(out, value);
    hdx_put_u8(out, '\n');
}

/* The vtables of a body that are still to be written, by ascending place. */
typedef struct vtables {
    hdx_samples_node *next, *end;
} vtables;

/* Writes those of one place, which it then marks as dropped. */
static void put_vtables_at(const hdx_samples_printer *self, vtables *left, uint64_t place)
{
    hdx_buffer *out = &self->sink->bytes;
    while (left->next < left->end && left->next->place < place)
        left->next++;
    if (left->next == left->end || left->next->place != place ||
        left->next->kind == HDX_NODE_DROPPED)
        return;
    begin_line(out, left->next);
    hdx_put_text(out, "vtables ");
    for (; left->next < left->end && left->next->place == place; left->next++) {
        hdx_samples_put_named_count(out, self->names, left->next);
        hdx_put_u8(out, ' ');
        left->next->kind = HDX_NODE_DROPPED;
    }
    hdx_put_u8(out, '\n');
}

static void put_line(const hdx_samples_printer *self, uint32_t line)
{
    const hdx_samples_node *nodes = self->function->nodes.items;
    hdx_buffer *out = &self->sink->bytes;
    begin_line(out, &nodes[line]);
    hdx_samples_put_number(out, nodes[line].count);
    for (uint32_t i = line + 1; i < self->function->ends.items[line]; i++) {
        hdx_put_u8(out, ' ');
        hdx_samples_put_named_count(out, self->names, &nodes[i]);
    }
    hdx_put_u8(out, '\n');
}

static hdx_status write_body(const hdx_samples_printer *self, uint32_t body, hdx_error *err)
{
    hdx_samples_node *nodes = self->function->nodes.items;
    const uint32_t *ends = self->function->ends.items;
    const hdx_samples_children children = hdx_samples_children_of(self->function, body);
    const vtables all = {nodes + children.vtables, nodes + ends[body]};
    hdx_buffer *out = &self->sink->bytes;
    vtables left = all;
    for (uint32_t i = children.lines; i < children.calls; i = ends[i]) {
        put_line(self, i);
        put_vtables_at(self, &left, nodes[i].place);
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    left = all;
    for (uint32_t i = children.calls; i < children.vtables; i = ends[i]) {
        begin_line(out, &nodes[i]);
        hdx_samples_put_named_count(out, self->names, &nodes[i]);
        hdx_put_u8(out, '\n');
        HDX_TRY(write_body(self, i, err));
        if (ends[i] == children.vtables || nodes[ends[i]].place != nodes[i].place)
            put_vtables_at(self, &left, nodes[i].place);
    }
    left = all;
    for (const hdx_samples_node *node = all.next; node < all.end; node++)
        put_vtables_at(self, &left, node->place);

    const unsigned depth = nodes[body].depth + 1U;
    if (self->flags & HDX_SAMPLES_PROBES)
        put_metadata(out, depth, "!CFGChecksum: ", nodes[body].checksum);
    if (nodes[body].attributes)
        put_metadata(out, depth, "!Attributes: ", nodes[body].attributes);
    if (body == 0 && self->marks_flat && children.call_count == 0)
        hdx_put_text(out, " !Flat\n");
    return hdx_sink_drain(self->sink, err);
}

hdx_status hdx_samples_print(void *printer, hdx_samples_function *function, hdx_error *err)
{
    hdx_samples_printer *self = printer;
    hdx_buffer *out = &self->sink->bytes;
    const bool has_context = self->flags & HDX_SAMPLES_CONTEXTS;
    hdx_samples_rank_targets(function);
    HDX_TRY(hdx_samples_measure(function, err));
    hdx_put_text(out, has_context ? "[" : "");
    hdx_samples_put_context(out, self->names, function);
    hdx_put_text(out, has_context ? "]:" : ":");
    hdx_samples_put_number(out, function->nodes.items[0].count);
    hdx_put_u8(out, ':');
    hdx_samples_put_number(out, function->nodes.items[1].count);
    hdx_put_u8(out, '\n');
    self->function = function;
    return write_body(self, 0, err);
}
