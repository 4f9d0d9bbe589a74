#include "counters/raw/correlate.h"

#include "binary/sections.h"

void hdx_store_ordered(uint8_t *at, size_t size, hdx_byte_order order, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        at[order == HDX_BIG_ENDIAN ? size - 1 - i : i] = (uint8_t)value;
}

/* The one that was named may stand in if there is no build id to tell by. */
static hdx_status choose_by_id(const hdx_binaries *binaries, hdx_bytes id, const hdx_binary **out,
                               hdx_error *err)
{
    const hdx_binary *only = binaries->list.count == 1 ? binaries->list.items : NULL;
    *out = only && (!id.size || !only->build_id_length)
               ? only
               : hdx_binaries_find(binaries, id.data, id.size);
    if (*out)
        return HDX_OK;
    char text[2 * HDX_MAX_BUILD_ID_LENGTH + 1];
    hdx_error_set(err, HDX_ERR_SYMBOLS, NULL, NULL, HDX_NO_OFFSET,
                  "has only counters, and needs the binary%s%s to tell whose they are",
                  id.size ? " with build id " : "", hdx_hex(text, sizeof text, id));
    hdx_error_hint(err, "name that binary, unstripped or with its debug file, among the binaries");
    return HDX_ERR_SYMBOLS;
}

static hdx_status choose_binary(const hdx_binaries *binaries, const hdx_profraw_profile *profile,
                                const hdx_binary **out, hdx_error *err)
{
    hdx_scanner in = hdx_profraw_scan_section(binaries->env, profile->binary_ids);
    hdx_bytes id = {0};
    (void)hdx_pgo_scan_binary_id(&in, profile->dialect.order, &id);
    hdx_status status = hdx_scan_check(&in, "binary ids", err);
    if (status == HDX_OK)
        status = choose_by_id(binaries, id, out, err);
    hdx_scan_close(&in);
    return status;
}

/* The linker keeps the record of each copy of an inline function, and all point to one's counters,
   or to none. */
static hdx_status drop_repeats(hdx_correlation *self, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &self->profile.dialect;
    const size_t size = dialect->record_size;
    hdx_buffer *records = &self->records;
    hdx_set seen = {0};
    hdx_status status = HDX_OK;
    size_t kept = 0;
    for (size_t at = 0; at + size <= records->size && status == HDX_OK; at += size) {
        const uint64_t counters =
            hdx_profraw_pointer(dialect, records->data + at + HDX_PROFRAW_COUNTERS_AT);
        const uint32_t count = hdx_set_count(&seen);
        status = hdx_set_add(records->env, &seen, &counters, sizeof counters, NULL, err);
        if (counters && hdx_set_count(&seen) > count) {
            memmove(records->data + kept, records->data + at, size);
            kept += size;
        }
    }
    records->size = kept;
    hdx_set_free(records->env, &seen);
    return status;
}

static void resolve_pointers(hdx_correlation *self, const hdx_sections *sections)
{
    const hdx_profraw_dialect *dialect = &self->profile.dialect;
    const size_t members[] = {HDX_PROFRAW_COUNTERS_AT, dialect->bitmap_at};
    for (size_t at = 0; at + dialect->record_size <= self->records.size;
         at += dialect->record_size) {
        for (size_t i = 0; i < HDX_COUNT_OF(members) && members[i]; i++) {
            uint8_t *member = self->records.data + at + members[i];
            hdx_store_ordered(member, dialect->pointer_size, dialect->order,
                              hdx_sections_pointer(sections, hdx_profraw_pointer(dialect, member)));
        }
    }
}

/* For a binary in which the bitmaps have no section of their own. */
static uint64_t first_bitmap(const hdx_correlation *self)
{
    const hdx_profraw_dialect *dialect = &self->profile.dialect;
    uint64_t first = UINT64_MAX;
    for (size_t at = 0; dialect->bitmap_at && at + dialect->record_size <= self->records.size;
         at += dialect->record_size) {
        const uint64_t bitmap =
            hdx_profraw_pointer(dialect, self->records.data + at + dialect->bitmap_at);
        first = bitmap ? HDX_MIN(first, bitmap) : first;
    }
    return first;
}

static hdx_status refuse(const hdx_binary *binary, const char *problem, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_SYMBOLS, NULL, NULL, HDX_NO_OFFSET, "has only counters, and %s %s",
                  binary->path, problem);
    hdx_error_hint(err, "name the binary that wrote the profile, before it was stripped");
    return HDX_ERR_SYMBOLS;
}

static hdx_status read_binary(hdx_correlation *self, const hdx_binaries *binaries,
                              const hdx_binary *binary, const hdx_sections *sections,
                              hdx_error *err)
{
    hdx_profraw_profile *profile = &self->profile;
    const size_t size = profile->dialect.counter_size;
    const hdx_binary_section *counters = hdx_sections_find(sections, "__llvm_prf_cnts");
    const hdx_binary_section *bitmaps = hdx_sections_find(sections, "__llvm_prf_bits");
    if (!counters || (counters->size + size - 1) / size != profile->counters.size / size)
        return refuse(binary, "has another number of them", err);
    profile->counters_delta = counters->address;
    profile->bitmaps_delta = bitmaps ? bitmaps->address : 0;
    self->records.size = self->names.size = 0;
    HDX_TRY(hdx_sections_read(sections, hdx_sections_find(sections, "__llvm_covdata"),
                              &self->records, err));
    if (self->records.size == 0)
        return hdx_correlate_by_debug_info(binaries, binary, self, err);
    resolve_pointers(self, sections);
    profile->bitmaps_delta = bitmaps ? bitmaps->address : first_bitmap(self);
    return hdx_sections_read(sections, hdx_sections_find(sections, "__llvm_covnames"), &self->names,
                             err);
}

static hdx_profraw_section borrow(const hdx_buffer *bytes, const char *name, hdx_file *file)
{
    *file = (hdx_file){.name = (char *)name,
                       .size = bytes->size,
                       .data = bytes->size ? bytes->data : (const uint8_t *)""};
    return (hdx_profraw_section){file, 0, bytes->size};
}

hdx_status hdx_correlate(const hdx_binaries *binaries, const hdx_profraw_profile *profile,
                         hdx_correlation *correlation, hdx_error *err)
{
    const hdx_binary *binary;
    HDX_TRY(choose_binary(binaries, profile, &binary, err));
    correlation->profile = *profile;
    correlation->profile.is_absolute = true;
    hdx_status status = HDX_NOT_FOUND;
    for (size_t i = 0; hdx_binary_path(binary, i) && status == HDX_NOT_FOUND; i++) {
        hdx_sections sections;
        status = hdx_sections_open(binaries->env, hdx_binary_path(binary, i), &sections, err);
        if (status == HDX_OK)
            status = read_binary(correlation, binaries, binary, &sections, err);
        hdx_sections_close(&sections);
    }
    HDX_TRY(status == HDX_NOT_FOUND ? refuse(binary, "does not tell whose they are", err) : status);
    HDX_TRY(drop_repeats(correlation, err));
    correlation->profile.records =
        borrow(&correlation->records, binary->path, &correlation->files[0]);
    correlation->profile.names = borrow(&correlation->names, binary->path, &correlation->files[1]);
    return HDX_OK;
}

void hdx_correlation_free(hdx_correlation *correlation)
{
    hdx_buffer_free(&correlation->records);
    hdx_buffer_free(&correlation->names);
}
