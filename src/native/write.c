#include "native/write.h"

#include "native/native.h"
#include "native/write_records.h"

enum {
    BATCH_SIZE = 2048,
    PAGE_SIZE = 8192
};

_Static_assert(BATCH_SIZE * (5 * HDX_MAX_CHAINS + HDX_QUANTITIES * HDX_MAX_VARINT_SIZE) <=
                   HDX_MAX_BLOCK_SIZE,
               "a batch of the deepest stacks must fit a block");

typedef struct writer {
    const hdx_env *env;
    const hdx_catalog *catalog;
    const hdx_native_shape *shape;
    hdx_packer *packer;
    hdx_records records;

    hdx_context_batch batch;
    hdx_context group; /* its first context, of which only the site and the owner are used */
    uint64_t group_start, context_count;
    uint64_t histogram_size, histogram_count;
    uint32_t fields_present, fields_absent;

    hdx_buffer offsets;   /* of the entries of the list at hand */
    size_t next_location; /* of the data-access entries */
} writer;

static hdx_status end_group(writer *self, hdx_error *err)
{
    const uint64_t first = self->group_start, count = self->context_count - first;
    self->group_start = self->context_count;
    return count ? hdx_records_add_group(&self->records, &self->group, first, count, err) : HDX_OK;
}

static hdx_status add_context(writer *self, const hdx_context *context, hdx_error *err)
{
    if (context->change == HDX_NEW_GROUP) {
        HDX_TRY(end_group(self, err));
        self->group = *context;
    }
    self->context_count++;
    const uint32_t fields = hdx_packed_fields(context->counters);
    self->fields_present |= fields;
    self->fields_absent |= HDX_FIELDS_ALL & ~fields;

    const hdx_bytes histogram = hdx_context_batch_add(&self->batch, context, self->histogram_size);
    if (histogram.size) {
        self->histogram_size += histogram.size;
        self->histogram_count++;
        HDX_TRY(hdx_packer_append(self->packer, HDX_HISTOGRAMS, histogram, err));
    }
    if (self->batch.count == self->shape->batch_size)
        return hdx_packer_add_batch(self->packer, &self->batch, err);
    return HDX_OK;
}

static hdx_status write_contexts(writer *self, hdx_source *source, hdx_error *err)
{
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(source, &context, err)) == HDX_OK)
        HDX_TRY(add_context(self, context, err));
    HDX_TRY(hdx_ended(status));
    HDX_TRY(end_group(self, err));
    if (self->batch.count)
        HDX_TRY(hdx_packer_add_batch(self->packer, &self->batch, err));
    return hdx_packer_end_section(self->packer, HDX_HISTOGRAMS, self->histogram_count, err);
}

static void put_chain(writer *self, uint32_t id, hdx_buffer *out)
{
    const hdx_chain chain = hdx_catalog_chain(self->catalog, id);
    for (size_t i = 0; i < chain.length; i++) {
        const hdx_frame frame = hdx_catalog_frame(self->catalog, chain.frames[i]);
        hdx_put_u64(out, frame.function);
        hdx_put_varint(out, frame.line_offset);
        hdx_put_varint(out, (uint64_t)frame.column << 1 | frame.is_inline);
    }
}

static void put_string(writer *self, uint32_t id, hdx_buffer *out)
{
    hdx_put_text(out, hdx_catalog_string(self->catalog, id));
}

static void put_build_id(writer *self, uint32_t id, hdx_buffer *out)
{
    hdx_put_varint(out, hdx_set_array(&self->catalog->build_ids, uint32_t)[id]);
}

static void put_datum(writer *self, uint32_t id, hdx_buffer *out)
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

static hdx_status write_list(writer *self, hdx_section_kind kind, const hdx_set *members,
                             void (*put_entry)(writer *, uint32_t, hdx_buffer *), hdx_error *err)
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

static void put_double(hdx_buffer *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    hdx_put_u64(out, bits);
}

static void put_traits(hdx_buffer *out, const hdx_traits *traits)
{
    hdx_put_varint(out, traits->flags);
    for (size_t i = 0; i < HDX_COUNT_OF(traits->tallies); i++)
        hdx_put_varint(out, traits->tallies[i]);
    if (traits->flags & HDX_TRAIT_PRUNED) {
        put_double(out, traits->pruned_at.cold_lifetime);
        put_double(out, traits->pruned_at.cold_density);
        put_double(out, traits->pruned_at.hot_density);
        hdx_put_u8(out, traits->pruned_at.use_hot_hints);
    }
}

static hdx_status write_summary(writer *self, uint64_t record_count, hdx_error *err)
{
    hdx_sink *out = hdx_packer_sink(self->packer, HDX_SUMMARY);
    hdx_put_varint(&out->bytes, self->shape->batch_size);
    hdx_put_varint(&out->bytes, record_count);
    hdx_put_varint(&out->bytes, self->fields_present);
    hdx_put_varint(&out->bytes, self->fields_absent);
    put_traits(&out->bytes, &self->catalog->traits);
    HDX_TRY(hdx_sink_flush(out, err));
    return hdx_packer_end_section(self->packer, HDX_SUMMARY, 1, err);
}

static hdx_status write_file(writer *self, hdx_writing *writing, hdx_error *err)
{
    const hdx_catalog *catalog = self->catalog;
    HDX_TRY(hdx_packer_new(self->env, self->shape, writing->threads, writing->sink, &self->packer,
                           err));
    HDX_TRY(write_contexts(self, writing->source, err));
    HDX_TRY(write_list(self, HDX_CHAINS, &catalog->chains, put_chain, err));
    HDX_TRY(write_list(self, HDX_STRINGS, &catalog->strings, put_string, err));
    HDX_TRY(hdx_records_write(&self->records, self->packer, &writing->record_count, err));
    HDX_TRY(write_list(self, HDX_BUILD_IDS, &catalog->build_ids, put_build_id, err));
    HDX_TRY(write_list(self, HDX_DATA, &catalog->data, put_datum, err));
    HDX_TRY(write_summary(self, writing->record_count, err));
    return hdx_packer_finish(self->packer, err);
}

hdx_status hdx_native_write_shaped(hdx_writing *writing, const hdx_native_shape *shape,
                                   hdx_error *err)
{
    const hdx_env *env = writing->env;
    const hdx_catalog *catalog = writing->source->catalog;
    writer self = {.env = env,
                   .catalog = catalog,
                   .shape = shape,
                   .records = {.env = env, .catalog = catalog},
                   .batch = hdx_context_batch_new(env),
                   .offsets.env = env};
    writing->version = HDX_NATIVE_VERSION;
    const hdx_status status = write_file(&self, writing, err);
    hdx_packer_free(self.packer);
    hdx_records_free(&self.records);
    hdx_context_batch_free(&self.batch);
    hdx_buffer_free(&self.offsets);
    return status;
}

hdx_status hdx_native_write(hdx_writing *writing, hdx_error *err)
{
    const hdx_native_shape usual = {BATCH_SIZE, PAGE_SIZE, .is_compressed = true};
    return hdx_native_write_shaped(writing, &usual, err);
}
