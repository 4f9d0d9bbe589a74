#include "heap/hdx/write.h"

#include "heap/hdx/native.h"
#include "heap/hdx/write_catalog.h"
#include "heap/hdx/write_records.h"
#include "heap/hdx/write_rows.h"

/* A look-up decodes the batches that its contexts are in. Small groups therefore share small
   batches, and only a large group fills large ones, which compress better. */
enum {
    SMALL_BATCH_SIZE = 64,
    SHARED_BATCH_SIZE = 256,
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

    hdx_context_batch batch;
    hdx_u64_vec batch_starts;
    hdx_group_vec groups;
    hdx_numbering numbering;
    uint64_t context_count;
    uint64_t histogram_size, histogram_count;
    uint32_t fields_present, fields_absent;
} writer;

static bool batch_ends_before(const writer *self, const hdx_context *context)
{
    const size_t count = self->batch.count;
    if (count == self->shape->batch_size)
        return true;
    if (context->change == HDX_NEW_GROUP)
        return count >= SMALL_BATCH_SIZE;
    return count >= SHARED_BATCH_SIZE && self->batch.group_size < count;
}

static hdx_status end_batch(writer *self, hdx_error *err)
{
    if (self->batch_starts.count == 0)
        HDX_TRY(hdx_vec_push(self->env, &self->batch_starts, 0, err));
    HDX_TRY(hdx_vec_push(self->env, &self->batch_starts, self->context_count, err));
    return hdx_packer_add_batch(self->packer, &self->batch, err);
}

static hdx_status add_context(writer *self, const hdx_context *context, hdx_error *err)
{
    if (batch_ends_before(self, context))
        HDX_TRY(end_batch(self, err));
    if (context->change == HDX_NEW_GROUP) {
        const hdx_group group = {context->owner, self->context_count, context->stack.site,
                                 context->is_explicit};
        HDX_TRY(hdx_vec_push(self->env, &self->groups, group, err));
    }
    self->context_count++;
    const uint32_t fields = hdx_packed_fields(context->counters);
    self->fields_present |= fields;
    self->fields_absent |= HDX_FIELDS_EVERY & ~fields;

    const hdx_bytes histogram = hdx_context_batch_add(&self->batch, context, self->histogram_size);
    if (histogram.size == 0)
        return HDX_OK;
    self->histogram_size += histogram.size;
    self->histogram_count++;
    return hdx_packer_append(self->packer, HDX_HISTOGRAMS, histogram, err);
}

static hdx_status write_contexts(writer *self, hdx_source *source, hdx_error *err)
{
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(source, &context, err)) == HDX_OK)
        HDX_TRY(add_context(self, context, err));
    HDX_TRY(hdx_ended(status));
    if (self->batch.count)
        HDX_TRY(end_batch(self, err));
    HDX_TRY(hdx_packer_end_section(self->packer, HDX_HISTOGRAMS, self->histogram_count, err));
    return hdx_write_numbers(self->packer, HDX_BATCHES, &self->batch_starts, err);
}

static hdx_status write_functions(writer *self, uint64_t *record_count, hdx_error *err)
{
    HDX_TRY(hdx_number_functions(self->env, self->catalog, &self->groups, &self->numbering, err));
    const hdx_records records = {self->env, self->catalog, &self->numbering, &self->groups,
                                 self->context_count};
    HDX_TRY(hdx_write_records(&records, self->packer, record_count, err));
    hdx_vec_free(self->env, &self->groups);
    return hdx_write_numbers(self->packer, HDX_GUIDS, &self->numbering.guids, err);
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
    HDX_TRY(hdx_packer_new(self->env, self->shape, writing->threads, writing->sink, &self->packer,
                           err));
    HDX_TRY(write_contexts(self, writing->source, err));
    HDX_TRY(write_functions(self, &writing->record_count, err));
    HDX_TRY(hdx_write_catalog(self->env, self->catalog, &self->numbering, self->packer, err));
    HDX_TRY(write_summary(self, writing->record_count, err));
    return hdx_packer_finish(self->packer, err);
}

hdx_status hdx_native_write_shaped(hdx_writing *writing, const hdx_native_shape *shape,
                                   hdx_error *err)
{
    const hdx_env *env = writing->env;
    writer self = {.env = env,
                   .catalog = writing->source->catalog,
                   .shape = shape,
                   .batch = hdx_context_batch_new(env)};
    writing->version = HDX_NATIVE_VERSION;
    const hdx_status status = write_file(&self, writing, err);
    hdx_packer_free(self.packer);
    hdx_context_batch_free(&self.batch);
    hdx_vec_free(env, &self.batch_starts);
    hdx_vec_free(env, &self.groups);
    hdx_numbering_free(env, &self.numbering);
    return status;
}

hdx_status hdx_native_write(hdx_writing *writing, hdx_error *err)
{
    const hdx_native_shape usual = {BATCH_SIZE, PAGE_SIZE, .is_compressed = true};
    return hdx_native_write_shaped(writing, &usual, err);
}
