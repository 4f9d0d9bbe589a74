#include "samples/binary/write.h"

#include "samples/binary/deflate.h"
#include "samples/binary/encode.h"
#include "samples/binary/layout.h"

typedef enum selection {
    ALL,
    NESTED,
    FLAT
} selection;

typedef struct offset_entry {
    uint64_t key_index, offset;
} offset_entry;

typedef struct writer {
    hdx_samples_encoder encoder;
    hdx_samples_sections_options options;

    /* Of the section at hand. */
    selection selection;
    hdx_sink *out;
    uint64_t start;
    HDX_VEC(offset_entry) offsets; /* of the last that had functions */
} writer;

static bool has_inlined_calls(const hdx_samples_function *function)
{
    for (size_t i = 1; i < function->nodes.count; i++)
        if (function->nodes.items[i].kind == HDX_NODE_BODY)
            return true;
    return false;
}

static hdx_status write_function(void *context, hdx_samples_function *function, hdx_error *err)
{
    writer *self = context;
    if (self->selection != ALL && has_inlined_calls(function) != (self->selection == NESTED))
        return HDX_OK;
    uint32_t key_index;
    HDX_TRY(hdx_samples_key_index(&self->encoder, function, &key_index, err));
    const offset_entry entry = {key_index, hdx_sink_offset(self->out) - self->start};
    HDX_TRY(hdx_vec_push(function->env, &self->offsets, entry, err));
    return hdx_samples_write_function(&self->encoder, function, key_index, self->out, err);
}

static hdx_status write_functions(void *context, hdx_sink *out, hdx_error *err)
{
    writer *self = context;
    self->out = out;
    self->start = hdx_sink_offset(out);
    self->offsets.count = 0;
    return hdx_samples_profile_walk(self->encoder.profile, write_function, self, err);
}

static hdx_status write_summary(void *context, hdx_sink *out, hdx_error *err)
{
    hdx_samples_put_summary(&((writer *)context)->encoder, &out->bytes);
    return hdx_sink_drain(out, err);
}

static hdx_status write_names(void *context, hdx_sink *out, hdx_error *err)
{
    return hdx_samples_write_names(&((writer *)context)->encoder, out, err);
}

static hdx_status write_contexts(void *context, hdx_sink *out, hdx_error *err)
{
    return hdx_samples_write_contexts(&((writer *)context)->encoder, out, err);
}

static hdx_status write_symbols(void *context, hdx_sink *out, hdx_error *err)
{
    const hdx_set *symbols = ((writer *)context)->encoder.profile->symbols;
    return hdx_sink_write(out, (hdx_bytes){symbols->bytes.items, symbols->bytes.count}, err);
}

static hdx_status write_offsets(void *context, hdx_sink *out, hdx_error *err)
{
    writer *self = context;
    if (self->encoder.flags & HDX_SAMPLES_CONTEXTS)
        hdx_vec_sort(&self->offsets, hdx_compare_u64);
    hdx_put_varint(&out->bytes, self->offsets.count);
    for (size_t i = 0; i < self->offsets.count; i++) {
        hdx_put_varint(&out->bytes, self->offsets.items[i].key_index);
        hdx_put_varint(&out->bytes, self->offsets.items[i].offset);
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return HDX_OK;
}

static hdx_status write_metadata_of(void *context, hdx_samples_function *function, hdx_error *err)
{
    writer *self = context;
    uint32_t key_index;
    HDX_TRY(hdx_samples_key_index(&self->encoder, function, &key_index, err));
    return hdx_samples_write_metadata(&self->encoder, function, key_index, self->out, err);
}

static hdx_status write_metadata(void *context, hdx_sink *out, hdx_error *err)
{
    writer *self = context;
    if (!(self->encoder.flags & (HDX_SAMPLES_PROBES | HDX_SAMPLES_ATTRIBUTES)) ||
        self->encoder.profile->keeps_builds)
        return HDX_OK;
    self->out = out;
    return hdx_samples_profile_walk(self->encoder.profile, write_metadata_of, self, err);
}

/* The sections in the order of the file. In the table, offsets come before their functions. */
typedef struct planned_section {
    hdx_samples_section_type type;
    unsigned entry;
    hdx_samples_section_fn write;
    selection selection;
} planned_section;

static const planned_section default_plan[] = {
    {HDX_SECTION_SUMMARY, 0, write_summary, ALL},
    {HDX_SECTION_NAMES, 1, write_names, ALL},
    {HDX_SECTION_CONTEXTS, 2, write_contexts, ALL},
    {HDX_SECTION_FUNCTIONS, 4, write_functions, ALL},
    {HDX_SECTION_SYMBOLS, 5, write_symbols, ALL},
    {HDX_SECTION_OFFSETS, 3, write_offsets, ALL},
    {HDX_SECTION_METADATA, 6, write_metadata, ALL},
};

static const planned_section split_plan[] = {
    {HDX_SECTION_SUMMARY, 0, write_summary, ALL},
    {HDX_SECTION_NAMES, 1, write_names, ALL},
    {HDX_SECTION_FUNCTIONS, 3, write_functions, NESTED},
    {HDX_SECTION_OFFSETS, 2, write_offsets, NESTED},
    {HDX_SECTION_FUNCTIONS, 5, write_functions, FLAT},
    {HDX_SECTION_OFFSETS, 4, write_offsets, FLAT},
    {HDX_SECTION_SYMBOLS, 6, write_symbols, ALL},
    {HDX_SECTION_METADATA, 7, write_metadata, ALL},
};

static uint64_t flags_of(const writer *self, const planned_section *section)
{
    const uint32_t ours = self->encoder.flags;
    uint64_t flags = self->options.compresses ? HDX_SECTION_COMPRESSED : 0;
    if (section->selection == FLAT)
        flags |= HDX_SECTION_FLAT;
    for (size_t i = 0; i < HDX_COUNT_OF(hdx_samples_stored_flags); i++) {
        const struct hdx_samples_stored_flag *stored = &hdx_samples_stored_flags[i];
        if (stored->type == section->type && ours & stored->flag)
            flags |= stored->bit;
    }
    if (section->type == HDX_SECTION_NAMES && ours & HDX_SAMPLES_MD5)
        flags |= HDX_NAMES_FIXED_SIZE;
    if (section->type == HDX_SECTION_OFFSETS && ours & HDX_SAMPLES_CONTEXTS)
        flags |= HDX_OFFSETS_ORDERED;
    return flags;
}

static hdx_status write_section(writer *self, const planned_section *section, hdx_sink *out,
                                uint8_t *entry, hdx_error *err)
{
    const uint64_t start = hdx_sink_offset(out);
    self->selection = section->selection;
    HDX_TRY(self->options.compresses
                ? hdx_samples_deflate(self->encoder.profile->spool, section->write, self, out, err)
                : section->write(self, out, err));
    const uint64_t words[] = {section->type, flags_of(self, section), start,
                              hdx_sink_offset(out) - start};
    for (size_t i = 0; i < HDX_COUNT_OF(words); i++)
        hdx_store_u64(entry + i * sizeof *words, words[i]);
    return HDX_OK;
}

static void put_header(const writer *self, hdx_buffer *out, unsigned kind)
{
    hdx_put_varint(out, HDX_SAMPLES_MAGIC | kind);
    hdx_put_varint(out, self->encoder.profile->keeps_builds ? HDX_SAMPLES_VERSION_WITH_BUILDS
                                                            : HDX_SAMPLES_VERSION);
}

static hdx_status write_extensible(writer *self, hdx_sink *out, hdx_error *err)
{
    const bool splits = self->options.splits;
    const planned_section *plan = splits ? split_plan : default_plan;
    const size_t count = splits ? HDX_COUNT_OF(split_plan) : HDX_COUNT_OF(default_plan);
    uint8_t table[HDX_COUNT_OF(split_plan)][HDX_SECTION_ENTRY_SIZE];
    put_header(self, &out->bytes, HDX_SAMPLES_EXTENSIBLE);
    hdx_put_u64(&out->bytes, count);
    const uint64_t table_offset = hdx_sink_offset(out);
    hdx_put_zeros(&out->bytes, count * sizeof *table);
    for (size_t i = 0; i < count; i++)
        HDX_TRY(write_section(self, &plan[i], out, table[plan[i].entry], err));
    return hdx_sink_patch(out, table_offset, (hdx_bytes){(uint8_t *)table, count * sizeof *table},
                          err);
}

static hdx_status write_plain(writer *self, hdx_sink *out, hdx_error *err)
{
    put_header(self, &out->bytes, HDX_SAMPLES_PLAIN);
    HDX_TRY(write_summary(self, out, err));
    HDX_TRY(write_names(self, out, err));
    return write_functions(self, out, err);
}

static hdx_status run(writer *self, hdx_status (*write)(writer *, hdx_sink *, hdx_error *),
                      const hdx_samples_profile *profile, hdx_sink *out, hdx_error *err)
{
    hdx_status status = hdx_samples_encoder_open(profile, &self->encoder, err);
    if (status == HDX_OK)
        status = write(self, out, err);
    hdx_samples_encoder_close(&self->encoder);
    hdx_vec_free(profile->env, &self->offsets);
    return status;
}

hdx_status hdx_samples_write_plain(const hdx_samples_profile *profile, hdx_sink *out,
                                   hdx_error *err)
{
    return run(&(writer){.selection = ALL}, write_plain, profile, out, err);
}

hdx_status hdx_samples_write_extensible(const hdx_samples_profile *profile,
                                        hdx_samples_sections_options options, hdx_sink *out,
                                        hdx_error *err)
{
    return run(&(writer){.options = options}, write_extensible, profile, out, err);
}
