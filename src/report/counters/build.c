/* As for clang, a record fits if its name, its hash and its number of counters do. */
#include "report/counters/build.h"

#include "binary/sections.h"
#include "counters/model/front_end.h"
#include "counters/raw/header.h"
#include "input/inputs.h"
#include "report/counters/source.h"

typedef struct instrumented_function {
    uint64_t guid, hash, counter_count;
} instrumented_function;

typedef struct counters_build {
    hdx_build base;
    HDX_VEC(instrumented_function) functions; /* of the binaries, by GUID */
    hdx_pgo_cursor *fresh;
} counters_build;

static instrumented_function load_record(const hdx_profraw_dialect *dialect, const uint8_t *at)
{
    return (instrumented_function){
        hdx_load_ordered(at, sizeof(uint64_t), dialect->order),
        hdx_load_ordered(at + HDX_PROFRAW_HASH_AT, sizeof(uint64_t), dialect->order),
        hdx_load_ordered(at + dialect->count_at, sizeof(uint32_t), dialect->order)};
}

/* A binary need not tell its version. In any layout but the right one, some hash or null pointer is
   taken for a number of counters. Records of zeros are padding. */
static bool fits_records(const hdx_profraw_dialect *dialect, hdx_bytes records, uint64_t most)
{
    if (records.size % dialect->record_size)
        return false;
    for (size_t at = 0; at < records.size; at += dialect->record_size) {
        const instrumented_function each = load_record(dialect, records.data + at);
        if (each.counter_count > most || (each.counter_count == 0 && (each.guid || each.hash)))
            return false;
    }
    return true;
}

static hdx_status add_records(counters_build *self, const hdx_sections *sections, hdx_bytes records,
                              uint64_t counters_size, hdx_error *err)
{
    for (uint32_t version = HDX_PROFRAW_LAST_VERSION; version >= HDX_PROFRAW_FIRST_VERSION;
         version--) {
        hdx_profraw_dialect dialect = {.version = version,
                                       .order = sections->is_big_endian ? HDX_BIG_ENDIAN
                                                                        : HDX_LITTLE_ENDIAN,
                                       .pointer_size = sections->pointer_size};
        hdx_profraw_place_members(&dialect);
        if (!fits_records(&dialect, records, counters_size))
            continue;
        for (size_t at = 0; at < records.size; at += dialect.record_size)
            HDX_TRY(hdx_vec_push(sections->env, &self->functions,
                                 load_record(&dialect, records.data + at), err));
        return HDX_OK;
    }
    hdx_error_set(err, HDX_ERR_VERSION, sections->file.name, NULL, HDX_NO_OFFSET,
                  "its records of counters are in no layout of clang 16 to 23");
    hdx_error_hint(err,
                   "run it once, index the profile with its own tools, and check against that");
    return HDX_ERR_VERSION;
}

/* Gives HDX_NOT_FOUND if it has no records. */
static hdx_status add_sections(counters_build *self, const hdx_sections *sections, hdx_error *err)
{
    const hdx_binary_section *counters = hdx_sections_find(sections, "__llvm_prf_cnts");
    const hdx_binary_section *records = hdx_sections_find(sections, "__llvm_covdata");
    if (!records)
        records = hdx_sections_find(sections, "__llvm_prf_data");
    if (!counters || !records || records->stored_size == 0)
        return HDX_NOT_FOUND;
    hdx_buffer bytes = {.env = sections->env};
    hdx_status status = hdx_sections_read(sections, records, &bytes, err);
    if (status == HDX_OK)
        status = add_records(self, sections, hdx_buffer_bytes(&bytes), counters->size, err);
    hdx_buffer_free(&bytes);
    return status;
}

static hdx_status refuse_uninstrumented(const char *path, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_SYMBOLS, path, NULL, HDX_NO_OFFSET,
                  "has no records of counters to check against");
    hdx_error_hint(err, "name a build with the flags of the profiled one, such as "
                        "-fprofile-generate, or a fresh profile of it");
    return HDX_ERR_SYMBOLS;
}

/* A directory may hold any program besides those that matter. */
static hdx_status add_binary(counters_build *self, const hdx_env *env, const hdx_binary *binary,
                             hdx_error *err)
{
    hdx_sections sections;
    hdx_status status = hdx_sections_open(env, binary->path, &sections, err);
    if (status == HDX_OK)
        status = add_sections(self, &sections, err);
    hdx_sections_close(&sections);
    if (status == HDX_NOT_FOUND)
        return binary->was_named ? refuse_uninstrumented(binary->path, err) : HDX_OK;
    if (status != HDX_OK || binary->build_id_length == 0)
        return status;
    return hdx_set_add(env, &self->base.ids, binary->build_id, binary->build_id_length, NULL, err);
}

static hdx_status add_binaries(counters_build *self, const hdx_inputs *given, hdx_error *err)
{
    hdx_binaries binaries;
    hdx_status status =
        hdx_binaries_open(&given->env, &given->binaries, &given->debug_dirs, &binaries, err);
    for (size_t i = 0; status == HDX_OK && i < binaries.list.count; i++)
        status = add_binary(self, &given->env, &binaries.list.items[i], err);
    hdx_binaries_close(&binaries);
    hdx_vec_sort(&self->functions, hdx_compare_u64);
    if (status == HDX_OK && given->binaries.count && self->functions.count == 0)
        return refuse_uninstrumented(given->binaries.items[0], err);
    return status;
}

hdx_status hdx_counters_build_open(const hdx_function_source *source, const hdx_inputs *binaries,
                                   const hdx_reader *fresh, hdx_build **out, hdx_error *err)
{
    counters_build *self = hdx_new(source->env, counters_build);
    if (!self)
        return hdx_fail_memory(err);
    *out = &self->base;
    HDX_TRY(add_binaries(self, binaries, err));
    if (!fresh)
        return HDX_OK;
    const hdx_pgo_extras *extras;
    HDX_TRY(hdx_pgo_cursor_new(fresh, &self->fresh, err));
    HDX_TRY(hdx_pgo_cursor_extras(self->fresh, &extras, err));
    for (size_t i = 0; i < extras->binary_id_count; i++)
        HDX_TRY(hdx_set_add(source->env, &self->base.ids, extras->binary_ids[i].bytes,
                            extras->binary_ids[i].length, NULL, err));
    return HDX_OK;
}

void hdx_counters_build_close(const hdx_env *env, hdx_build *build)
{
    counters_build *self = (counters_build *)build;
    hdx_vec_free(env, &self->functions);
    hdx_pgo_cursor_free(self->fresh);
    hdx_free(env, self);
}

/* clang reads the top bits of a hash as the container calls for: see counters/model/front_end.h. */
static hdx_fate compare(const hdx_pgo_record *record, uint64_t hash, uint64_t counter_count)
{
    return hdx_pgo_cut_hash(record->hash ^ hash) == 0 && record->counter_count == counter_count
               ? HDX_FATE_FITS
               : HDX_FATE_CHANGED;
}

hdx_status hdx_counters_build_judge(hdx_build *build, const hdx_counted_function *function,
                                    const hdx_body *body, hdx_fate *fate, hdx_error *err)
{
    (void)body;
    const counters_build *self = (counters_build *)build;
    const hdx_pgo_record *record = function->record, *fresh;
    const instrumented_function *known = self->functions.items;
    *fate = HDX_FATE_GONE;
    for (size_t i = hdx_vec_count_up_to(&self->functions, record->guid);
         *fate != HDX_FATE_FITS && i > 0 && known[i - 1].guid == record->guid; i--)
        *fate = compare(record, known[i - 1].hash, known[i - 1].counter_count);
    for (size_t i = 0; *fate != HDX_FATE_FITS && self->fresh; i++) {
        const hdx_status status =
            hdx_pgo_cursor_find_guid(self->fresh, record->guid, i, &fresh, err);
        if (status != HDX_OK)
            return hdx_failed(status) ? status : HDX_OK;
        *fate = compare(record, fresh->hash, fresh->counter_count);
    }
    return HDX_OK;
}
