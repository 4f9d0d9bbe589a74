#include "heap/symbolize/source_files.h"

hdx_status hdx_source_files_open(const hdx_dwarf_unit *unit, hdx_source_files *files,
                                 hdx_error *err)
{
    unit = hdx_dwarf_linked_part(unit);
    if (unit == files->unit)
        return HDX_OK;
    hdx_source_files_close(files);
    files->unit = unit;
    if (unit->is_split || !hdx_dwarf_has(&unit->root, HDX_AT_STMT_LIST))
        return HDX_OK;
    const uint64_t offset = hdx_dwarf_number(&unit->root, HDX_AT_STMT_LIST);
    return hdx_line_table_open(unit->cache->env,
                               hdx_dwarf_scan(unit->cache, HDX_DEBUG_LINE, offset, UINT64_MAX),
                               &files->table, err);
}

void hdx_source_files_close(hdx_source_files *files)
{
    hdx_line_table_close(&files->table);
    files->unit = NULL;
}

/* The next span that ends above `address` or begins a sequence, of those that the linker kept. */
static hdx_status next_span(hdx_source_files *files, const hdx_binary *binary, uint64_t address,
                            hdx_line_span *span, hdx_error *err)
{
    HDX_TRY(hdx_line_table_next(&files->table, address, span, err));
    while (span->begins_sequence && !hdx_binary_has_code_at(binary, span->row.address))
        HDX_TRY(hdx_line_table_next(&files->table, UINT64_MAX, span, err));
    return HDX_OK;
}

hdx_status hdx_source_files_find_rows(hdx_source_files *files, const hdx_binary *binary,
                                      hdx_targets targets, hdx_error *err)
{
    size_t next = 0; /* the first target that the sequence has not passed */
    for (size_t missing = targets.count; missing > 0;) {
        hdx_line_span span;
        const uint64_t address = next < targets.count ? targets.items[next].address : UINT64_MAX;
        const hdx_status status = next_span(files, binary, address, &span, err);
        if (status != HDX_OK)
            return hdx_ended(status);
        if (span.begins_sequence || span.row.address > address)
            next = hdx_targets_below(targets, span.row.address);
        for (; next < targets.count && targets.items[next].address < span.end; next++) {
            hdx_target *target = &targets.items[next];
            if (target->has_row)
                continue;
            target->has_row = true;
            target->file = span.row.file;
            target->line = span.row.line;
            target->column = (uint16_t)span.row.column;
            missing--;
        }
    }
    return HDX_OK;
}

hdx_status hdx_source_files_list_rows(hdx_source_files *files, const hdx_binary *binary,
                                      hdx_u64_vec *addresses, hdx_error *err)
{
    hdx_line_span span;
    hdx_status status;
    while ((status = next_span(files, binary, 0, &span, err)) == HDX_OK)
        HDX_TRY(hdx_vec_push(files->table.env, addresses, span.row.address, err));
    return hdx_ended(status);
}

/* Adds a part to the path that begins at `start`. One that is absolute replaces it. */
static hdx_status join(const hdx_source_files *files, hdx_dwarf_section_id from,
                       hdx_dwarf_value part, size_t start, hdx_buffer *out, hdx_error *err)
{
    if (out->size > start && out->data[out->size - 1] != '/')
        hdx_put_u8(out, '/');
    const size_t at = out->size;
    HDX_TRY(hdx_dwarf_put_text(files->unit, from, part, out, err));
    if (out->size > at && out->data[at] == '/') {
        memmove(out->data + start, out->data + at, out->size - at);
        out->size -= at - start;
    }
    return hdx_buffer_check(out, err);
}

hdx_status hdx_source_files_put_path(const hdx_source_files *files, uint64_t file, hdx_buffer *out,
                                     hdx_error *err)
{
    const hdx_line_table *table = &files->table;
    if (file >= table->files.count || !table->files.items[file].name.meaning)
        return HDX_OK;
    const hdx_line_path *path = &table->files.items[file];
    const size_t start = out->size;
    /* Since version 5, directory 0 is that of the build. */
    if (path->directory != 0 || table->format.version < 5)
        HDX_TRY(join(files, HDX_DEBUG_INFO, hdx_dwarf_get(&files->unit->root, HDX_AT_COMP_DIR),
                     start, out, err));
    if (path->directory < table->directories.count)
        HDX_TRY(join(files, HDX_DEBUG_LINE, table->directories.items[path->directory].name, start,
                     out, err));
    return join(files, HDX_DEBUG_LINE, path->name, start, out, err);
}
