#include "heap/yaml/events.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static void stop(hdx_yaml_in *in, hdx_status status)
{
    in->status = status;
    in->event = (hdx_yaml_event){.type = YAML_NO_EVENT, .text.data = (const uint8_t *)""};
}

void hdx_yaml_fail(hdx_yaml_in *in, hdx_status status, hdx_yaml_place place, const char *format,
                   ...)
{
    if (!hdx_yaml_ok(in))
        return;
    char cause[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    stop(in, hdx_fail(in->err, status, in->file->name, "line %" PRIu64 ", column %" PRIu64 ": %s",
                      place.line, place.column, cause));
}

void hdx_yaml_absorb(hdx_yaml_in *in, hdx_status status)
{
    if (status != HDX_OK)
        stop(in,
             status == HDX_ERR_LIMIT ? hdx_error_blame(in->err, status, in->file->name) : status);
}

static int read_more(void *context, unsigned char *into, size_t room, size_t *size)
{
    hdx_yaml_in *in = context;
    HDX_YAML_DO(in, hdx_yaml_feed_read(&in->feed, into, room, size, in->err));
    return hdx_yaml_ok(in);
}

static hdx_yaml_place place_of(yaml_mark_t mark)
{
    return (hdx_yaml_place){mark.line + 1, mark.column + 1};
}

/* For a fault in the encoding, libyaml knows only the offset. */
static hdx_yaml_place place_of_offset(const hdx_yaml_in *in, uint64_t offset)
{
    hdx_lines lines = hdx_lines_of(hdx_scan_file(in->env, in->file, 0, offset, 64 * HDX_KIB));
    hdx_yaml_place place = {1, 1};
    char room[2 * HDX_MAX_UTF8_SIZE];
    while (hdx_next_line(&lines, room, sizeof room))
        place = lines.was_ended ? (hdx_yaml_place){lines.number + 1, 1}
                                : (hdx_yaml_place){lines.number, lines.length + 1};
    hdx_scan_close(&lines.in);
    return place;
}

static void report_parser(hdx_yaml_in *in)
{
    const yaml_parser_t *parser = &in->parser;
    if (!hdx_yaml_ok(in))
        return;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem) {
        stop(in, hdx_fail_memory(in->err));
    } else if (parser->error == YAML_READER_ERROR) {
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, place_of_offset(in, parser->problem_offset), "%s",
                      parser->problem);
        hdx_error_hint(in->err, "save the file as UTF-8 text");
    } else {
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, place_of(parser->problem_mark), "invalid YAML: %s",
                      parser->problem);
        if (parser->context)
            hdx_error_hint(in->err, "%s that begins in line %zu", parser->context,
                           parser->context_mark.line + 1);
    }
}

/* An event on the tape. A scalar's text follows it. */
typedef struct taped_event {
    uint8_t type;
    bool is_plain;
    size_t size;
} taped_event;

static void record(hdx_yaml_in *in)
{
    hdx_buffer *tape = &in->anchors.tape;
    const hdx_yaml_event *event = &in->event;
    if (tape->size + event->text.size > HDX_YAML_MAX_ANCHORED) {
        hdx_yaml_fail(in, HDX_ERR_LIMIT, event->place, "anchored nodes pass the limit of %zu MiB",
                      HDX_YAML_MAX_ANCHORED / HDX_MIB);
        return;
    }
    const taped_event taped = {(uint8_t)event->type, event->is_plain, event->text.size};
    hdx_put_bytes(tape, &taped, sizeof taped);
    hdx_put_bytes(tape, event->text.data, event->text.size);
    HDX_YAML_DO(in, hdx_buffer_check(tape, in->err));
}

/* A replayed event keeps the place of its alias. */
static void replay(hdx_yaml_in *in)
{
    hdx_yaml_anchors *anchors = &in->anchors;
    const uint8_t *at = anchors->tape.data + anchors->replay.start;
    taped_event taped;
    memcpy(&taped, at, sizeof taped);
    anchors->replay.start += sizeof taped + taped.size;

    /* The tape moves if this event is recorded again. */
    anchors->text.size = 0;
    hdx_put_bytes(&anchors->text, at + sizeof taped, taped.size);
    in->event.type = (yaml_event_type_t)taped.type;
    in->event.is_plain = taped.is_plain;
    in->event.text = (hdx_bytes){(const uint8_t *)hdx_buffer_text(&anchors->text), taped.size};
    HDX_YAML_DO(in, hdx_buffer_check(&anchors->text, in->err));
}

static void start_alias(hdx_yaml_in *in, const char *name)
{
    hdx_yaml_anchors *anchors = &in->anchors;
    const uint32_t id = hdx_set_find(&anchors->names, name, strlen(name));
    if (id == HDX_NO_ID || anchors->spans.items[id].end == 0) {
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, in->event.place,
                      "the alias *%.80s names no node that has ended", name);
        return;
    }
    anchors->replay = anchors->spans.items[id];
    anchors->replayed += anchors->replay.end - anchors->replay.start;
    if (anchors->replayed > HDX_YAML_MAX_ANCHORED + in->feed.offset * HDX_YAML_MAX_ALIAS_GROWTH)
        hdx_yaml_fail(in, HDX_ERR_LIMIT, in->event.place,
                      "aliases pass the limit of %d times the size of the file",
                      HDX_YAML_MAX_ALIAS_GROWTH);
    else
        replay(in);
}

/* Takes the next event from libyaml, and gives its anchor or NULL. */
static const yaml_char_t *parse(hdx_yaml_in *in)
{
    yaml_event_t *parsed = &in->parsed;
    yaml_event_delete(parsed);
    if (!yaml_parser_parse(&in->parser, parsed)) {
        report_parser(in);
        return NULL;
    }
    in->event = (hdx_yaml_event){.type = parsed->type,
                                 .text.data = (const uint8_t *)"",
                                 .place = place_of(parsed->start_mark)};
    switch (parsed->type) {
    case YAML_SCALAR_EVENT:
        in->event.text = (hdx_bytes){parsed->data.scalar.value, parsed->data.scalar.length};
        in->event.is_plain = parsed->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        hdx_yaml_absorb(in, hdx_yaml_feed_check(&in->feed, in->event.text, in->err));
        return parsed->data.scalar.anchor;
    case YAML_SEQUENCE_START_EVENT:
        return parsed->data.sequence_start.anchor;
    case YAML_MAPPING_START_EVENT:
        return parsed->data.mapping_start.anchor;
    case YAML_ALIAS_EVENT:
        start_alias(in, (const char *)parsed->data.alias.anchor);
        return NULL;
    default:
        return NULL;
    }
}

static void begin_node(hdx_yaml_in *in, const char *anchor)
{
    hdx_yaml_anchors *anchors = &in->anchors;
    if (in->depth == HDX_YAML_MAX_DEPTH) {
        hdx_yaml_fail(in, HDX_ERR_LIMIT, in->event.place, "nesting passes the limit of %d levels",
                      HDX_YAML_MAX_DEPTH);
        return;
    }
    uint32_t id = HDX_NO_ID;
    if (anchor) {
        HDX_YAML_DO(in,
                    hdx_set_add(in->env, &anchors->names, anchor, strlen(anchor), &id, in->err));
        if (id == anchors->spans.count)
            HDX_YAML_DO(in, hdx_vec_push(in->env, &anchors->spans, (hdx_yaml_span){0}, in->err));
        if (!hdx_yaml_ok(in))
            return;
        anchors->spans.items[id].end = 0;
        anchors->open_anchors++;
    }
    in->depth++;
    anchors->open[in->depth].name = id;
    anchors->open[in->depth].start = anchors->tape.size;
}

static void end_node(hdx_yaml_in *in)
{
    hdx_yaml_anchors *anchors = &in->anchors;
    const uint32_t id = anchors->open[in->depth].name;
    if (id != HDX_NO_ID) {
        anchors->spans.items[id] =
            (hdx_yaml_span){anchors->open[in->depth].start, anchors->tape.size};
        anchors->open_anchors--;
    }
    in->depth--;
}

static bool is_at(const hdx_yaml_in *in, yaml_event_type_t sequence, yaml_event_type_t mapping)
{
    const yaml_event_type_t type = in->event.type;
    return type == YAML_SCALAR_EVENT || type == sequence || type == mapping;
}

void hdx_yaml_advance(hdx_yaml_in *in)
{
    if (!hdx_yaml_ok(in))
        return;
    const yaml_char_t *anchor = NULL;
    if (in->anchors.replay.start < in->anchors.replay.end)
        replay(in);
    else
        anchor = parse(in);
    if (is_at(in, YAML_SEQUENCE_START_EVENT, YAML_MAPPING_START_EVENT))
        begin_node(in, (const char *)anchor);
    if (in->anchors.open_anchors && hdx_yaml_ok(in))
        record(in);
    if (is_at(in, YAML_SEQUENCE_END_EVENT, YAML_MAPPING_END_EVENT))
        end_node(in);
}

void hdx_yaml_open(hdx_yaml_in *in, const hdx_env *env, const hdx_file *file, bool may_shorten,
                   hdx_error *err)
{
    *in = (hdx_yaml_in){
        .env = env, .file = file, .err = err, .anchors = {.tape.env = env, .text.env = env}};
    in->feed = (hdx_yaml_feed){file, may_shorten, .piece.env = env, .ready.env = env};
    if (!yaml_parser_initialize(&in->parser)) {
        stop(in, hdx_fail_memory(err));
        return;
    }
    yaml_parser_set_input(&in->parser, read_more, in);
    hdx_yaml_advance(in);
}

hdx_status hdx_yaml_close(hdx_yaml_in *in)
{
    yaml_event_delete(&in->parsed);
    yaml_parser_delete(&in->parser);
    hdx_yaml_feed_close(&in->feed);
    hdx_buffer_free(&in->anchors.tape);
    hdx_buffer_free(&in->anchors.text);
    hdx_set_free(in->env, &in->anchors.names);
    hdx_vec_free(in->env, &in->anchors.spans);
    return in->status;
}
