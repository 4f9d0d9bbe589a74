#include "sketch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

const hdx_env sketch_env = {.size = sizeof sketch_env};
hdx_error sketch_error;

void sketch_require(bool holds, const char *complaint)
{
    if (holds)
        return;
    (void)fprintf(stderr, "finding: %s\n", complaint);
    abort();
}

bool sketch_check(hdx_status status)
{
    sketch_require(status == HDX_OK || status == HDX_END, sketch_error.message);
    return status == HDX_OK;
}

void sketch_require_same(const hdx_buffer *a, const hdx_buffer *b, const char *complaint)
{
    sketch_require(a->size == b->size && memcmp(a->data, b->data, a->size) == 0, complaint);
}

/* Mostly small, else near a power of two, else anything. */
static uint64_t draw_number(hdx_scanner *in)
{
    const uint8_t choice = hdx_scan_u8(in);
    if (choice < 128)
        return choice % 4;
    if (choice < 192)
        return (UINT64_C(2) << choice % 64) - hdx_scan_u8(in) % 3;
    return hdx_scan_u64(in);
}

static size_t draw_length(hdx_scanner *in)
{
    return hdx_scan_u8(in) % (SKETCH_MAX_LENGTH + 1);
}

static size_t draw_numbers(hdx_scanner *in, uint64_t *numbers)
{
    const size_t count = draw_length(in);
    for (size_t i = 0; i < count; i++)
        numbers[i] = draw_number(in);
    return count;
}

static const char *draw_text(hdx_scanner *in)
{
    static const char *const texts[] = {"main", "a/c", "_Znwm", "0x1", "a: 'b' #c", "\"\\\n", "é"};
    return texts[hdx_scan_u8(in) % HDX_COUNT_OF(texts)];
}

static size_t draw_frames(hdx_scanner *in, hdx_frame *frames)
{
    const size_t count = 1 + draw_length(in) % SKETCH_MAX_LENGTH;
    for (size_t i = 0; i < count; i++) {
        frames[i].function = draw_number(in);
        frames[i].line_offset = (uint32_t)draw_number(in);
        frames[i].column = (uint32_t)draw_number(in);
        frames[i].is_inline = hdx_scan_u8(in) & 1;
    }
    return count;
}

static hdx_counters draw_counters(hdx_scanner *in, uint32_t fields, uint64_t *histogram)
{
    hdx_counters counters = {.fields = fields ? fields : hdx_scan_u32(in) & HDX_FIELDS_ALL};
    for (unsigned field = HDX_ALLOC_COUNT; field <= HDX_ACCESS_HISTOGRAM_SIZE; field++)
        if (counters.fields & HDX_FIELD_BIT(field))
            counters.values[field] = draw_number(in) & (fields ? UINT32_MAX : UINT64_MAX);
    if (counters.fields & HDX_FIELDS_HISTOGRAM) {
        counters.histogram = histogram;
        counters.histogram_length = (uint32_t)draw_numbers(in, histogram);
    }
    return counters;
}

static hdx_function draw_function(hdx_scanner *in)
{
    hdx_function function = {.guid = draw_number(in)};
    function.name = draw_text(in);
    function.file = draw_text(in);
    function.line = (uint32_t)draw_number(in);
    function.build_id = (hdx_build_id){(const uint8_t *)"a build", draw_length(in)};
    return function;
}

static hdx_data_entry draw_data_entry(hdx_scanner *in, hdx_data_location *location)
{
    hdx_data_entry entry = {.kind = hdx_scan_u8(in) % (HDX_DATA_COLD_SYMBOL + 1)};
    if (entry.kind == HDX_DATA_SAMPLED_SYMBOL || entry.kind == HDX_DATA_COLD_SYMBOL)
        entry.symbol = draw_text(in);
    else
        entry.hash = draw_number(in);
    if (entry.kind <= HDX_DATA_SAMPLED_SYMBOL) {
        entry.access_count = draw_number(in);
        location->file = draw_text(in);
        location->line = (uint32_t)draw_number(in);
        entry.locations = location;
        entry.location_count = hdx_scan_u8(in) & 1;
    }
    return entry;
}

void sketch_draw(hdx_scanner *in, const sketch_rules *rules, sketch_item *item)
{
    item->guid = draw_number(in);
    item->alloc_site = (hdx_alloc_site){item->stack, draw_frames(in, item->stack)};
    item->alloc_site.counters = draw_counters(in, rules->fields, item->histogram);
    item->call_site = (hdx_call_site){item->chain, draw_frames(in, item->chain), item->callees};
    item->call_site.callee_count = rules->has_callees ? draw_numbers(in, item->callees) : 0;
    item->function = draw_function(in);
    item->data_entry = draw_data_entry(in, &item->location);
}

hdx_record sketch_record(const sketch_item *item)
{
    return (hdx_record){item->guid, &item->alloc_site, 1, &item->call_site, 1};
}

static int append(void *file, const void *data, size_t size)
{
    hdx_put_bytes(file, data, size);
    return hdx_buffer_check(file, NULL) == HDX_OK ? 0 : ENOMEM;
}

hdx_destination sketch_destination(hdx_buffer *file)
{
    *file = (hdx_buffer){.env = &sketch_env};
    return (hdx_destination){
        .size = sizeof(hdx_destination), .path = "memory", .write = append, .context = file};
}

hdx_buffer sketch_merge(const hdx_buffer *files, const uint64_t *weights, size_t count,
                        const hdx_merge_options *options)
{
    hdx_inputs *inputs = NULL;
    sketch_check(hdx_inputs_new(NULL, &inputs, &sketch_error));
    for (size_t i = 0; i < count; i++)
        sketch_check(hdx_inputs_add_buffer(inputs, "memory", files[i].data, files[i].size,
                                           weights ? weights[i] : 1, &sketch_error));
    hdx_buffer merged;
    const hdx_destination destination = sketch_destination(&merged);
    sketch_check(hdx_merge(inputs, &destination, options, NULL, &sketch_error));
    hdx_inputs_free(inputs);
    return merged;
}
