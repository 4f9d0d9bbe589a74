/* Writes a profile in some format, and requires that it reads back as the sites that went in, and
   that converting it to the same format changes no byte. */
#include "base/vec.h"
#include "support/sketch.h"

#include <xxhash.h>

/* A hash of each thing that the records say. */
typedef struct facts {
    hdx_u64_vec multiset; /* of alloc sites */
    hdx_u64_vec set;      /* of call sites, and of their callees */
} facts;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return XXH3_64bits_withSeed(&value, sizeof value, hash);
}

static uint64_t mix_frames(uint64_t hash, const hdx_frame *frames, size_t count)
{
    for (const hdx_frame *frame = frames; frame < frames + count; frame++)
        hash = mix(mix(mix(mix(hash, frame->function), frame->line_offset), frame->column),
                   frame->is_inline);
    return hash;
}

static void note(hdx_u64_vec *hashes, uint64_t hash)
{
    sketch_check(hdx_vec_push(&sketch_env, hashes, hash, &sketch_error));
}

static void note_alloc_site(facts *known, uint64_t guid, const hdx_alloc_site *site)
{
    const hdx_counters *counters = &site->counters;
    uint64_t hash = mix_frames(mix(0, guid), site->frames, site->frame_count);
    hash = mix(hash, counters->fields & ~HDX_FIELDS_HISTOGRAM); /* an empty histogram is none */
    hash = XXH3_64bits_withSeed(counters->values, sizeof counters->values, hash);
    if (counters->fields & HDX_FIELDS_HISTOGRAM)
        for (size_t i = 0; i < counters->histogram_length; i++)
            hash = mix(hash, counters->histogram[i]);
    note(&known->multiset, hash);
}

static void note_call_site(facts *known, uint64_t guid, const hdx_call_site *site)
{
    const uint64_t hash = mix_frames(mix(0, guid), site->frames, site->frame_count);
    note(&known->set, hash);
    for (size_t i = 0; i < site->callee_count; i++)
        note(&known->set, mix(hash, site->callees[i]));
}

/* Frees the facts. */
static uint64_t digest(facts *known)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < known->multiset.count; i++)
        sum += known->multiset.items[i];
    hdx_vec_sort(&known->set, hdx_compare_u64);
    for (size_t i = 0; i < known->set.count; i++)
        if (i == 0 || known->set.items[i] != known->set.items[i - 1])
            sum += known->set.items[i];
    hdx_vec_free(&sketch_env, &known->multiset);
    hdx_vec_free(&sketch_env, &known->set);
    return sum;
}

static hdx_merge_options draw_options(hdx_scanner *in, sketch_rules *rules)
{
    hdx_merge_options options = {.size = sizeof options, .threads = 1};
    options.format = HDX_FORMAT_HDX + hdx_scan_u8(in) % 3;
    *rules = (sketch_rules){.has_callees = true};
    if (options.format == HDX_FORMAT_LLVM) {
        options.memprof_version = HDX_MEMPROF_V0 + hdx_scan_u8(in) % 5;
        options.full_schema = options.memprof_version < HDX_MEMPROF_V2 || (hdx_scan_u8(in) & 1);
        rules->has_callees = options.memprof_version == HDX_MEMPROF_V4;
    }
    if (options.format == HDX_FORMAT_YAML || options.full_schema)
        rules->fields = HDX_FIELDS_ALL & ~HDX_FIELDS_HISTOGRAM;
    else if (options.format == HDX_FORMAT_LLVM)
        rules->fields = HDX_FIELDS_CLANG;
    if (options.memprof_version == HDX_MEMPROF_V0)
        rules->fields &= ~HDX_FIELD_BIT(HDX_ACCESS_HISTOGRAM_SIZE);
    return options;
}

static uint64_t write_sites(hdx_scanner *in, const sketch_rules *rules,
                            const hdx_merge_options *options, hdx_buffer *file)
{
    facts known = {0};
    hdx_builder *builder = NULL;
    sketch_check(hdx_builder_new(NULL, options, &builder, &sketch_error));
    for (int i = 0; i < SKETCH_MAX_ITEMS && hdx_scan_left(in); i++) {
        sketch_item item;
        sketch_draw(in, rules, &item);
        const hdx_record record = sketch_record(&item);
        sketch_check(hdx_builder_add_record(builder, &record, &sketch_error));
        if (rules->has_callees)
            sketch_check(hdx_builder_add_data_entry(builder, &item.data_entry, &sketch_error));
        note_alloc_site(&known, item.guid, &item.alloc_site);
        note_call_site(&known, item.guid, &item.call_site);
    }
    const hdx_destination destination = sketch_destination(file);
    sketch_check(hdx_builder_write(builder, &destination, NULL, &sketch_error));
    hdx_builder_free(builder);
    return digest(&known);
}

static uint64_t read_sites(const hdx_reader *reader)
{
    facts known = {0};
    hdx_cursor *cursor = NULL;
    sketch_check(hdx_cursor_new(reader, &cursor, &sketch_error));
    for (uint64_t guid; sketch_check(hdx_cursor_next(cursor, &guid, &sketch_error));) {
        sketch_check(hdx_cursor_find(cursor, guid, &sketch_error));
        const hdx_alloc_site *alloc_site;
        while (sketch_check(hdx_cursor_next_alloc_site(cursor, &alloc_site, &sketch_error)))
            note_alloc_site(&known, guid, alloc_site);
        const hdx_call_site *call_site;
        while (sketch_check(hdx_cursor_next_call_site(cursor, &call_site, &sketch_error)))
            note_call_site(&known, guid, call_site);
    }
    hdx_cursor_free(cursor);
    return digest(&known);
}

static hdx_reader *open_any(const hdx_buffer *file)
{
    hdx_inputs *inputs = NULL;
    hdx_reader *reader = NULL;
    sketch_check(hdx_inputs_new(NULL, &inputs, &sketch_error));
    sketch_check(hdx_inputs_add_buffer(inputs, "memory", file->data, file->size, 1, &sketch_error));
    sketch_check(hdx_inputs_open(inputs, NULL, &reader, &sketch_error));
    hdx_inputs_free(inputs);
    return reader;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){data, size}, "input", 0);
    sketch_rules rules;
    const hdx_merge_options options = draw_options(&in, &rules);
    hdx_buffer file;
    const uint64_t written = write_sites(&in, &rules, &options, &file);

    hdx_reader *reader = open_any(&file);
    sketch_check(hdx_reader_verify(reader, &sketch_error));
    sketch_require(read_sites(reader) == written, "other sites came back");
    hdx_reader_close(reader);

    hdx_buffer again = sketch_merge(&file, NULL, 1, &options);
    sketch_require_same(&file, &again, "converting to the same format changed the file");
    hdx_buffer_free(&again);
    hdx_buffer_free(&file);
    return 0;
}
