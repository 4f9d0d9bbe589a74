#include "samples/binary/read.h"

#include "base/varints.h"
#include "samples/binary/layout.h"
#include "samples/model/order.h"

#define WINDOW_SIZE (16 * HDX_KIB)

void hdx_samples_decoder_close(hdx_samples_decoder *decoder)
{
    hdx_scan_close(&decoder->in);
    hdx_samples_function_free(&decoder->metadata);
}

static void begin_section(hdx_samples_decoder *self, size_t section)
{
    const hdx_samples_tables *tables = self->tables;
    hdx_scan_close(&self->in);
    self->in = hdx_samples_content_scan(tables->env, tables->file,
                                        &tables->functions.items[section], WINDOW_SIZE);
    self->sections_begun = section + 1;
}

void hdx_samples_decoder_seek(hdx_samples_decoder *decoder, hdx_samples_position position)
{
    if (decoder->sections_begun != position.section + 1 || !hdx_scan_ok(&decoder->in))
        begin_section(decoder, position.section);
    hdx_scan_seek(&decoder->in, decoder->in.first + position.offset);
}

/* Reads how many pairs of a name and a count follow, and those. */
static inline hdx_status scan_counts(hdx_samples_decoder *self, hdx_samples_function *function,
                                     hdx_samples_node node, hdx_error *err)
{
    hdx_scanner *in = &self->in;
    for (uint64_t left = hdx_scan_varint(in); left && hdx_scan_ok(in); left--) {
        node.name = hdx_samples_scan_name(in, self->tables);
        node.count = hdx_scan_varint(in);
        HDX_TRY(hdx_samples_push(function, node, err));
    }
    return HDX_OK;
}

/* Reads three numbers at once if each has at most four bytes, as nearly all do. That takes no
   branch on their sizes, which cannot be foreseen. */
static inline bool take_three(hdx_scanner *in, uint64_t numbers[3])
{
    const hdx_bytes at_hand = hdx_scan_at_hand(in);
    const uint8_t *at = at_hand.data;
    if (at_hand.size < 3 * sizeof(uint32_t) || !hdx_take_short_varint(&at, &numbers[0]) ||
        !hdx_take_short_varint(&at, &numbers[1]) || !hdx_take_short_varint(&at, &numbers[2]))
        return false;
    (void)hdx_scan_take(in, (size_t)(at - at_hand.data));
    return true;
}

/* Gives a place, and reads the number that follows it. */
static inline uint64_t scan_place_and(hdx_scanner *in, uint64_t *number)
{
    uint64_t numbers[3];
    if (!take_three(in, numbers))
        hdx_scan_varints(in, numbers, 3);
    *number = numbers[2];
    return hdx_samples_check_place(in, numbers[0], numbers[1]);
}

/* Reads a body into its node, which is number `index`, and all that is below it. */
static hdx_status scan_body(hdx_samples_decoder *self, hdx_samples_function *function, size_t index,
                            hdx_error *err)
{
    hdx_scanner *in = &self->in;
    hdx_samples_node *body = &function->nodes.items[index];
    const unsigned depth = body->depth + 1U;
    if (body->depth > HDX_SAMPLES_MAX_DEPTH)
        return hdx_samples_refuse_depth(in->name, err);
    body->count = hdx_scan_varint(in);
    if (self->tables->version == HDX_SAMPLES_VERSION_WITH_BUILDS)
        hdx_samples_scan_annotations(in, self->tables, body);
    for (uint64_t left = hdx_scan_varint(in); left && hdx_scan_ok(in); left--) {
        uint64_t count;
        const uint64_t place = scan_place_and(in, &count);
        HDX_TRY(hdx_samples_push(function, hdx_node(HDX_NODE_LINE, depth, place, 0, count), err));
        HDX_TRY(scan_counts(self, function, hdx_node(HDX_NODE_TARGET, depth + 1, 0, 0, 0), err));
    }
    for (uint64_t left = hdx_scan_varint(in); left && hdx_scan_ok(in); left--) {
        uint64_t name_index;
        const uint64_t place = scan_place_and(in, &name_index);
        const uint32_t name = hdx_samples_name_at(in, self->tables, name_index);
        HDX_TRY(hdx_samples_push(function, hdx_node(HDX_NODE_BODY, depth, place, name, 0), err));
        HDX_TRY(scan_body(self, function, function->nodes.count - 1, err));
    }
    if (!(self->tables->flags & HDX_SAMPLES_VTABLES))
        return HDX_OK;
    for (uint64_t left = hdx_scan_varint(in); left && hdx_scan_ok(in); left--) {
        const uint64_t place = hdx_samples_scan_place(in);
        HDX_TRY(scan_counts(self, function, hdx_node(HDX_NODE_VTABLE, depth, place, 0, 0), err));
    }
    return HDX_OK;
}

static hdx_status add_metadata(hdx_samples_decoder *self, hdx_samples_function *function,
                               uint64_t key_index, hdx_error *err)
{
    const hdx_samples_tables *tables = self->tables;
    if (key_index >= tables->metadata_offsets.count || !tables->metadata_offsets.items[key_index])
        return HDX_OK;
    hdx_scanner in = hdx_samples_content_scan(tables->env, tables->file, &tables->metadata, 0);
    hdx_scan_seek(&in, tables->metadata_offsets.items[key_index]);
    hdx_samples_node root = function->nodes.items[0];
    root.count = 0;
    hdx_samples_clear(&self->metadata);
    HDX_TRY(hdx_samples_push_root(&self->metadata, root, 0, err));
    HDX_TRY(hdx_samples_scan_metadata(&in, tables, &self->metadata, err));
    HDX_TRY(hdx_samples_put_in_order(&self->metadata, err));
    return hdx_samples_annotate(function, &self->metadata, err);
}

static hdx_status decode(hdx_samples_source *source, hdx_samples_function *function, hdx_error *err)
{
    hdx_samples_decoder *decoder = (hdx_samples_decoder *)source;
    hdx_scanner *in = &decoder->in;
    while (hdx_scan_ok(in) && !hdx_scan_left(in)) {
        if (decoder->sections_begun == decoder->tables->functions.count)
            return HDX_END;
        begin_section(decoder, decoder->sections_begun);
    }
    const uint64_t head = hdx_scan_varint(in);
    uint64_t key_index;
    HDX_TRY(hdx_samples_scan_key(in, decoder->tables, function, &key_index, err));
    function->nodes.items[1].count = head;
    HDX_TRY(scan_body(decoder, function, 0, err));
    HDX_TRY(hdx_scan_check(in, "functions", err));
    HDX_TRY(hdx_samples_put_in_order(function, err));
    return add_metadata(decoder, function, key_index, err);
}

hdx_samples_decoder hdx_samples_decoder_of(const hdx_samples_tables *tables)
{
    return (hdx_samples_decoder){.source = {decode},
                                 .tables = tables,
                                 .in = hdx_scan_bytes((hdx_bytes){0}, NULL, 0),
                                 .metadata.env = tables->env};
}

bool hdx_samples_has_offsets(const hdx_samples_tables *tables)
{
    const uint64_t known = HDX_SECTION_COMPRESSED | HDX_SECTION_FLAT | HDX_OFFSETS_ORDERED;
    size_t count = 0;
    for (size_t i = 0; i < tables->sections.count; i++) {
        const hdx_samples_section *section = &tables->sections.items[i];
        if (section->type == HDX_SECTION_OFFSETS && (!section->size || section->flags & ~known))
            return false;
        count += section->type == HDX_SECTION_OFFSETS;
    }
    return tables->version == HDX_SAMPLES_VERSION && count && count == tables->functions.count;
}

typedef struct listing {
    const hdx_samples_tables *tables;
    hdx_samples_position_fn take;
    void *context;
    hdx_samples_function function;
    size_t section;
} listing;

static hdx_status scan_offsets(listing *self, hdx_scanner *in, hdx_error *err)
{
    const uint64_t size = self->tables->functions.items[self->section].size;
    for (uint64_t left = hdx_scan_varint(in); left && hdx_scan_ok(in); left--) {
        HDX_TRY(hdx_samples_scan_key(in, self->tables, &self->function, &(uint64_t){0}, err));
        const hdx_samples_position position = {
            hdx_scan_below(in, size, "an offset is out of range"), self->section};
        if (hdx_scan_ok(in))
            HDX_TRY(self->take(self->context, &self->function, position, err));
    }
    return HDX_OK;
}

static hdx_status list_section(listing *self, const hdx_samples_section *section, hdx_error *err)
{
    const hdx_samples_tables *tables = self->tables;
    hdx_samples_content content;
    hdx_status status =
        hdx_samples_content_open(tables->env, tables->file, section, false, &content, err);
    if (status == HDX_OK) {
        hdx_scanner in = hdx_samples_content_scan(tables->env, tables->file, &content, WINDOW_SIZE);
        status = hdx_samples_end_scan(&in, "offset table", scan_offsets(self, &in, err), err);
    }
    hdx_free(tables->env, content.loaded);
    self->section++;
    return status;
}

hdx_status hdx_samples_list_offsets(const hdx_samples_tables *tables, hdx_samples_position_fn take,
                                    void *context, hdx_error *err)
{
    listing self = {tables, take, context, {.env = tables->env}, 0};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < tables->sections.count && status == HDX_OK; i++)
        if (tables->sections.items[i].type == HDX_SECTION_OFFSETS)
            status = list_section(&self, &tables->sections.items[i], err);
    hdx_samples_function_free(&self.function);
    return status;
}

typedef struct binary_input {
    hdx_samples_input input;
    hdx_samples_tables tables;
    hdx_samples_decoder decoder;
} binary_input;

static hdx_status next_function(hdx_samples_source *source, hdx_samples_function *function,
                                hdx_error *err)
{
    return decode(&((binary_input *)source)->decoder.source, function, err);
}

static void close_input(hdx_samples_input *input)
{
    binary_input *self = (binary_input *)input;
    const hdx_env *env = self->tables.env;
    hdx_samples_decoder_close(&self->decoder);
    hdx_samples_tables_close(&self->tables);
    hdx_free(env, self);
}

hdx_status hdx_samples_open_binary(const hdx_env *env, const hdx_file *file,
                                   hdx_samples_names *names, hdx_set *symbols,
                                   hdx_samples_input **out, hdx_error *err)
{
    binary_input *self = hdx_new(env, binary_input);
    *out = (hdx_samples_input *)self;
    if (!self)
        return hdx_fail_memory(err);
    const hdx_status status =
        hdx_samples_tables_open(env, file, names, symbols, &self->tables, err);
    self->input = (hdx_samples_input){{next_function}, close_input, self->tables.flags};
    self->decoder = hdx_samples_decoder_of(&self->tables);
    return status;
}
