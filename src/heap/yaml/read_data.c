/* DataAccessProfiles. */
#include "heap/yaml/read.h"

#include "heap/yaml/variable.h"

typedef struct data_reader {
    hdx_yaml_in *in;
    hdx_catalog *catalog;
    hdx_buffer symbol, file;
    HDX_VEC(hdx_datum_location) locations; /* of the current record */
} data_reader;

static const char *canonical_symbol(hdx_buffer *symbol)
{
    symbol->size = hdx_variable_name_length(hdx_buffer_text(symbol));
    return hdx_buffer_text(symbol);
}

/* An empty name must be meant: it needs its quotes. */
static void read_symbol(data_reader *self)
{
    hdx_yaml_in *in = self->in;
    if (in->event.is_plain && in->event.text.size == 0)
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, in->event.place, "a symbol has no name");
    hdx_yaml_read_name(in, &self->symbol);
}

static void read_location(void *context)
{
    enum {
        FILE_NAME,
        LINE
    };
    static const hdx_yaml_shape shape = {.what = "a location", .keys = {"FileName", "Line"}};

    data_reader *self = context;
    hdx_yaml_in *in = self->in;
    hdx_datum_location location = {0};
    self->file.size = 0;
    for (hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape); hdx_yaml_next_key(in, &map);) {
        if (map.key == FILE_NAME)
            hdx_yaml_read_name(in, &self->file);
        else
            location.line = (uint32_t)hdx_yaml_read_number(in, UINT32_MAX);
    }
    const char *file = self->file.size ? hdx_buffer_text(&self->file) : "";
    HDX_YAML_DO(in, hdx_catalog_add_string(self->catalog, file, &location.file, in->err));
    HDX_YAML_DO(in, hdx_vec_push(in->env, &self->locations, location, in->err));
}

/* Of a literal with that `hash`, or else of the current symbol. */
static hdx_status add_sample(data_reader *self, const uint64_t *hash, uint64_t count,
                             hdx_error *err)
{
    hdx_catalog *catalog = self->catalog;
    hdx_datum datum = {HDX_DATA_SAMPLED_LITERAL, hash ? *hash : 0};
    uint32_t id;
    if (!hash) {
        HDX_TRY(hdx_catalog_add_string(catalog, canonical_symbol(&self->symbol), &id, err));
        datum = (hdx_datum){HDX_DATA_SAMPLED_SYMBOL, id};
    }
    HDX_TRY(hdx_catalog_add_datum(catalog, datum, count, &id, err));
    for (size_t i = 0; i < self->locations.count; i++) {
        hdx_datum_location *location = &self->locations.items[i];
        location->datum = id;
        HDX_TRY(hdx_set_add(catalog->env, &catalog->data_locations, location, sizeof *location,
                            NULL, err));
    }
    return HDX_OK;
}

static void read_sample(void *context)
{
    enum {
        SYMBOL,
        HASH,
        ACCESS_COUNT,
        LOCATIONS
    };
    static const hdx_yaml_shape shape = {"a sampled record",
                                         {"Symbol", "Hash", "AccessCount", "Locations"},
                                         .required = HDX_YAML_KEY(ACCESS_COUNT)};

    data_reader *self = context;
    hdx_yaml_in *in = self->in;
    uint64_t hash = 0, count = 0;
    self->symbol.size = self->locations.count = 0;
    hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape);
    while (hdx_yaml_next_key(in, &map)) {
        if (map.key == SYMBOL)
            read_symbol(self);
        else if (map.key == HASH)
            hash = hdx_yaml_read_number(in, UINT64_MAX);
        else if (map.key == ACCESS_COUNT)
            count = hdx_yaml_read_number(in, UINT64_MAX);
        else
            hdx_yaml_read_list(in, "a list of locations", read_location, self);
    }
    const bool has_hash = map.seen & HDX_YAML_KEY(HASH);
    if (has_hash ? self->symbol.size != 0 : !(map.seen & HDX_YAML_KEY(SYMBOL)))
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, map.place, "%s needs either a Symbol or a Hash",
                      shape.what);
    HDX_YAML_DO(in, add_sample(self, has_hash ? &hash : NULL, count, in->err));
}

static void read_cold_symbol(void *context)
{
    data_reader *self = context;
    hdx_yaml_in *in = self->in;
    read_symbol(self);
    const hdx_data_entry entry = {.kind = HDX_DATA_COLD_SYMBOL,
                                  .symbol = canonical_symbol(&self->symbol)};
    HDX_YAML_DO(in, hdx_catalog_add_data_entry(self->catalog, &entry, in->err));
}

static void read_cold_hash(void *context)
{
    data_reader *self = context;
    const hdx_data_entry entry = {.kind = HDX_DATA_COLD_LITERAL,
                                  .hash = hdx_yaml_read_number(self->in, UINT64_MAX)};
    HDX_YAML_DO(self->in, hdx_catalog_add_data_entry(self->catalog, &entry, self->in->err));
}

void hdx_yaml_read_data(hdx_yaml_in *in, hdx_catalog *catalog)
{
    static void (*const readers[])(void *) = {read_sample, read_cold_symbol, read_cold_hash};
    static const hdx_yaml_shape shape = {
        .what = "a data-access profile",
        .keys = {"SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"}};

    data_reader self = {.in = in, .catalog = catalog, .symbol.env = in->env, .file.env = in->env};
    for (hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape); hdx_yaml_next_key(in, &map);)
        hdx_yaml_read_list(in, "a list", readers[map.key], &self);
    hdx_buffer_free(&self.symbol);
    hdx_buffer_free(&self.file);
    hdx_vec_free(in->env, &self.locations);
}
