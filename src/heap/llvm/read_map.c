#include "heap/llvm/read_map.h"

#include <inttypes.h>

#define SECTION_HEADER "MemProf header"

enum {
    FIRST_V0_OFFSET = 24 /* section 0 has no version word, and begins with an offset */
};

typedef struct surveyor {
    hdx_llvm_map *map;
    hdx_scanner in;
    hdx_llvm_pages pages;
    uint64_t offsets[HDX_LLVM_MAX_OFFSETS];
} surveyor;

static void add_part(surveyor *self, const char *name, uint64_t start, uint64_t end)
{
    hdx_container_add_part(&self->map->parts, name, start, end);
}

static hdx_status read_version(surveyor *self, hdx_error *err)
{
    hdx_llvm_map *map = self->map;
    hdx_scan_seek(&self->in, map->container.memprof);
    const uint64_t word = hdx_scan_u64(&self->in);
    HDX_TRY(hdx_scan_check(&self->in, SECTION_HEADER, err));
    if (word >= FIRST_V0_OFFSET) {
        hdx_scan_seek(&self->in, map->container.memprof);
    } else if (word == 0 || word > HDX_LLVM_LAST_SECTION) {
        const hdx_status status =
            hdx_fail(err, HDX_ERR_VERSION, map->file->name,
                     "MemProf version %" PRIu64 " is unknown to this release", word);
        hdx_error_hint(err, "use a newer heapdex, or have llvm-profdata write --memprof-version=%d",
                       HDX_LLVM_LAST_SECTION);
        return status;
    } else {
        map->version = (uint32_t)word;
    }
    map->dialect = hdx_llvm_dialects[map->version];
    return HDX_OK;
}

static hdx_status read_section_header(surveyor *self, hdx_error *err)
{
    hdx_llvm_map *map = self->map;
    hdx_scanner *in = &self->in;
    HDX_TRY(read_version(self, err));
    for (size_t i = 0; i < map->dialect.offset_count; i++)
        self->offsets[i] = hdx_scan_u64(in);
    if (map->dialect.has_extras) {
        const uint64_t words = hdx_scan_u32(in);
        hdx_scan_require(in, words >= HDX_LLVM_SUMMARY_WORDS, "the summary is too short");
        for (size_t i = 0; i < HDX_LLVM_SUMMARY_WORDS; i++)
            map->summary[i] = hdx_scan_u64(in);
        hdx_scan_skip(in, 8 * (words - HDX_LLVM_SUMMARY_WORDS));
    }
    for (uint64_t left = hdx_scan_fits(in, hdx_scan_u64(in), 8); left && hdx_scan_ok(in); left--)
        hdx_scan_require(in, hdx_llvm_schema_add(&map->schema, hdx_scan_u64(in)),
                         "the schema has a field that is unknown or repeated");
    add_part(self, SECTION_HEADER, map->container.memprof, hdx_scan_offset(in));
    return hdx_scan_check(in, SECTION_HEADER, err);
}

static hdx_status open_table(surveyor *self, hdx_table *table, hdx_table where, hdx_error *err)
{
    *table = where;
    table->file = self->map->file->name;
    HDX_TRY(hdx_table_open(table, &self->pages, self->map->file->size, err));
    add_part(self, table->section, table->payload, table->end);
    return HDX_OK;
}

static hdx_table table_at(const char *name, uint64_t payload, uint64_t directory)
{
    return (hdx_table){.format = &hdx_llvm_plain_table,
                       .section = name,
                       .payload = payload,
                       .directory = directory};
}

static hdx_status find_tables(surveyor *self, hdx_error *err)
{
    hdx_llvm_map *map = self->map;
    const uint64_t *at = self->offsets;
    const hdx_table records =
        table_at("records", hdx_scan_offset(&self->in), at[HDX_LLVM_RECORD_TABLE]);
    const hdx_table frames =
        table_at("frames", at[HDX_LLVM_FRAME_PAYLOAD], at[HDX_LLVM_FRAME_TABLE]);
    hdx_table stacks = table_at("stacks", at[HDX_LLVM_STACK_PAYLOAD], at[HDX_LLVM_STACK_TABLE]);
    stacks.format = &hdx_llvm_stack_table;
    HDX_TRY(open_table(self, &map->records, records, err));
    HDX_TRY(open_table(self, &map->frames, frames, err));
    return map->dialect.reference_size ? open_table(self, &map->stacks, stacks, err) : HDX_OK;
}

static hdx_status find_arrays(surveyor *self, hdx_error *err)
{
    hdx_llvm_map *map = self->map;
    const uint64_t *at = self->offsets;
    const uint64_t frames = hdx_scan_offset(&self->in), stacks = at[HDX_LLVM_STACK_ARRAY];
    const uint64_t records = at[HDX_LLVM_ARRAY_RECORD_PAYLOAD], data = at[HDX_LLVM_DATA_ACCESS];
    hdx_scan_require(&self->in, frames <= stacks && stacks <= records && data < map->file->size,
                     "an offset is out of range");
    HDX_TRY(hdx_scan_check(&self->in, SECTION_HEADER, err));
    map->frame_array = (hdx_extent){frames, stacks};
    map->stack_array = (hdx_extent){stacks, records};
    add_part(self, "frames", frames, stacks);
    add_part(self, "stacks", stacks, records);

    /* It stores no size, so it ends where the next part begins. */
    map->data_access.start = data;
    if (data)
        add_part(self, "data access", data, data + 1);
    return open_table(self, &map->records,
                      table_at("records", records, at[HDX_LLVM_ARRAY_RECORD_TABLE]), err);
}

static hdx_status survey(surveyor *self, hdx_error *err)
{
    hdx_llvm_map *map = self->map;
    hdx_container_list_parts(&map->container, &map->parts);
    if (map->container.memprof) {
        HDX_TRY(read_section_header(self, err));
        HDX_TRY(map->dialect.has_arrays ? find_arrays(self, err) : find_tables(self, err));
    }
    HDX_TRY(hdx_container_measure_parts(&map->parts, map->file, err));
    for (size_t i = 0; map->data_access.start && i < map->parts.count; i++)
        if (map->parts.list[i].extent.start == map->data_access.start)
            map->data_access = map->parts.list[i].extent;
    return HDX_OK;
}

hdx_status hdx_llvm_read_map(const hdx_env *env, const hdx_file *file, hdx_llvm_map *map,
                             hdx_error *err)
{
    *map = (hdx_llvm_map){.file = file};
    HDX_TRY(hdx_container_read(env, file, &map->container, err));
    surveyor self = {.map = map, .in = hdx_scan_file(env, file, 0, file->size, HDX_LLVM_PAGE_SIZE)};
    const hdx_extent none = {0};
    self.pages = hdx_llvm_pages_open(env, file, HDX_LLVM_PAGE_SIZE, none, none);
    const hdx_status status = survey(&self, err);
    hdx_llvm_pages_close(&self.pages);
    hdx_scan_close(&self.in);
    return status;
}
