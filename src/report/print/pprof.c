/* Protocol Buffers merges messages that follow each other, so the profile streams out as many small
   ones. */
#include "report/print/pprof.h"

#include "base/set.h"

#include <pprof.pb-c.h>

#define ZLIB_CONST
#include <zlib.h>

typedef Hdx__Pprof__Profile profile_message;

enum {
    MAPPING_ID = 1,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
    GZIP_MEMORY_LEVEL = 8,
    GZIP_LEVEL = 4,
    GZIP_UNIX = 3,
    PIECE_SIZE = 1 << 16
};

struct hdx_pprof {
    hdx_report *report;
    z_stream gzip;
    gz_header gzip_header;
    hdx_buffer plain;
    hdx_set strings; /* those that were written */
    HDX_VEC(Hdx__Pprof__Line) lines;
    HDX_VEC(Hdx__Pprof__Line *) line_pointers;
};

static hdx_status compress_plain(hdx_pprof *self, int flush, hdx_error *err)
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

static hdx_status emit(hdx_pprof *self, const profile_message *part, hdx_error *err)
{
    uint8_t *room = hdx_buffer_extend(&self->plain, hdx__pprof__profile__get_packed_size(part));
    if (!room)
        return hdx_fail_memory(err);
    (void)hdx__pprof__profile__pack(part, room);
    return self->plain.size < PIECE_SIZE ? HDX_OK : compress_plain(self, Z_NO_FLUSH, err);
}

static hdx_status emit_string(hdx_pprof *self, const char *text, int64_t *index, hdx_error *err)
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

hdx_status hdx_pprof_add_type(hdx_pprof *self, const char *name, const char *unit, bool is_default,
                              hdx_error *err)
{
    Hdx__Pprof__ValueType type = HDX__PPROF__VALUE_TYPE__INIT;
    HDX_TRY(emit_string(self, name, &type.type, err));
    HDX_TRY(emit_string(self, unit, &type.unit, err));
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_sample_type = 1;
    part.sample_type = (Hdx__Pprof__ValueType *[]){&type};
    if (is_default)
        part.default_sample_type = type.type;
    return emit(self, &part, err);
}

/* It tells pprof that there is nothing left to symbolize. */
static hdx_status emit_mapping(hdx_pprof *self, hdx_error *err)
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

hdx_status hdx_pprof_add_function(hdx_pprof *self, uint64_t id, const hdx_pprof_function *from,
                                  hdx_error *err)
{
    Hdx__Pprof__Function function = HDX__PPROF__FUNCTION__INIT;
    function.id = id;
    function.start_line = from->line;
    HDX_TRY(emit_string(self, from->label, &function.name, err));
    /* Given the same name twice, pprof would cut from it whatever looks like C++. */
    if (strcmp(from->symbol, from->label) != 0)
        HDX_TRY(emit_string(self, from->symbol, &function.system_name, err));
    HDX_TRY(emit_string(self, from->file, &function.filename, err));
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_function = 1;
    part.function = (Hdx__Pprof__Function *[]){&function};
    return emit(self, &part, err);
}

hdx_status hdx_pprof_add_line(hdx_pprof *self, uint64_t function, uint32_t line, uint32_t column,
                              hdx_error *err)
{
    Hdx__Pprof__Line added = HDX__PPROF__LINE__INIT;
    added.function_id = function;
    added.line = line;
    added.column = column;
    return hdx_vec_push(self->report->env, &self->lines, added, err);
}

hdx_status hdx_pprof_end_location(hdx_pprof *self, uint64_t id, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(self->report->env, &self->line_pointers, self->lines.count, err));
    for (size_t i = 0; i < self->lines.count; i++)
        self->line_pointers.items[i] = &self->lines.items[i];
    Hdx__Pprof__Location location = HDX__PPROF__LOCATION__INIT;
    location.id = id;
    location.mapping_id = MAPPING_ID;
    location.n_line = self->lines.count;
    location.line = self->line_pointers.items;
    self->lines.count = 0;
    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_location = 1;
    part.location = (Hdx__Pprof__Location *[]){&location};
    return emit(self, &part, err);
}

hdx_status hdx_pprof_add_sample(hdx_pprof *self, const hdx_pprof_sample *from, hdx_error *err)
{
    int64_t values[HDX_MAX_MEASURES];
    Hdx__Pprof__Sample sample = HDX__PPROF__SAMPLE__INIT;
    sample.location_id = from->locations;
    sample.n_location_id = from->depth;
    sample.value = values;
    sample.n_value = from->value_count;
    for (size_t i = 0; i < from->value_count; i++)
        values[i] = (int64_t)HDX_MIN(from->values[i], INT64_MAX);

    Hdx__Pprof__Label class = HDX__PPROF__LABEL__INIT;
    HDX_TRY(emit_string(self, "class", &class.key, err));
    HDX_TRY(emit_string(self, from->class_name, &class.str, err));
    sample.n_label = class.str != 0;
    sample.label = (Hdx__Pprof__Label *[]){&class};

    profile_message part = HDX__PPROF__PROFILE__INIT;
    part.n_sample = 1;
    part.sample = (Hdx__Pprof__Sample *[]){&sample};
    return emit(self, &part, err);
}

hdx_status hdx_pprof_open(hdx_report *report, hdx_pprof **out, hdx_error *err)
{
    hdx_pprof *self = *out = hdx_new(report->env, hdx_pprof);
    if (!self)
        return hdx_fail_memory(err);
    self->report = report;
    self->plain.env = report->env;
    if (deflateInit2(&self->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return hdx_fail_memory(err);
    self->gzip_header.os = GZIP_UNIX; /* on any system, for the same bytes */
    (void)deflateSetHeader(&self->gzip, &self->gzip_header);
    int64_t empty; /* the first string must be */
    HDX_TRY(emit_string(self, "", &empty, err));
    return emit_mapping(self, err);
}

hdx_status hdx_pprof_close(hdx_pprof *self, hdx_status status, hdx_error *err)
{
    if (!self)
        return status;
    if (status == HDX_OK)
        status = compress_plain(self, Z_FINISH, err);
    const hdx_env *env = self->report->env;
    (void)deflateEnd(&self->gzip);
    hdx_buffer_free(&self->plain);
    hdx_set_free(env, &self->strings);
    hdx_vec_free(env, &self->lines);
    hdx_vec_free(env, &self->line_pointers);
    hdx_free(env, self);
    return status;
}
