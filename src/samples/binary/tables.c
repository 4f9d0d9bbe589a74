#include "samples/binary/tables.h"

#include "base/varints.h"
#include "samples/binary/layout.h"

#include <inttypes.h>

#define WINDOW_SIZE (64 * HDX_KIB)
#define NEWER_HINT "convert it with the llvm-profdata that wrote it: `merge --sample --text`"

enum {
    NAME_SPANS = 3 /* of functions with inlined calls, of those without, and of other names */
};

typedef struct opening {
    hdx_samples_tables *tables;
    hdx_samples_names *names;
    hdx_set *symbols;
    hdx_buffer texts;
    uint64_t section_flags;
} opening;

static uint64_t kind_of(hdx_bytes head)
{
    hdx_scanner in = hdx_scan_bytes(head, NULL, 0);
    return hdx_scan_varint(&in) ^ HDX_SAMPLES_MAGIC;
}

bool hdx_samples_sniff_plain(hdx_bytes head)
{
    return kind_of(head) == HDX_SAMPLES_PLAIN;
}

bool hdx_samples_sniff_binary(hdx_bytes head)
{
    return kind_of(head) <= UINT8_MAX;
}

static hdx_status read_summary(opening *self, hdx_scanner *in, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    hdx_samples_summary *summary = &tables->totals.summary;
    tables->has_summary = true;
    summary->total = hdx_scan_varint(in);
    summary->max_count = hdx_scan_varint(in);
    summary->max_head = hdx_scan_varint(in);
    summary->lines = hdx_scan_varint(in);
    summary->functions = hdx_scan_varint(in);
    for (uint64_t left = hdx_scan_fits(in, hdx_scan_varint(in), 3); left; left--) {
        hdx_samples_cutoff cutoff;
        cutoff.share = hdx_scan_varint(in);
        cutoff.least = hdx_scan_varint(in);
        cutoff.lines = hdx_scan_varint(in);
        HDX_TRY(hdx_samples_add_cutoff(tables->env, &tables->totals, cutoff, err));
    }
    return HDX_OK;
}

static hdx_status read_guids(opening *self, hdx_scanner *in, uint64_t count, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    const bool is_fixed = self->section_flags & HDX_NAMES_FIXED_SIZE;
    tables->flags |= HDX_SAMPLES_MD5;
    for (; count && hdx_scan_ok(in); count--) {
        uint32_t number;
        HDX_TRY(hdx_samples_number_guid(
            self->names, is_fixed ? hdx_scan_u64(in) : hdx_scan_varint(in), &number, err));
        HDX_TRY(hdx_vec_push(tables->env, &tables->names, number, err));
    }
    return HDX_OK;
}

/* Appends a name and its NUL to `texts`. */
static void scan_text(opening *self, hdx_scanner *in)
{
    hdx_scan_to_nul(in, &self->texts);
    hdx_put_u8(&self->texts, 0);
}

static hdx_status read_names(opening *self, hdx_scanner *in, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    uint64_t left = hdx_scan_fits(in, hdx_scan_varint(in), 1);
    for (int span = 1; span < NAME_SPANS && self->section_flags & HDX_NAMES_IN_SPANS; span++)
        left += hdx_scan_fits(in, hdx_scan_varint(in), 1);
    if (tables->flags & HDX_SAMPLES_MD5 || self->section_flags & HDX_NAMES_FIXED_SIZE)
        return read_guids(self, in, left, err);
    bool has_guids = false;
    while (left && hdx_scan_ok(in)) {
        for (self->texts.size = 0; left && self->texts.size < WINDOW_SIZE / 4; left--)
            scan_text(self, in);
        HDX_TRY(hdx_buffer_check(&self->texts, err));
        if (hdx_scan_ok(in))
            HDX_TRY(hdx_samples_number_texts(self->names, hdx_buffer_bytes(&self->texts),
                                             &tables->names, &has_guids, err));
    }
    tables->flags |= has_guids ? HDX_SAMPLES_MD5 : 0;
    return HDX_OK;
}

static hdx_status read_contexts(opening *self, hdx_scanner *in, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    for (uint64_t left = hdx_scan_fits(in, hdx_scan_varint(in), 4); left; left--) {
        const uint64_t count = hdx_scan_fits(in, hdx_scan_varint(in), 3);
        if (!hdx_scan_require(in, count > 0, "a context has no frames"))
            break;
        if (count - 1 > HDX_SAMPLES_MAX_DEPTH)
            return hdx_samples_refuse_depth(in->name, err);
        for (uint64_t i = 0; i < count; i++) {
            const uint32_t name = hdx_samples_scan_name(in, tables);
            const hdx_samples_node frame =
                hdx_node(HDX_NODE_BODY, 0, hdx_samples_scan_place(in), name, 0);
            HDX_TRY(hdx_vec_push(tables->env, &tables->frames, frame, err));
        }
        HDX_TRY(hdx_vec_push(tables->env, &tables->context_ends, tables->frames.count, err));
    }
    return HDX_OK;
}

static hdx_status read_symbols(opening *self, hdx_scanner *in, hdx_error *err)
{
    while (hdx_scan_left(in)) {
        self->texts.size = 0;
        scan_text(self, in);
        HDX_TRY(hdx_buffer_check(&self->texts, err));
        HDX_TRY(hdx_set_add(self->tables->env, self->symbols, self->texts.data, self->texts.size,
                            NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_scan_key(hdx_scanner *in, const hdx_samples_tables *tables,
                                hdx_samples_function *function, uint64_t *key_index, hdx_error *err)
{
    const uint64_t index =
        hdx_scan_below(in, hdx_samples_key_count(tables), "a name is not in the table");
    *key_index = index;
    hdx_samples_clear(function);
    hdx_samples_node root = {0};
    if (hdx_scan_ok(in) && tables->flags & HDX_SAMPLES_CONTEXTS) {
        const size_t first = index ? (size_t)tables->context_ends.items[index - 1] : 0;
        const size_t last = (size_t)tables->context_ends.items[index] - 1;
        HDX_TRY(hdx_samples_append(function->env, &function->callers, tables->frames.items + first,
                                   last - first, err));
        root = tables->frames.items[last];
    } else if (hdx_scan_ok(in)) {
        root.name = tables->names.items[index];
    }
    return hdx_samples_push_root(function, root, 0, err);
}

void hdx_samples_scan_annotations(hdx_scanner *in, const hdx_samples_tables *tables,
                                  hdx_samples_node *body)
{
    if (tables->flags & HDX_SAMPLES_PROBES)
        body->checksum = hdx_scan_varint(in);
    if (tables->flags & HDX_SAMPLES_ATTRIBUTES)
        body->attributes = (uint8_t)hdx_scan_below(in, HDX_SAMPLES_MAX_ATTRIBUTES + 1,
                                                   "a function has unknown attributes");
}

static hdx_status scan_body_metadata(hdx_scanner *in, const hdx_samples_tables *tables,
                                     hdx_samples_function *function, size_t index, hdx_error *err)
{
    hdx_samples_node *body = &function->nodes.items[index];
    const unsigned depth = body->depth;
    if (depth > HDX_SAMPLES_MAX_DEPTH)
        return hdx_samples_refuse_depth(in->name, err);
    hdx_samples_scan_annotations(in, tables, body);
    if (tables->flags & HDX_SAMPLES_CONTEXTS)
        return HDX_OK;
    for (uint64_t left = hdx_scan_varint(in); left && hdx_scan_ok(in); left--) {
        const uint64_t place = hdx_samples_scan_place(in);
        const uint32_t name = hdx_samples_scan_name(in, tables);
        HDX_TRY(
            hdx_samples_push(function, hdx_node(HDX_NODE_BODY, depth + 1, place, name, 0), err));
        HDX_TRY(scan_body_metadata(in, tables, function, function->nodes.count - 1, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_scan_metadata(hdx_scanner *in, const hdx_samples_tables *tables,
                                     hdx_samples_function *function, hdx_error *err)
{
    return scan_body_metadata(in, tables, function, 0, err);
}

/* LLVM writes the metadata in another order than the functions, and without an index. */
static hdx_status index_metadata(opening *self, hdx_scanner *in, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    (void)hdx_scan_require(in, tables->version != HDX_SAMPLES_VERSION_WITH_BUILDS,
                           "a partial file has its metadata with the functions");
    for (size_t i = 0; i < hdx_samples_key_count(tables); i++)
        HDX_TRY(hdx_vec_push(tables->env, &tables->metadata_offsets, 0, err));
    hdx_samples_function function = {.env = tables->env};
    hdx_status status = HDX_OK;
    while (status == HDX_OK && hdx_scan_left(in)) {
        uint64_t key_index;
        status = hdx_samples_scan_key(in, tables, &function, &key_index, err);
        if (status != HDX_OK || !hdx_scan_ok(in))
            break;
        tables->metadata_offsets.items[key_index] = hdx_scan_offset(in);
        status = hdx_samples_scan_metadata(in, tables, &function, err);
    }
    hdx_samples_function_free(&function);
    return status;
}

/* Those that a file has at most one of, in the order in which they need each other. */
static const struct table_kind {
    hdx_samples_section_type type;
    uint64_t other_flags; /* than those of hdx_samples_stored_flags */
    hdx_status (*read)(opening *self, hdx_scanner *in, hdx_error *err);
} table_kinds[] = {
    {HDX_SECTION_SUMMARY, HDX_SUMMARY_RETIRED, read_summary},
    {HDX_SECTION_NAMES, HDX_NAMES_FIXED_SIZE | HDX_NAMES_IN_SPANS, read_names},
    {HDX_SECTION_CONTEXTS, 0, read_contexts},
    {HDX_SECTION_METADATA, 0, index_metadata},
    {HDX_SECTION_SYMBOLS, 0, read_symbols},
};

static hdx_status refuse_section(const hdx_samples_tables *tables,
                                 const hdx_samples_section *section, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_VERSION, tables->file->name, NULL, HDX_NO_OFFSET,
                  "a section of type %" PRIu64 " with the flags 0x%" PRIx64
                  " is newer than this heapdex, or damaged",
                  section->type, section->flags);
    hdx_error_hint(err, NEWER_HINT);
    return HDX_ERR_VERSION;
}

static hdx_status take_flags(hdx_samples_tables *tables, const hdx_samples_section *section,
                             uint64_t known, hdx_error *err)
{
    known |= HDX_SECTION_COMPRESSED | HDX_SECTION_FLAT;
    for (size_t i = 0; i < HDX_COUNT_OF(hdx_samples_stored_flags); i++) {
        const struct hdx_samples_stored_flag *stored = &hdx_samples_stored_flags[i];
        if (stored->type == section->type && section->flags & stored->bit) {
            tables->flags |= stored->flag;
            known |= stored->bit;
        }
    }
    return section->flags & ~known ? refuse_section(tables, section, err) : HDX_OK;
}

static hdx_status read_table(opening *self, const struct table_kind *kind,
                             const hdx_samples_section *section, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    const bool stays = kind->type == HDX_SECTION_METADATA;
    hdx_samples_content passing = {0}, *content = stays ? &tables->metadata : &passing;
    self->section_flags = section->flags;
    hdx_status status =
        hdx_samples_content_open(tables->env, tables->file, section, stays, content, err);
    if (status == HDX_OK) {
        hdx_scanner in = hdx_samples_content_scan(tables->env, tables->file, content, WINDOW_SIZE);
        status = hdx_samples_end_scan(&in, hdx_samples_section_name(kind->type),
                                      kind->read(self, &in, err), err);
    }
    hdx_free(tables->env, passing.loaded);
    return status;
}

static hdx_status read_table_of_kind(opening *self, const struct table_kind *kind, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    const hdx_samples_section *found = NULL;
    for (size_t i = 0; i < tables->sections.count; i++) {
        const hdx_samples_section *section = &tables->sections.items[i];
        if (section->type != kind->type)
            continue;
        HDX_TRY(take_flags(tables, section, kind->other_flags, err));
        if (found && section->size)
            return hdx_fail_at(err, HDX_ERR_CORRUPT, tables->file->name,
                               hdx_samples_section_name(kind->type), section->offset,
                               "truncated or damaged: there are two");
        found = section->size ? section : found;
    }
    return found ? read_table(self, kind, found, err) : HDX_OK;
}

static hdx_status add_functions(hdx_samples_tables *tables, const hdx_samples_section *section,
                                hdx_error *err)
{
    HDX_TRY(take_flags(tables, section, 0, err));
    HDX_TRY(hdx_vec_push(tables->env, &tables->functions, (hdx_samples_content){0}, err));
    return hdx_samples_content_open(tables->env, tables->file, section, false,
                                    &tables->functions.items[tables->functions.count - 1], err);
}

static hdx_status take_section(hdx_samples_tables *tables, const hdx_samples_section *section,
                               hdx_error *err)
{
    if (section->type == HDX_SECTION_FUNCTIONS)
        return add_functions(tables, section, err);
    if (section->size && (section->type > HDX_SECTION_FUNCTIONS || section->type == 0))
        return refuse_section(tables, section, err);
    if (section->size && section->type > HDX_SECTION_CONTEXTS)
        hdx_warn(tables->env, tables->file->name, NULL,
                 "a section of the unknown type %" PRIu64 " is left out", section->type);
    return HDX_OK;
}

static hdx_status read_extensible(opening *self, hdx_scanner *in, hdx_error *err)
{
    hdx_samples_tables *tables = self->tables;
    const uint64_t count = hdx_scan_fits(in, hdx_scan_u64(in), HDX_SECTION_ENTRY_SIZE);
    hdx_scan_require(in, count > 0 && count <= HDX_SAMPLES_MAX_SECTIONS,
                     "the number of sections is wrong");
    for (uint64_t i = 0; i < count && hdx_scan_ok(in); i++) {
        hdx_samples_section section;
        section.type = hdx_scan_u64(in);
        section.flags = hdx_scan_u64(in);
        section.offset = hdx_scan_u64(in);
        section.size = hdx_scan_u64(in);
        hdx_scan_require(in, hdx_saturating_add(section.offset, section.size) <= tables->file->size,
                         "a section runs past the end");
        HDX_TRY(hdx_vec_push(tables->env, &tables->sections, section, err));
    }
    uint64_t size = hdx_scan_offset(in);
    for (size_t i = 0; i < tables->sections.count; i++)
        size = hdx_saturating_add(size, tables->sections.items[i].size);
    hdx_scan_require(in, size == tables->file->size, "the sections do not add up to the file");
    HDX_TRY(hdx_scan_check(in, "section table", err));

    for (size_t i = 0; i < HDX_COUNT_OF(table_kinds); i++)
        if (self->symbols || table_kinds[i].type != HDX_SECTION_SYMBOLS)
            HDX_TRY(read_table_of_kind(self, &table_kinds[i], err));
    for (size_t i = 0; i < tables->sections.count; i++)
        HDX_TRY(take_section(tables, &tables->sections.items[i], err));
    return HDX_OK;
}

static hdx_status read_plain(opening *self, hdx_scanner *in, hdx_error *err)
{
    HDX_TRY(read_summary(self, in, err));
    HDX_TRY(hdx_scan_check(in, "summary", err));
    HDX_TRY(read_names(self, in, err));
    HDX_TRY(hdx_scan_check(in, "name table", err));
    const hdx_samples_section rest = {HDX_SECTION_FUNCTIONS, 0, hdx_scan_offset(in),
                                      hdx_scan_left(in)};
    return add_functions(self->tables, &rest, err);
}

static hdx_status read_file(opening *self, hdx_scanner *in, hdx_error *err)
{
    const uint64_t kind = hdx_scan_varint(in) ^ HDX_SAMPLES_MAGIC, version = hdx_scan_varint(in);
    HDX_TRY(hdx_scan_check(in, "header", err));
    const bool is_known = kind == HDX_SAMPLES_PLAIN || kind == HDX_SAMPLES_EXTENSIBLE;
    const bool is_of_llvm = version >= HDX_SAMPLES_VERSION && version <= HDX_SAMPLES_NEWEST_VERSION;
    const bool is_ours =
        kind == HDX_SAMPLES_EXTENSIBLE && version == HDX_SAMPLES_VERSION_WITH_BUILDS;
    if (!is_known || !(is_of_llvm || is_ours)) {
        hdx_error_set(err, HDX_ERR_VERSION, in->name, NULL, HDX_NO_OFFSET,
                      "heapdex does not read version %" PRIu64 " of %s format for samples", version,
                      kind == HDX_SAMPLES_COMPACT ? "the compact binary" : "this binary");
        hdx_error_hint(err, NEWER_HINT);
        return HDX_ERR_VERSION;
    }
    self->tables->version = (uint32_t)version;
    return kind == HDX_SAMPLES_PLAIN ? read_plain(self, in, err) : read_extensible(self, in, err);
}

hdx_status hdx_samples_tables_open(const hdx_env *env, const hdx_file *file,
                                   hdx_samples_names *names, hdx_set *symbols,
                                   hdx_samples_tables *tables, hdx_error *err)
{
    *tables = (hdx_samples_tables){.env = env, .file = file};
    opening self = {.tables = tables, .names = names, .symbols = symbols, .texts.env = env};
    hdx_scanner in = hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE / 4);
    const hdx_status status = read_file(&self, &in, err);
    hdx_scan_close(&in);
    hdx_buffer_free(&self.texts);
    return hdx_error_blame(err, status, file->name);
}

void hdx_samples_tables_close(hdx_samples_tables *tables)
{
    const hdx_env *env = tables->env;
    if (!env)
        return;
    for (size_t i = 0; i < tables->functions.count; i++)
        hdx_free(env, tables->functions.items[i].loaded);
    hdx_free(env, tables->metadata.loaded);
    hdx_vec_free(env, &tables->sections);
    hdx_vec_free(env, &tables->totals.cutoffs);
    hdx_vec_free(env, &tables->names);
    hdx_vec_free(env, &tables->frames);
    hdx_vec_free(env, &tables->context_ends);
    hdx_vec_free(env, &tables->functions);
    hdx_vec_free(env, &tables->metadata_offsets);
    *tables = (hdx_samples_tables){0};
}
