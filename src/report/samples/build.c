/* As for clang, samples fit a function of their name, unless both have checksums that differ. */
#include "report/samples/build.h"

#include "base/guid.h"
#include "input/inputs.h"
#include "report/samples/source.h"

typedef struct samples_build {
    hdx_build base;
    const hdx_env *env;
    bool keeps_unique_suffixes;
    bool knows_inlined;
    hdx_set guids;
    HDX_VEC(bool) has_checksum; /* for each of those */
    hdx_set checksums;          /* after their GUIDs */
} samples_build;

static hdx_status add_function(samples_build *self, uint64_t guid, uint64_t checksum,
                               hdx_error *err)
{
    uint32_t id;
    HDX_TRY(hdx_set_add(self->env, &self->guids, &guid, sizeof guid, &id, err));
    if (id == self->has_checksum.count)
        HDX_TRY(hdx_vec_push(self->env, &self->has_checksum, false, err));
    if (checksum == 0)
        return HDX_OK;
    self->has_checksum.items[id] = true;
    const uint64_t key[] = {guid, checksum};
    return hdx_set_add(self->env, &self->checksums, key, sizeof key, NULL, err);
}

/* clang looks a function up without the suffixes that the compiler gave it. */
static hdx_status add_linked(void *context, const char *name, uint64_t checksum, hdx_error *err)
{
    samples_build *self = context;
    hdx_bytes plain = hdx_canonical_name((hdx_bytes){(const uint8_t *)name, strlen(name)});
    const char *suffix = self->keeps_unique_suffixes ? NULL : strstr(name, HDX_UNIQUE_SUFFIX);
    HDX_TRY(add_function(self, hdx_hash_name(plain), checksum, err));
    plain.size = suffix ? (size_t)(suffix - name) : 0;
    return plain.size ? add_function(self, hdx_hash_name(plain), checksum, err) : HDX_OK;
}

hdx_status hdx_visit_functions_of(const hdx_inputs *inputs, hdx_function_visitor visit,
                                  void *context, bool *knows_inlined, hdx_error *err)
{
    hdx_binaries binaries;
    hdx_status status =
        hdx_binaries_open(&inputs->env, &inputs->binaries, &inputs->debug_dirs, &binaries, err);
    *knows_inlined = true;
    for (size_t i = 0; status == HDX_OK && i < binaries.list.count; i++) {
        bool knows = false;
        status =
            hdx_visit_functions(&binaries, &binaries.list.items[i], visit, context, &knows, err);
        *knows_inlined &= knows;
    }
    hdx_binaries_close(&binaries);
    return status;
}

static hdx_status add_checksums(samples_build *self, hdx_samples_cursor *cursor, hdx_error *err)
{
    const hdx_samples_record *record;
    hdx_status status;
    while ((status = hdx_samples_cursor_next(cursor, &record, err)) == HDX_OK) {
        HDX_TRY(add_function(self, record->guid, record->checksum, err));
        for (size_t i = 0; i < record->entry_count; i++)
            if (record->entries[i].kind == HDX_SAMPLES_INLINED && record->entries[i].checksum)
                HDX_TRY(add_function(self, hdx_samples_guid(record->entries[i].name),
                                     record->entries[i].checksum, err));
        HDX_TRY(hdx_check_cancelled(self->env, err));
    }
    return hdx_ended(status);
}

static hdx_status add_profile(samples_build *self, hdx_samples_cursor *cursor, hdx_error *err)
{
    const char *name;
    for (uint64_t i = 0; (name = hdx_samples_cursor_name(cursor, i)); i++)
        HDX_TRY(add_function(self, hdx_samples_guid(name), 0, err));
    for (uint64_t i = 0; (name = hdx_samples_cursor_symbol(cursor, i)); i++)
        HDX_TRY(add_function(self, hdx_samples_guid(name), 0, err));
    return hdx_samples_cursor_info(cursor)->flags & HDX_SAMPLES_PROBES
               ? add_checksums(self, cursor, err)
               : HDX_OK;
}

hdx_status hdx_samples_build_open(const hdx_function_source *source, const hdx_inputs *binaries,
                                  const hdx_reader *fresh, hdx_build **out, hdx_error *err)
{
    samples_build *self = hdx_new(source->env, samples_build);
    if (!self)
        return hdx_fail_memory(err);
    *out = &self->base;
    self->env = source->env;
    hdx_samples_cursor *cursor;
    HDX_TRY(hdx_samples_cursor_new(source->reader, &cursor, err));
    self->keeps_unique_suffixes =
        (hdx_samples_cursor_info(cursor)->flags & HDX_SAMPLES_UNIQUE_SUFFIXES) != 0;
    hdx_samples_cursor_free(cursor);
    HDX_TRY(hdx_visit_functions_of(binaries, add_linked, self, &self->knows_inlined, err));
    if (!self->knows_inlined)
        hdx_warn(self->env, binaries->binaries.count == 1 ? binaries->binaries.items[0] : NULL,
                 "check against a build with -g or -gline-tables-only -fdebug-info-for-profiling",
                 "without debug info, inlined calls are taken to fit, and a function that is now "
                 "inlined everywhere to be gone");
    if (!fresh)
        return HDX_OK;
    HDX_TRY(hdx_samples_cursor_new(fresh, &cursor, err));
    const hdx_status status = add_profile(self, cursor, err);
    hdx_samples_cursor_free(cursor);
    return status;
}

void hdx_samples_build_close(const hdx_env *env, hdx_build *build)
{
    samples_build *self = (samples_build *)build;
    hdx_set_free(env, &self->guids);
    hdx_vec_free(env, &self->has_checksum);
    hdx_set_free(env, &self->checksums);
    hdx_free(env, self);
}

hdx_status hdx_samples_build_judge(hdx_build *build, const hdx_counted_function *function,
                                   const hdx_body *body, hdx_fate *fate, hdx_error *err)
{
    (void)function;
    (void)err;
    const samples_build *self = (samples_build *)build;
    const uint64_t key[] = {hdx_samples_guid(body->symbol), body->hash};
    const uint32_t id = hdx_set_find(&self->guids, key, sizeof *key);
    if (id == HDX_NO_ID)
        *fate = body->depth && !self->knows_inlined ? HDX_FATE_FITS : HDX_FATE_GONE;
    else if (body->hash && self->has_checksum.items[id] &&
             hdx_set_find(&self->checksums, key, sizeof key) == HDX_NO_ID)
        *fate = HDX_FATE_CHANGED;
    else
        *fate = HDX_FATE_FITS;
    return HDX_OK;
}
