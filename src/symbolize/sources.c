#include "symbolize/sources.h"

#include <dwarf.h>

/* The code that a row describes ends where the next row of its sequence begins. */
typedef struct stretch {
    hdx_line_row row;
    hdx_line_row next;
    bool is_live; /* the linker kept the sequence */
} stretch;

static const stretch before_first = {.next.ends_sequence = true};

hdx_status hdx_sources_open(hdx_dwarf_view *view, Dwarf_CU *unit, hdx_sources *sources,
                            hdx_error *err)
{
    hdx_sources_close(sources);
    sources->view = view;
    Dwarf_Die root;
    if (!hdx_dwarf_root(view, unit, &root))
        return hdx_dwarf_check(view, err);
    sources->file = hdx_dwarf_file_of(view, root.cu);
    sources->build_dir = hdx_dwarf_text(view, &root, DW_AT_comp_dir);
    if (!sources->file || !dwarf_hasattr(&root, DW_AT_stmt_list))
        return hdx_dwarf_check(view, err);

    /* dwarf_formudata() would check the offset against a section that libdw does not see. */
    Dwarf_Attribute value;
    uint8_t offset_size = 0;
    (void)dwarf_attr(&root, DW_AT_stmt_list, &value);
    (void)dwarf_cu_info(root.cu, NULL, NULL, NULL, NULL, NULL, NULL, &offset_size);
    const int size = hdx_form_size(value.form, (hdx_encoding){.offset_size = offset_size});
    if (!hdx_dwarf_require(view, size == sizeof(uint32_t) || size == sizeof(uint64_t)))
        return hdx_dwarf_check(view, err);
    const uint64_t offset =
        size == sizeof(uint32_t) ? hdx_load_u32(value.valp) : hdx_load_u64(value.valp);
    return hdx_lines_open(
        view->env,
        hdx_sections_scan(view->env, sources->file->sections, HDX_DEBUG_LINE, offset, UINT64_MAX),
        &sources->lines, err);
}

void hdx_sources_close(hdx_sources *sources)
{
    hdx_lines_close(&sources->lines);
    *sources = (hdx_sources){0};
}

/* Moves on to the next row that covers live code, or gives HDX_END. */
static hdx_status advance(hdx_sources *sources, stretch *at, hdx_error *err)
{
    do {
        at->row = at->next;
        HDX_TRY(hdx_lines_next(&sources->lines, &at->next, err));
        if (at->row.ends_sequence)
            at->is_live = hdx_binary_has_code_at(sources->view->info->binary, at->next.address);
    } while (at->row.ends_sequence || !at->is_live || at->next.address <= at->row.address);
    return HDX_OK;
}

hdx_status hdx_sources_find_rows(hdx_sources *sources, hdx_targets targets, hdx_error *err)
{
    stretch at = before_first;
    uint64_t reached = 0;
    size_t next = 0; /* the first target at or above `reached` */
    for (size_t missing = targets.count; missing > 0;) {
        const hdx_status status = advance(sources, &at, err);
        if (status != HDX_OK)
            return hdx_ended(status);
        if (at.row.address != reached)
            next = hdx_targets_below(targets, at.row.address);
        reached = at.next.address;
        for (; next < targets.count && targets.items[next].address < reached; next++) {
            hdx_target *target = &targets.items[next];
            if (target->has_row)
                continue;
            target->has_row = true;
            target->file = at.row.file;
            target->line = at.row.line;
            target->column = (uint16_t)at.row.column; /* LLVM keeps no more of it */
            missing--;
        }
    }
    return HDX_OK;
}

hdx_status hdx_sources_list_rows(hdx_sources *sources, hdx_u64_vec *addresses, hdx_error *err)
{
    stretch at = before_first;
    hdx_status status;
    while ((status = advance(sources, &at, err)) == HDX_OK)
        HDX_TRY(hdx_vec_push(sources->view->env, addresses, at.row.address, err));
    return hdx_ended(status);
}

static const char *name_of(hdx_sources *sources, const hdx_line_paths *paths, uint64_t number)
{
    if (number >= paths->count || paths->items[number].form == 0)
        return "";
    const hdx_line_path *path = &paths->items[number];
    if (path->form == DW_FORM_string)
        return (const char *)sources->lines.names.data + path->offset;
    const hdx_section_id id = path->form == DW_FORM_strp ? HDX_DEBUG_STR : HDX_DEBUG_LINE_STR;
    const hdx_debug_section *section = &sources->file->sections->all[id];
    if (!hdx_dwarf_require(sources->view, path->offset < section->size))
        return "";
    const uint8_t *strings = section->bytes ? section->bytes : sources->file->strings.bytes;
    return hdx_dwarf_load_text(sources->view, (const char *)strings + path->offset);
}

const char *hdx_sources_base_name(hdx_sources *sources, uint64_t file)
{
    const char *name = name_of(sources, &sources->lines.files, file);
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

static void put_directory(hdx_buffer *out, const char *directory)
{
    const size_t length = strlen(directory);
    hdx_put_bytes(out, directory, length);
    if (length && directory[length - 1] != '/')
        hdx_put_u8(out, '/');
}

void hdx_sources_put_path(hdx_sources *sources, uint64_t file, hdx_buffer *out)
{
    const hdx_lines *lines = &sources->lines;
    const char *name = name_of(sources, &lines->files, file);
    if (name[0] && name[0] != '/') {
        const uint64_t number = lines->files.items[file].directory;
        const char *directory = name_of(sources, &lines->directories, number);
        const bool is_build_dir = number == 0 && directory[0];
        if (directory[0] != '/' && !is_build_dir)
            put_directory(out, hdx_dwarf_load_text(sources->view, sources->build_dir));
        put_directory(out, directory);
    }
    hdx_put_text(out, name);
}
