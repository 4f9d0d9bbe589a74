#include "heap/llvm/read_map.h"

#include "base/vec.h"

#include <inttypes.h>

#define SECTION_HEADER "MemProf header"

enum {
    FIRST_V0_OFFSET = 24 /* section 0 has no version word, and begins with an offset */
};

typedef struct part {
    hdx_llvm_extent extent;
    const char *name;
} part;

typedef struct surveyor {
    hdx_llvm_map *map;
    hdx_scanner in;
    hdx_llvm_pages pages;
    uint64_t offsets[HDX_LLVM_MAX_OFFSETS];
    part parts[HDX_LLVM_MAX_PARTS];
    size_t part_count;
} surveyor;

static void add_part(surveyor *self, const char *name, uint64_t start, uint64_t end)
{
    if (start < end)
        self->parts[self->part_count++] = (part){{start, end}, name};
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
        hdx_scan_skip(in, 8 * words);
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
    map->frame_array = (hdx_llvm_extent){frames, stacks};
    map->stack_array = (hdx_llvm_extent){stacks, records};
    add_part(self, "frames", frames, stacks);
    add_part(self, "stacks", stacks, records);

    /* It stores no size, so it ends where the next part begins. */
    map->data_access.start = data;
    if (data)
        add_part(self, "data access", data, data + 1);
    return open_table(self, &map->records,
                      table_at("records", records, at[HDX_LLVM_ARRAY_RECORD_TABLE]), err);
}

static void add_container_parts(surveyor *self)
{
    const hdx_llvm_container *container = &self->map->container;
    add_part(self, "header", 0, container->header_size);
    add_part(self, "PGO summary", container->header_size, container->counters.start);
    add_part(self, "PGO counters", container->counters.start, container->counters.end);
    for (size_t i = 0; i < HDX_LLVM_TRAILER_COUNT; i++)
        add_part(self, hdx_llvm_trailer_name((hdx_llvm_trailer)i), container->trailers[i].start,
                 container->trailers[i].end);
}

/* A part is credited with the padding after it. */
static hdx_status measure_parts(surveyor *self, hdx_error *err)
{
    hdx_llvm_map *map = self->map;
    hdx_sort_array(self->parts, self->part_count, sizeof *self->parts, hdx_compare_u64);
    for (size_t i = 0; i < self->part_count; i++) {
        const part *here = &self->parts[i];
        const uint64_t next = i + 1 < self->part_count ? here[1].extent.start : map->file->size;
        if (here->extent.end > next)
            return hdx_llvm_fail(&self->pages, here->name, next, "two parts overlap", err);
        if (here->extent.start && here->extent.start == map->data_access.start)
            map->data_access.end = next;
        map->parts[map->part_count++] = (hdx_section){here->name, next - here->extent.start};
    }
    return HDX_OK;
}

static hdx_status survey(surveyor *self, hdx_error *err)
{
    add_container_parts(self);
    if (self->map->container.memprof) {
        HDX_TRY(read_section_header(self, err));
        HDX_TRY(self->map->dialect.has_arrays ? find_arrays(self, err) : find_tables(self, err));
    }
    return measure_parts(self, err);
}

hdx_status hdx_llvm_read_map(const hdx_env *env, const hdx_file *file, hdx_llvm_map *map,
                             hdx_error *err)
{
    *map = (hdx_llvm_map){.file = file};
    HDX_TRY(hdx_llvm_read_container(env, file, &map->container, err));
    surveyor self = {.map = map, .in = hdx_scan_file(env, file, 0, file->size, HDX_LLVM_PAGE_SIZE)};
    const hdx_llvm_extent none = {0};
    self.pages = hdx_llvm_pages_open(env, file, HDX_LLVM_PAGE_SIZE, none, none);
    const hdx_status status = survey(&self, err);
    hdx_llvm_pages_close(&self.pages);
    hdx_scan_close(&self.in);
    return status;
}

hdx_status hdx_llvm_verify_counters(const hdx_llvm_map *map, hdx_llvm_pages *pages, hdx_error *err)
{
    hdx_table table =
        table_at("PGO counters", map->container.counters.start, map->container.counter_directory);
    table.format = &hdx_llvm_counter_table;
    table.file = map->file->name;
    HDX_TRY(hdx_table_open(&table, pages, map->file->size, err));
    return hdx_table_verify(pages->env, &table, pages, err);
}
