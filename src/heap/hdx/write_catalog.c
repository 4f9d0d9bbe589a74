#include "heap/hdx/write_catalog.h"

#include "heap/hdx/write_rows.h"

typedef struct catalog_writer {
    const hdx_catalog *catalog;
    const hdx_numbering *numbering;
    hdx_packer *packer;

    uint64_t inlined_count; /* of the chains so far */
    uint32_t chain;         /* with `depth`, the place of the next inlined frame */
    size_t depth;

    hdx_buffer offsets;   /* of the entries of the list at hand */
    size_t next_location; /* of the data-access entries */
} catalog_writer;

static void set_frame(const catalog_writer *self, uint32_t id, uint64_t *cells)
{
    const hdx_frame frame = hdx_catalog_frame(self->catalog, id);
    cells[HDX_FRAME_FUNCTION] = self->numbering->of_frame[id];
    cells[HDX_FRAME_LINE] = hdx_fold_line(frame.line_offset);
    cells[HDX_FRAME_COLUMN] = (uint64_t)frame.column << 1 | frame.is_inline;
}

static void make_chain(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    catalog_writer *self = context;
    const hdx_chain chain = hdx_catalog_chain(self->catalog, (uint32_t)number);
    self->inlined_count = number ? self->inlined_count : 0;
    cells[HDX_CHAIN_LENGTH] = chain.length;
    cells[HDX_CHAIN_INLINED] = self->inlined_count;
    if (chain.length == 0) {
        cells[HDX_FRAME_FUNCTION] = cells[HDX_FRAME_LINE] = cells[HDX_FRAME_COLUMN] = 0;
        return;
    }
    set_frame(self, chain.frames[chain.length - 1], cells);
    self->inlined_count += chain.length - 1;
}

static void make_inlined(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    catalog_writer *self = context;
    if (number == 0)
        self->depth = self->chain = 0;
    for (; self->depth + 1 >= hdx_catalog_chain(self->catalog, self->chain).length; self->chain++)
        self->depth = 0;
    set_frame(self, hdx_catalog_chain(self->catalog, self->chain).frames[self->depth++], cells);
}

#define MEMBER(set, type) &hdx_set_array(&((catalog_writer *)context)->catalog->set, type)[number]
#define SET_CELLS(...) memcpy(cells, (uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[]){__VA_ARGS__})

static void make_description(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    const hdx_symbol *it = MEMBER(symbols, hdx_symbol);
    SET_CELLS(it->build_id, it->name, it->file, it->line);
}

static void make_sample(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    const hdx_heap_sample *it = MEMBER(timeline, hdx_heap_sample);
    SET_CELLS(it->process, it->time, it->bytes, it->has_chain ? it->chain + UINT64_C(1) : 0);
}

static void make_namesake(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    const hdx_namesake *it = MEMBER(namesakes, hdx_namesake);
    SET_CELLS(it->origin, it->function, it->line_offset, it->column, it->build_id, it->name,
              it->file, it->line);
}

static void make_module(void *context, size_t number, uint64_t cells[HDX_MAX_CELLS])
{
    const hdx_module_path *it = MEMBER(module_paths, hdx_module_path);
    SET_CELLS(it->build_id, it->path);
}

static hdx_status write_set(catalog_writer *self, hdx_section_kind kind, const hdx_set *members,
                            hdx_row_maker make_row, hdx_error *err)
{
    return hdx_write_rows(self->packer, kind, hdx_set_count(members), make_row, self, err);
}

static void put_string(catalog_writer *self, uint32_t id, hdx_buffer *out)
{
    hdx_put_text(out, hdx_catalog_string(self->catalog, id));
}

static void put_build_id(catalog_writer *self, uint32_t id, hdx_buffer *out)
{
    hdx_put_varint(out, hdx_set_array(&self->catalog->build_ids, uint32_t)[id]);
}

static void put_datum(catalog_writer *self, uint32_t id, hdx_buffer *out)
{
    const hdx_catalog *catalog = self->catalog;
    const hdx_datum *datum = &hdx_set_array(&catalog->data, hdx_datum)[id];
    hdx_put_varint(out, datum->kind);
    hdx_put_varint(out, datum->subject);
    hdx_put_varint(out, catalog->data_counts.items[id]);

    const hdx_datum_location *all = hdx_set_array(&catalog->data_locations, hdx_datum_location);
    size_t *at = &self->next_location;
    for (; *at < hdx_set_count(&catalog->data_locations) && all[*at].datum == id; ++*at) {
        hdx_put_varint(out, all[*at].file);
        hdx_put_varint(out, all[*at].line);
    }
}

static hdx_status write_list(catalog_writer *self, hdx_section_kind kind, const hdx_set *members,
                             void (*put_entry)(catalog_writer *, uint32_t, hdx_buffer *),
                             hdx_error *err)
{
    const uint32_t count = hdx_set_count(members);
    if (count == 0)
        return HDX_OK;
    hdx_sink *out = hdx_packer_sink(self->packer, kind);
    self->offsets.size = 0;
    hdx_put_u64(&self->offsets, 0);
    for (uint32_t id = 0; id < count; id++) {
        put_entry(self, id, &out->bytes);
        hdx_put_u64(&self->offsets, hdx_sink_offset(out));
        HDX_TRY(hdx_sink_drain(out, err));
    }
    HDX_TRY(hdx_buffer_check(&self->offsets, err));
    HDX_TRY(hdx_sink_write(out, hdx_buffer_bytes(&self->offsets), err));
    HDX_TRY(hdx_sink_flush(out, err));
    return hdx_packer_end_section(self->packer, kind, count, err);
}

static hdx_status write_sections(catalog_writer *self, hdx_error *err)
{
    const hdx_catalog *catalog = self->catalog;
    HDX_TRY(write_set(self, HDX_CHAINS, &catalog->chains, make_chain, err));
    HDX_TRY(hdx_write_rows(self->packer, HDX_INLINED, (size_t)self->inlined_count, make_inlined,
                           self, err));
    HDX_TRY(write_set(self, HDX_DESCRIPTIONS, &catalog->symbols, make_description, err));
    HDX_TRY(write_list(self, HDX_STRINGS, &catalog->strings, put_string, err));
    HDX_TRY(write_list(self, HDX_BUILD_IDS, &catalog->build_ids, put_build_id, err));
    HDX_TRY(write_list(self, HDX_DATA, &catalog->data, put_datum, err));
    HDX_TRY(write_set(self, HDX_TIMELINE, &catalog->timeline, make_sample, err));
    HDX_TRY(write_set(self, HDX_NAMESAKES, &catalog->namesakes, make_namesake, err));
    return write_set(self, HDX_MODULES, &catalog->module_paths, make_module, err);
}

hdx_status hdx_write_catalog(const hdx_env *env, const hdx_catalog *catalog,
                             const hdx_numbering *numbering, hdx_packer *packer, hdx_error *err)
{
    catalog_writer self = {
        .catalog = catalog, .numbering = numbering, .packer = packer, .offsets.env = env};
    const hdx_status status = write_sections(&self, err);
    hdx_buffer_free(&self.offsets);
    return status;
}
