/* Lays out the MemProf section. Its header and summary are patched in last. */
#include "heap/llvm/write.h"

#include "heap/llvm/write_data.h"
#include "heap/llvm/write_gather.h"

typedef struct writer {
    const hdx_llvm_options *options;
    hdx_source *source;
    hdx_sink *out;
    hdx_llvm_layout layout;
    hdx_llvm_stacks stacks;
    hdx_llvm_records records;
    uint64_t offsets[HDX_LLVM_MAX_OFFSETS];
    uint64_t summary[HDX_LLVM_SUMMARY_WORDS];
} writer;

static hdx_status gather(writer *self, hdx_error *err)
{
    return hdx_llvm_gather(self->source, self->options, &self->stacks, &self->records,
                           self->summary, err);
}

static hdx_status write_with_tables(writer *self, hdx_error *err)
{
    hdx_sink *out = self->out;
    uint64_t *offsets = self->offsets;
    HDX_TRY(gather(self, err));
    HDX_TRY(hdx_llvm_write_records(&self->records, out, &offsets[HDX_LLVM_RECORD_TABLE], err));
    offsets[HDX_LLVM_FRAME_PAYLOAD] = hdx_sink_offset(out);
    HDX_TRY(hdx_llvm_write_frame_table(&self->stacks, out, &offsets[HDX_LLVM_FRAME_TABLE], err));
    if (self->layout.dialect->reference_size == 0)
        return HDX_OK;
    offsets[HDX_LLVM_STACK_PAYLOAD] = hdx_sink_offset(out);
    return hdx_llvm_write_stack_table(&self->stacks, out, &offsets[HDX_LLVM_STACK_TABLE], err);
}

static hdx_status write_with_arrays(writer *self, hdx_error *err)
{
    hdx_sink *out = self->out;
    uint64_t *offsets = self->offsets;
    HDX_TRY(hdx_llvm_write_frame_array(&self->stacks, out, err));
    offsets[HDX_LLVM_STACK_ARRAY] = hdx_sink_offset(out);
    HDX_TRY(gather(self, err));
    HDX_TRY(hdx_llvm_array_finish(&self->stacks.array, err));
    offsets[HDX_LLVM_ARRAY_RECORD_PAYLOAD] = hdx_sink_offset(out);
    HDX_TRY(
        hdx_llvm_write_records(&self->records, out, &offsets[HDX_LLVM_ARRAY_RECORD_TABLE], err));
    const hdx_catalog *catalog = self->source->catalog;
    if (!self->layout.dialect->has_extras || hdx_set_count(&catalog->data) == 0)
        return HDX_OK;
    offsets[HDX_LLVM_DATA_ACCESS] = hdx_sink_offset(out);
    return hdx_llvm_write_data(catalog, out, err);
}

static void put_schema(uint32_t ids, hdx_buffer *out)
{
    hdx_put_u64(out, (uint64_t)__builtin_popcount(ids));
    for (hdx_field field; (field = hdx_take_field(&ids));)
        hdx_put_u64(out, field);
}

/* Gives where the words are. */
static uint64_t leave_room(hdx_sink *out, size_t word_count)
{
    const uint64_t offset = hdx_sink_offset(out);
    hdx_put_zeros(&out->bytes, word_count * sizeof(uint64_t));
    return offset;
}

static hdx_status write_section(writer *self, hdx_error *err)
{
    const hdx_llvm_dialect *dialect = self->layout.dialect;
    hdx_sink *out = self->out;
    if (self->layout.section_version > 0)
        hdx_put_u64(&out->bytes, self->layout.section_version);
    const uint64_t offsets_at = leave_room(out, dialect->offset_count);
    const size_t summary_words = dialect->has_extras ? HDX_LLVM_SUMMARY_WORDS : 0;
    if (summary_words)
        hdx_put_u32(&out->bytes, HDX_LLVM_SUMMARY_WORDS);
    const uint64_t summary_at = leave_room(out, summary_words);
    put_schema(self->layout.schema.ids, &out->bytes);
    HDX_TRY(dialect->has_arrays ? write_with_arrays(self, err) : write_with_tables(self, err));
    if (summary_words)
        HDX_TRY(hdx_patch_words(out, summary_at, self->summary, summary_words, err));
    return hdx_patch_words(out, offsets_at, self->offsets, dialect->offset_count, err);
}

static hdx_status write_file(writer *self, hdx_error *err)
{
    hdx_container_writer own = {.sink = self->out};
    hdx_container_writer *container = self->options->container ? self->options->container : &own;
    hdx_container_begin_without_counters(container, self->layout.container_version);
    container->header.memprof = hdx_sink_offset(self->out);
    return hdx_container_end(&own, write_section(self, err), err);
}

hdx_status hdx_llvm_write(hdx_writing *writing, hdx_spool *spool, const hdx_llvm_options *options,
                          hdx_error *err)
{
    const hdx_catalog *catalog = writing->source->catalog;
    writer self = {.options = options, .source = writing->source, .out = writing->sink};
    HDX_TRY(hdx_llvm_choose_layout(writing->env, options, catalog, &self.layout, err));
    hdx_llvm_stacks_init(&self.stacks, self.layout.dialect, catalog, spool, self.out);
    self.records =
        (hdx_llvm_records){.env = writing->env, .layout = &self.layout, .stacks = &self.stacks};
    const hdx_status status = write_file(&self, err);
    writing->version = self.layout.section_version;
    writing->record_count = self.records.all.count;
    hdx_llvm_records_free(&self.records);
    hdx_llvm_stacks_free(&self.stacks);
    return status;
}
