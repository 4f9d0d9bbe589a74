/* Merges three profiles at once, and again in two steps and another order, and requires the same
   bytes. Its functions have no namesakes: a context whose input does not say which of those it
   means takes the one of an input that it was merged with first. */
#include "support/sketch.h"

enum {
    PROFILES = 3
};

static hdx_status add_item(hdx_builder *builder, const sketch_item *item, bool is_context,
                           hdx_error *err)
{
    HDX_TRY(hdx_builder_add_function(builder, &item->function, err));
    HDX_TRY(hdx_builder_add_data_entry(builder, &item->data_entry, err));
    if (is_context)
        return hdx_builder_add_context(builder, &item->alloc_site, err);
    const hdx_record record = sketch_record(item);
    return hdx_builder_add_record(builder, &record, err);
}

/* An item may go to several profiles, which gives --combine something to fold. */
static void write_profiles(hdx_scanner *in, const hdx_merge_options *options, hdx_buffer *files)
{
    const sketch_rules rules = {.fields = hdx_scan_u8(in) & 1 ? HDX_FIELDS_CLANG : 0,
                                .has_callees = true};
    hdx_builder *builders[PROFILES];
    for (int i = 0; i < PROFILES; i++)
        sketch_check(hdx_builder_new(NULL, options, &builders[i], &sketch_error));
    for (int items = 0; items < SKETCH_MAX_ITEMS && hdx_scan_left(in); items++) {
        const uint8_t bits = hdx_scan_u8(in);
        sketch_item item;
        sketch_draw(in, &rules, &item);
        item.function.file = "a.c";
        item.function.line = (uint32_t)item.function.guid;
        for (int i = 0; i < PROFILES; i++)
            if (bits >> i & 1)
                sketch_check(add_item(builders[i], &item, bits >> PROFILES & 1, &sketch_error));
    }
    for (int i = 0; i < PROFILES; i++) {
        const hdx_destination destination = sketch_destination(&files[i]);
        sketch_check(hdx_builder_write(builders[i], &destination, NULL, &sketch_error));
        hdx_builder_free(builders[i]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){data, size}, "input", 0);
    hdx_merge_options options = {.size = sizeof options, .format = HDX_FORMAT_HDX, .threads = 1};
    uint64_t weights[PROFILES];
    for (int i = 0; i < PROFILES; i++)
        weights[i] = UINT64_C(1) << hdx_scan_u8(&in) % 64;
    const bool combines = hdx_scan_u8(&in) & 1;
    hdx_buffer files[PROFILES];
    write_profiles(&in, &options, files);
    options.combine = combines;

    hdx_buffer at_once = sketch_merge(files, weights, PROFILES, &options);
    hdx_buffer steps[] = {sketch_merge(files + 1, weights + 1, PROFILES - 1, &options), files[0]};
    hdx_buffer in_steps = sketch_merge(steps, (uint64_t[]){1, weights[0]}, 2, &options);
    sketch_require_same(&at_once, &in_steps, "the grouping changed the output");

    hdx_buffer_free(&in_steps);
    hdx_buffer_free(&steps[0]);
    hdx_buffer_free(&at_once);
    for (int i = 0; i < PROFILES; i++)
        hdx_buffer_free(&files[i]);
    return 0;
}
