/* LLVM's runtime has the linker merge the records of functions into .data, where they are told by
   what they hold: a hash of a name, and the distance to a place among the counters. */
#include "binary/sections_formats.h"

enum {
    ALIGNMENT = 8,
    DISTANCE_AT = 16,
    SMALLEST_RECORD = 32,
    LARGEST_RECORD = 96
};

typedef struct search {
    const hdx_sections *file;
    hdx_binary_section data, counters;
    hdx_bytes bytes;
} search;

/* Records of one size that follow each other. */
typedef struct run {
    size_t start, end, count;
} run;

static bool is_record(const search *self, size_t at)
{
    if (at + SMALLEST_RECORD > self->bytes.size)
        return false;
    const uint8_t *record = self->bytes.data + at;
    const uint64_t distance = self->file->pointer_size == 8
                                  ? hdx_load_u64(record + DISTANCE_AT)
                                  : (uint64_t)(int32_t)hdx_load_u32(record + DISTANCE_AT);
    return hdx_load_u64(record) > UINT32_MAX &&
           self->data.address + at + distance - self->counters.address < self->counters.size;
}

/* With `is_alone`, a record needs no neighbour. */
static run find_run(const search *self, size_t size, bool is_alone)
{
    run found = {0};
    for (size_t at = 0; at < self->bytes.size; at += ALIGNMENT) {
        const size_t last = is_alone ? at : at + size;
        if (last + size <= self->bytes.size && is_record(self, at) && is_record(self, last))
            found = (run){found.count ? found.start : at, last + size, found.count + 1};
    }
    return found;
}

static run find_records(const search *self)
{
    run best = {0};
    for (size_t size = SMALLEST_RECORD; size <= LARGEST_RECORD; size += ALIGNMENT) {
        const run found = find_run(self, size, false);
        best = found.count > best.count ? found : best;
    }
    /* One record does not tell its size: this is that of clang 18 to 22. */
    return best.count ? best : find_run(self, 32 + 4 * self->file->pointer_size, true);
}

hdx_status hdx_sections_find_merged_records(hdx_sections *self, hdx_scanner *in, hdx_error *err)
{
    static const char name[] = "__llvm_prf_data";
    HDX_TRY(hdx_buffer_check(&self->names, err));
    const hdx_binary_section *counters = hdx_sections_find(self, "__llvm_prf_cnts");
    const hdx_binary_section *data = hdx_sections_find_stored(self, ".data");
    if (!hdx_scan_ok(in) || !counters || !data || hdx_sections_find(self, name) ||
        hdx_sections_find(self, "__llvm_covdata"))
        return HDX_OK;
    hdx_scan_seek(in, data->offset);
    const search all = {
        self, *data, *counters, {hdx_scan_take(in, data->stored_size), (size_t)data->stored_size}};
    const run found = hdx_scan_ok(in) ? find_records(&all) : (run){0};
    if (found.count == 0)
        return HDX_OK;
    const hdx_binary_section records = {.name = self->names.size,
                                        .address = data->address + found.start,
                                        .size = found.end - found.start,
                                        .offset = data->offset + found.start,
                                        .stored_size = found.end - found.start};
    hdx_put_bytes(&self->names, name, sizeof name);
    return hdx_sections_add(self, in, records, err);
}
