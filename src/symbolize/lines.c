#include "symbolize/lines.h"

#include <dwarf.h>

#define SECTION ".debug_line"

static const hdx_line_row first_state = {.file = 1, .line = 1};

/* What one field of a version 5 path says, and how. */
typedef struct path_field {
    uint64_t content;
    uint64_t form;
} path_field;

/* Gives false for an empty name. */
static bool read_inline_name(hdx_lines *lines, hdx_line_path *path)
{
    path->form = DW_FORM_string;
    path->offset = lines->names.size;
    uint8_t byte;
    do {
        byte = hdx_scan_u8(&lines->in);
        hdx_put_u8(&lines->names, byte);
    } while (byte);
    return lines->names.size > path->offset + 1;
}

static hdx_status read_old_paths(hdx_lines *lines, hdx_line_paths *paths, hdx_error *err)
{
    hdx_line_path path = {0};
    HDX_TRY(hdx_vec_push(lines->env, paths, path, err));
    while (read_inline_name(lines, &path)) {
        if (paths == &lines->files) {
            path.directory = hdx_scan_varint(&lines->in);
            (void)hdx_scan_varint(&lines->in); /* time */
            (void)hdx_scan_varint(&lines->in); /* size */
        }
        HDX_TRY(hdx_vec_push(lines->env, paths, path, err));
    }
    return hdx_buffer_check(&lines->names, err);
}

static void read_field(hdx_lines *lines, path_field field, hdx_line_path *path)
{
    hdx_scanner *in = &lines->in;
    const bool is_name = field.content == DW_LNCT_path;
    if (is_name && field.form == DW_FORM_string) {
        (void)read_inline_name(lines, path);
    } else if (is_name && (field.form == DW_FORM_line_strp || field.form == DW_FORM_strp)) {
        path->form = field.form;
        path->offset = hdx_scan_sized(in, lines->encoding.offset_size);
    } else if (field.content != DW_LNCT_directory_index) {
        hdx_skip_form(in, field.form, lines->encoding);
    } else if (field.form == DW_FORM_udata) {
        path->directory = hdx_scan_varint(in);
    } else {
        path->directory = hdx_scan_sized(in, (uint64_t)hdx_form_size(field.form, lines->encoding));
    }
}

static hdx_status read_paths(hdx_lines *lines, hdx_line_paths *paths, hdx_error *err)
{
    if (lines->encoding.version < 5)
        return read_old_paths(lines, paths, err);
    hdx_scanner *in = &lines->in;
    path_field fields[UINT8_MAX];
    const size_t field_count = hdx_scan_u8(in);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].content = hdx_scan_varint(in);
        fields[i].form = hdx_scan_varint(in);
    }
    const uint64_t count = hdx_scan_fits(in, hdx_scan_varint(in), 1);
    for (uint64_t n = 0; n < count && hdx_scan_ok(in); n++) {
        const uint64_t start = hdx_scan_offset(in);
        hdx_line_path path = {0};
        for (size_t i = 0; i < field_count; i++)
            read_field(lines, fields[i], &path);
        (void)hdx_scan_require(in, hdx_scan_offset(in) > start, "a path is empty");
        HDX_TRY(hdx_vec_push(lines->env, paths, path, err));
    }
    return hdx_buffer_check(&lines->names, err);
}

/* The offset at which the next `length` bytes end. */
static uint64_t end_after(hdx_scanner *in, uint64_t length)
{
    const uint64_t checked = hdx_scan_fits(in, length, 1);
    return hdx_scan_offset(in) + checked;
}

static void read_encoding(hdx_lines *lines)
{
    hdx_scanner *in = &lines->in;
    const uint32_t length = hdx_scan_u32(in);
    const bool is_wide = length == DWARF3_LENGTH_64_BIT;
    lines->end = end_after(in, is_wide ? hdx_scan_u64(in) : length);
    const uint16_t version = hdx_scan_u16(in);
    (void)hdx_scan_require(in, version >= 2 && version <= 5, "the version is unknown");
    lines->encoding = (hdx_encoding){.version = version, .offset_size = is_wide ? 8 : 4};
    if (version >= 5) {
        lines->encoding.address_size = hdx_scan_u8(in);
        (void)hdx_scan_u8(in); /* segment selector size */
    }
}

static void read_opcodes(hdx_lines *lines)
{
    hdx_scanner *in = &lines->in;
    lines->instruction_size = hdx_scan_u8(in);
    if (lines->encoding.version >= 4)
        (void)hdx_scan_u8(in); /* operations in an instruction */
    (void)hdx_scan_u8(in);     /* whether rows begin statements */
    const int line_base = (hdx_scan_u8(in) ^ 0x80) - 0x80;
    const int line_range = hdx_scan_u8(in);
    lines->opcode_base = hdx_scan_u8(in);
    if (!hdx_scan_require(in, line_range && lines->opcode_base, "the opcodes are ill-defined"))
        return;
    for (int opcode = 1; opcode < lines->opcode_base; opcode++)
        lines->operand_counts[opcode] = hdx_scan_u8(in);
    for (int opcode = lines->opcode_base; opcode <= UINT8_MAX; opcode++) {
        const int special = opcode - lines->opcode_base;
        lines->steps[opcode].address = (uint32_t)(special / line_range * lines->instruction_size);
        lines->steps[opcode].line = (uint32_t)(line_base + special % line_range);
    }
}

hdx_status hdx_lines_open(const hdx_env *env, hdx_scanner in, hdx_lines *lines, hdx_error *err)
{
    *lines = (hdx_lines){.env = env, .in = in, .names.env = env, .state = first_state};
    read_encoding(lines);
    const uint64_t program =
        end_after(&lines->in, hdx_scan_sized(&lines->in, lines->encoding.offset_size));
    read_opcodes(lines);
    HDX_TRY(read_paths(lines, &lines->directories, err));
    HDX_TRY(read_paths(lines, &lines->files, err));
    if (hdx_scan_require(&lines->in,
                         hdx_scan_offset(&lines->in) <= program && program <= lines->end,
                         "a header overruns its length"))
        hdx_scan_seek(&lines->in, program);
    return hdx_scan_check(&lines->in, SECTION, err);
}

/* This and the next tell whether the opcode makes a row. */
static bool run_extended(hdx_lines *lines)
{
    hdx_scanner *in = &lines->in;
    const uint64_t length = hdx_scan_varint(in);
    if (length == 0)
        return false;
    const uint8_t opcode = hdx_scan_u8(in);
    if (opcode == DW_LNE_set_address)
        lines->state.address = hdx_scan_sized(in, length - 1);
    else
        hdx_scan_skip(in, length - 1);
    lines->state.ends_sequence = opcode == DW_LNE_end_sequence;
    return lines->state.ends_sequence;
}

static bool run_standard(hdx_lines *lines, uint8_t opcode)
{
    hdx_scanner *in = &lines->in;
    hdx_line_row *state = &lines->state;
    switch (opcode) {
    case 0:
        return run_extended(lines);
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        state->address += hdx_scan_varint(in) * lines->instruction_size;
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)hdx_scan_signed(in);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)hdx_scan_varint(in);
        break;
    case DW_LNS_set_column:
        state->column = (uint32_t)hdx_scan_varint(in);
        break;
    case DW_LNS_const_add_pc:
        state->address += lines->steps[UINT8_MAX].address;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += hdx_scan_u16(in);
        break;
    default:
        for (unsigned i = 0; i < lines->operand_counts[opcode]; i++)
            (void)hdx_scan_varint(in);
    }
    return false;
}

hdx_status hdx_lines_next(hdx_lines *lines, hdx_line_row *row, hdx_error *err)
{
    hdx_scanner *in = &lines->in;
    while (hdx_scan_ok(in) && hdx_scan_offset(in) < lines->end) {
        const uint8_t opcode = hdx_scan_u8(in);
        if (opcode >= lines->opcode_base) {
            lines->state.address += lines->steps[opcode].address;
            lines->state.line += lines->steps[opcode].line;
        } else if (!run_standard(lines, opcode)) {
            continue;
        }
        *row = lines->state;
        if (row->ends_sequence)
            lines->state = first_state;
        return hdx_scan_check(in, SECTION, err);
    }
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    return HDX_END;
}

void hdx_lines_close(hdx_lines *lines)
{
    if (!lines->env)
        return;
    hdx_scan_close(&lines->in);
    hdx_vec_free(lines->env, &lines->directories);
    hdx_vec_free(lines->env, &lines->files);
    hdx_buffer_free(&lines->names);
    lines->env = NULL;
}
