#include "heap/llvm/write_data.h"

#include "heap/llvm/layout.h"

typedef struct data_writer {
    const hdx_catalog *catalog;
    const hdx_datum *data; /* sorted by kind */
    const hdx_datum_location *locations;
    uint32_t location_count;
    uint32_t kind_starts[HDX_DATA_COLD_SYMBOL + 2];

    hdx_set indexed;  /* uint32_t: the catalog's strings that records refer to */
    hdx_buffer names; /* each followed by a separator */
    hdx_sink *out;
} data_writer;

static uint32_t count_of(const data_writer *self, hdx_data_kind kind)
{
    return self->kind_starts[kind + 1] - self->kind_starts[kind];
}

static void find_kinds(data_writer *self)
{
    uint32_t at = 0;
    for (uint64_t kind = 0; kind <= HDX_DATA_COLD_SYMBOL; kind++) {
        while (at < hdx_set_count(&self->catalog->data) && self->data[at].kind == kind)
            at++;
        self->kind_starts[kind + 1] = at;
    }
}

static hdx_status add_name(data_writer *self, uint32_t string, hdx_error *err)
{
    const char *name = hdx_catalog_string(self->catalog, string);
    if (strchr(name, HDX_NAME_SEPARATOR)) {
        const hdx_status status =
            hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                     "a data-access name contains the byte 0x01, which LLVM's format cannot hold");
        hdx_error_hint(
            err,
            "write .hdx or YAML, or leave data access out: hdx_merge_options.memprof_version 3");
        return status;
    }
    hdx_put_text(&self->names, name);
    hdx_put_u8(&self->names, HDX_NAME_SEPARATOR);
    return hdx_buffer_check(&self->names, err);
}

static hdx_status index_string(data_writer *self, uint32_t string, hdx_error *err)
{
    if (hdx_set_find(&self->indexed, &string, sizeof string) != HDX_NO_ID)
        return HDX_OK;
    HDX_TRY(hdx_set_add(self->names.env, &self->indexed, &string, sizeof string, NULL, err));
    return add_name(self, string, err);
}

static uint64_t index_of(const data_writer *self, uint32_t string)
{
    return hdx_set_find(&self->indexed, &string, sizeof string);
}

static hdx_status collect_names(data_writer *self, hdx_error *err)
{
    const hdx_datum *sampled = self->data + self->kind_starts[HDX_DATA_SAMPLED_SYMBOL];
    const hdx_datum *cold = self->data + self->kind_starts[HDX_DATA_COLD_SYMBOL];
    for (uint32_t i = 0; i < count_of(self, HDX_DATA_SAMPLED_SYMBOL); i++)
        HDX_TRY(index_string(self, (uint32_t)sampled[i].subject, err));
    for (uint32_t i = 0; i < self->location_count; i++)
        HDX_TRY(index_string(self, self->locations[i].file, err));
    for (uint32_t i = 0; i < count_of(self, HDX_DATA_COLD_SYMBOL); i++)
        HDX_TRY(add_name(self, (uint32_t)cold[i].subject, err));
    return HDX_OK;
}

/* The text is stored plain: not every clang is built with zlib. */
static hdx_status write_names(data_writer *self, hdx_error *err)
{
    hdx_buffer *out = &self->out->bytes;
    hdx_put_u64(out, hdx_set_count(&self->indexed));
    hdx_put_u64(out, count_of(self, HDX_DATA_COLD_SYMBOL));
    if (self->names.size == 0) {
        hdx_put_u64(out, 0);
        return HDX_OK;
    }
    const hdx_bytes text = {self->names.data, self->names.size - 1};
    uint8_t sizes[2 * HDX_MAX_VARINT_SIZE];
    const size_t used = (size_t)(hdx_store_varint(hdx_store_varint(sizes, text.size), 0) - sizes);
    hdx_put_u64(out, used + text.size);
    hdx_put_bytes(out, sizes, used);
    HDX_TRY(hdx_sink_write(self->out, text, err));
    hdx_put_padding(out, used + text.size);
    return HDX_OK;
}

static void put_cold_literals(const data_writer *self, hdx_buffer *out)
{
    const hdx_datum *cold = self->data + self->kind_starts[HDX_DATA_COLD_LITERAL];
    hdx_put_u64(out, count_of(self, HDX_DATA_COLD_LITERAL));
    for (uint32_t i = 0; i < count_of(self, HDX_DATA_COLD_LITERAL); i++)
        hdx_put_u64(out, cold[i].subject);
}

/* Gives where the locations of the next datum begin. */
static uint32_t put_locations(const data_writer *self, uint32_t datum, uint32_t first,
                              hdx_buffer *out)
{
    uint32_t end = first;
    while (end < self->location_count && self->locations[end].datum == datum)
        end++;
    hdx_put_u64(out, end - first);
    for (uint32_t i = first; i < end; i++) {
        hdx_put_u64(out, index_of(self, self->locations[i].file));
        hdx_put_u32(out, self->locations[i].line);
    }
    return end;
}

static hdx_status write_sampled(const data_writer *self, hdx_error *err)
{
    hdx_buffer *out = &self->out->bytes;
    const uint32_t count = self->kind_starts[HDX_DATA_COLD_LITERAL];
    hdx_put_u64(out, count);
    for (uint32_t i = 0, location = 0; i < count; i++) {
        const hdx_datum *datum = &self->data[i];
        const bool is_symbol = hdx_datum_is_symbol(datum);
        hdx_put_u64(out, is_symbol ? index_of(self, (uint32_t)datum->subject) : datum->subject);
        hdx_put_u8(out, !is_symbol);
        hdx_put_u64(out, self->catalog->data_counts.items[i]);
        location = put_locations(self, i, location, out);
        HDX_TRY(hdx_sink_drain(self->out, err));
    }
    return HDX_OK;
}

static hdx_status write_data(data_writer *self, hdx_error *err)
{
    find_kinds(self);
    HDX_TRY(collect_names(self, err));
    HDX_TRY(write_names(self, err));
    put_cold_literals(self, &self->out->bytes);
    return write_sampled(self, err);
}

hdx_status hdx_llvm_write_data(const hdx_catalog *catalog, hdx_sink *out, hdx_error *err)
{
    data_writer self = {.catalog = catalog,
                        .data = hdx_set_array(&catalog->data, hdx_datum),
                        .locations = hdx_set_array(&catalog->data_locations, hdx_datum_location),
                        .location_count = hdx_set_count(&catalog->data_locations),
                        .names.env = out->bytes.env,
                        .out = out};
    const hdx_status status = write_data(&self, err);
    hdx_set_free(out->bytes.env, &self.indexed);
    hdx_buffer_free(&self.names);
    return status;
}
