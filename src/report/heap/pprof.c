/* Writes pprof's format: a gzipped Profile message. Protocol Buffers merges messages that follow
   each other, so the profile streams out as many small ones. A location is an inline chain. */
#include "report/heap/export.h"

#include <pprof.pb-c.h>

#define ZLIB_CONST
#include <zlib.h>

typedef Hdx__Pprof__Profile profile_message;

enum {
    MAPPING_ID = 1,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_MEMORY_LEVEL = 8,
    GZIP_LEVEL = 4,
    PIECE_SIZE = 1 << 16
};

typedef struct pprof_writer {
    hdx_report *report;
    hdx_view *view;
    z_stream gzip;
    hdx_buffer plain;
    hdx_set strings; /* those that were written */
    HDX_VEC(Hdx__Pprof__Line) lines;
    HDX_VEC(Hdx__Pprof__Line *) line_pointers;
} pprof_writer;

static hdx_status compress_plain(pprof_writer *self, int flush, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(&self->plain, err));
    hdx_buffer *out = self->report->out;
    self->gzip.next_in = self->plain.data;
    self->gzip.avail_in = (uInt)self->plain.size;
    self->plain.size = 0;
    do {
        self->gzip.next_out = hdx_buffer_reserve(out, PIECE_SIZE);
        self->gzip.avail_out = PIECE_SIZE;
        if (!self->gzip.next_out)
            return hdx_fail_memory(err);
        (void)deflate(&self->gzip, flush); /* with room to write to, it cannot fail */
        hdx_buffer_end_at(out, self->gzip.next_out);
        HDX_TRY(hdx_sink_drain(self->report->sink, err));
    } while (self->gzip.avail_out == 0);
    return HDX_OK;
}

static hdx_status emit(pprof_writer *self, const profile_message *part, hdx_error *err)
{
    uint8_t *room = hdx_buffer_extend(&self->plain, hdx__pprof__profile__get_packed_size(part));
    if (!room)
        return hdx_fail_memory(err);
    (void)hdx__pprof__profile__pack(part, room);
    return self->plain.size < PIECE_SIZE ? HDX_OK : compress_plain(self, Z_NO_FLUSH, err);
}

static hdx_status emit_string(pprof_writer *self, const char *text, int64_t *index, hdx_error *err)
{
    const uint32_t known = hdx_set_count(&self->strings);
    uint32_t id;
    HDX_TRY(hdx_set_add(self->report->env, &self->strings, text, strlen(text), &id, err));
    *index = id;
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_string_table = 1;
    part.string_table = (char *[]){(char *)text};
    return id == known ? emit(self, &part, err) : HDX_OK;
}

static hdx_status emit_sample_type(pprof_writer *self, unsigned measure, hdx_error *err)
{
    Hdx__Pprof__ValueType type = HDX__PPROF__VALUE_TYPE__INIT;
    HDX_TRY(emit_string(self, hdx_measures[measure].pprof_type, &type.type, err));
    HDX_TRY(emit_string(self, hdx_measures[measure].pprof_unit, &type.unit, err));
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_sample_type = 1;
    part.sample_type = (Hdx__Pprof__ValueType *[]){&type};
    if (measure == self->report->options.measure)
        part.default_sample_type = type.type;
    return emit(self, &part, err);
}

/* It tells pprof that there is nothing left to symbolize. */
static hdx_status emit_mapping(pprof_writer *self, hdx_error *err)
{
    Hdx__Pprof__Mapping mapping = HDX__PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_mapping = 1;
    part.mapping = (Hdx__Pprof__Mapping *[]){&mapping};
    return emit(self, &part, err);
}

static hdx_status emit_function(pprof_writer *self, size_t index, hdx_error *err)
{
    const hdx_names *names = &self->view->names;
    const hdx_name *name = &names->list.items[index];
    Hdx__Pprof__Function function = HDX__PPROF__FUNCTION__INIT;
    function.id = index + 1;
    function.start_line = name->line;
    HDX_TRY(emit_string(self, hdx_names_text(names, name->label), &function.name, err));
    /* Given the same name twice, pprof would cut from it whatever looks like C++. */
    if (name->symbol != name->label)
        HDX_TRY(emit_string(self, hdx_names_text(names, name->symbol), &function.system_name, err));
    HDX_TRY(emit_string(self, hdx_names_text(names, name->file), &function.filename, err));
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_function = 1;
    part.function = (Hdx__Pprof__Function *[]){&function};
    return emit(self, &part, err);
}

static hdx_status emit_location(pprof_writer *self, uint32_t id, hdx_error *err)
{
    const hdx_names *names = &self->view->names;
    const hdx_chain chain = hdx_catalog_chain(names->catalog, id);
    HDX_TRY(hdx_vec_reserve(self->report->env, &self->lines, chain.length, err));
    HDX_TRY(hdx_vec_reserve(self->report->env, &self->line_pointers, chain.length, err));
    for (size_t i = 0; i < chain.length; i++) {
        const hdx_place place = hdx_place_of_frame(names, chain.frames[i]);
        Hdx__Pprof__Line *line = self->line_pointers.items[i] = &self->lines.items[i];
        hdx__pprof__line__init(line);
        line->function_id = (uint64_t)names->of_frame.items[chain.frames[i]] + 1;
        line->line = place.line;
        line->column = place.frame.column;
    }
    Hdx__Pprof__Location location = HDX__PPROF__LOCATION__INIT;
    location.id = (uint64_t)id + 1;
    location.mapping_id = MAPPING_ID;
    location.n_line = chain.length;
    location.line = self->line_pointers.items;
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_location = 1;
    part.location = (Hdx__Pprof__Location *[]){&location};
    return emit(self, &part, err);
}

static hdx_status emit_sample(pprof_writer *self, const hdx_sample *from, hdx_error *err)
{
    uint64_t locations[HDX_MAX_CHAINS];
    int64_t values[HDX_MEASURE_KINDS];
    Hdx__Pprof__Sample sample = HDX__PPROF__SAMPLE__INIT;
    sample.location_id = locations;
    for (uint32_t depth = 0; depth <= from->stack.caller_count; depth++)
        locations[sample.n_location_id++] = (uint64_t)hdx_stack_chain(&from->stack, depth) + 1;
    sample.value = values;
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(self->view->measures, measure))
            values[sample.n_value++] = (int64_t)HDX_MIN(from->sums.of[measure], INT64_MAX);

    Hdx__Pprof__Label class = HDX__PPROF__LABEL__INIT;
    HDX_TRY(emit_string(self, "class", &class.key, err));
    HDX_TRY(emit_string(self, hdx_class_name(&from->sums), &class.str, err));
    sample.n_label = class.str != 0;
    sample.label = (Hdx__Pprof__Label *[]){&class};

    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_sample = 1;
    part.sample = (Hdx__Pprof__Sample *[]){&sample};
    return emit(self, &part, err);
}

static hdx_status emit_profile(pprof_writer *self, hdx_error *err)
{
    hdx_view *view = self->view;
    int64_t empty; /* the first string must be */
    HDX_TRY(emit_string(self, "", &empty, err));
    for (unsigned measure = 0; measure < HDX_MEASURE_KINDS; measure++)
        if (hdx_has_measure(view->measures, measure))
            HDX_TRY(emit_sample_type(self, measure, err));
    HDX_TRY(emit_mapping(self, err));
    for (size_t i = 0; i < view->names.list.count; i++)
        HDX_TRY(emit_function(self, i, err));
    for (uint32_t id = 0; id < hdx_set_count(&view->catalog->chains); id++)
        HDX_TRY(emit_location(self, id, err));
    const hdx_sample *sample;
    hdx_status status;
    while ((status = hdx_view_next(view, &sample, err)) == HDX_OK)
        HDX_TRY(emit_sample(self, sample, err));
    return status == HDX_END ? compress_plain(self, Z_FINISH, err) : status;
}

hdx_status hdx_export_pprof(hdx_report *report, hdx_view *view, hdx_error *err)
{
    pprof_writer self = {.report = report, .view = view, .plain.env = report->env};
    if (deflateInit2(&self.gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return hdx_fail_memory(err);
    const hdx_status status = emit_profile(&self, err);
    (void)deflateEnd(&self.gzip);
    hdx_buffer_free(&self.plain);
    hdx_set_free(report->env, &self.strings);
    hdx_vec_free(report->env, &self.lines);
    hdx_vec_free(report->env, &self.line_pointers);
    return status;
}
