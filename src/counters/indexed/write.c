#include "counters/indexed/write.h"

#include "counters/indexed/encode.h"
#include "counters/indexed/file.h"
#include "counters/model/finish.h"
#include "table/generator.h"

enum {
    WORD = 8
};

/* A bucket stays in the sink's buffer until it is whole, since its head counts its items. */
typedef struct table_writer {
    hdx_pgo_plan plan;
    hdx_table_directory directory;
    uint64_t bucket;
    size_t head_at, item_count; /* of that bucket */
    bool has_aliases;
} table_writer;

static hdx_status write_function(table_writer *self, const hdx_pgo_function *function,
                                 hdx_error *err)
{
    hdx_sink *out = self->directory.out;
    const uint64_t bucket = function->guid & (self->directory.bucket_count - 1);
    if (self->item_count == 0 || bucket != self->bucket) {
        HDX_TRY(hdx_sink_drain(out, err));
        HDX_TRY(hdx_table_begin_bucket(&self->directory, self->bucket = bucket, err));
        self->head_at = out->bytes.size;
        self->item_count = 0;
        hdx_table_put_bucket(&out->bytes, 0);
    }
    if (self->item_count++ == HDX_MAX_BUCKET_ITEMS)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL,
                        "more names fall into one hash bucket than the format's limit of %d",
                        HDX_MAX_BUCKET_ITEMS);
    HDX_TRY(hdx_pgo_encode_item(function, &self->plan, &out->bytes, &self->has_aliases, err));
    hdx_store_u16(out->bytes.data + self->head_at, (uint16_t)self->item_count);
    return HDX_OK;
}

static hdx_status write_functions(table_writer *self, hdx_pgo_source *source, hdx_error *err)
{
    hdx_status status;
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;) {
        if (!self->plan.is_partial)
            (void)hdx_pgo_function_order_sites(function);
        HDX_TRY(write_function(self, function, err));
    }
    return hdx_ended(status);
}

static void put_binary_ids(const hdx_set *ids, hdx_buffer *out)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < hdx_set_count(ids); i++)
        size += WORD + hdx_set_member(ids, i).size + -hdx_set_member(ids, i).size % WORD;
    hdx_put_u64(out, size);
    for (uint32_t i = 0; i < hdx_set_count(ids); i++) {
        const hdx_bytes id = hdx_set_member(ids, i);
        hdx_put_u64(out, id.size);
        hdx_put_bytes(out, id.data, id.size);
        hdx_put_padding(out, id.size);
    }
}

static void put_traces(const hdx_pgo_traces *traces, hdx_buffer *out)
{
    hdx_put_u64(out, traces->kept.count);
    hdx_put_u64(out, traces->stream_size);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const hdx_pgo_trace *trace = &traces->kept.items[i].trace;
        hdx_put_u64(out, trace->weight);
        hdx_put_u64(out, trace->length);
        for (size_t at = 0; at < trace->length; at++)
            hdx_put_u64(out, trace->functions[at]);
    }
}

/* They are left uncompressed, which any build of LLVM reads. */
static void put_vtable_names(const hdx_set *names, hdx_buffer *out)
{
    uint8_t head[2 * HDX_MAX_VARINT_SIZE];
    const size_t size = names->bytes.count ? names->bytes.count - 1 : 0;
    const size_t head_size =
        size ? (size_t)(hdx_store_varint(hdx_store_varint(head, size), 0) - head) : 0;
    hdx_put_u64(out, head_size + size);
    hdx_put_bytes(out, head, head_size);
    for (size_t i = 0; i < size; i++)
        hdx_put_u8(out, names->bytes.items[i] ? names->bytes.items[i] : HDX_NAME_SEPARATOR);
    hdx_put_padding(out, head_size + size);
}

static uint64_t remark_on(const table_writer *table, const hdx_pgo_metadata *metadata)
{
    if (table->plan.is_partial)
        return HDX_PGO_REMARK | HDX_PGO_IS_PARTIAL |
               (metadata->is_converted ? HDX_PGO_IS_CONVERTED : 0) |
               metadata->container << HDX_PGO_CONTAINER_SHIFT;
    return table->has_aliases && table->plan.version >= HDX_SINCE_CUT_HASHES
               ? HDX_PGO_REMARK | HDX_PGO_HAS_CUT_ALIASES
               : 0;
}

hdx_status hdx_pgo_write_indexed(hdx_pgo_source *source, const hdx_pgo_census *census,
                                 const hdx_pgo_metadata *metadata, hdx_pgo_plan plan,
                                 hdx_spool *spool, hdx_container_writer *container, hdx_error *err)
{
    hdx_sink *out = container->sink;
    const uint64_t kind =
        metadata->kind & (plan.version >= HDX_SINCE_TRACES ? HDX_PGO_KIND_BITS : ~HDX_PGO_TEMPORAL);
    hdx_container_begin(container, plan.version, kind);
    hdx_pgo_summary_put(&census->summaries[0].summary, &out->bytes);
    if (kind & HDX_PGO_CONTEXT_SENSITIVE)
        hdx_pgo_summary_put(&census->summaries[1].summary, &out->bytes);
    table_writer table = {
        .plan = plan,
        .directory = {.out = out, .spool = spool, .bucket_count = source->bucket_count}};
    const hdx_status status = write_functions(&table, source, err);
    HDX_TRY(hdx_table_end(&table.directory, census->names, status,
                          &container->header.counter_directory, err));
    container->header.remark = remark_on(&table, metadata);
    put_binary_ids(&metadata->binary_ids, &container->trailers[HDX_TRAILER_BINARY_IDS]);
    if (kind & HDX_PGO_TEMPORAL)
        put_traces(&metadata->traces, &container->trailers[HDX_TRAILER_TRACES]);
    if (hdx_trailer_count(plan.version) > HDX_TRAILER_VTABLE_NAMES)
        put_vtable_names(&metadata->vtable_names, &container->trailers[HDX_TRAILER_VTABLE_NAMES]);
    return HDX_OK;
}
