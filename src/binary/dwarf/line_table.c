#include "binary/dwarf/line_table.h"

#define SECTION ".debug_line"

enum {
    DW_LNCT_path = 1,
    DW_LNCT_directory_index = 2
};

enum {
    DW_LNS_extended,
    DW_LNS_copy,
    DW_LNS_advance_pc,
    DW_LNS_advance_line,
    DW_LNS_set_file,
    DW_LNS_set_column,
    DW_LNS_negate_stmt,
    DW_LNS_const_add_pc = 8,
    DW_LNS_fixed_advance_pc
};

enum {
    DW_LNE_end_sequence = 1,
    DW_LNE_set_address
};

typedef enum outcome {
    NO_ROW,
    ROW,
    LAST_ROW
} outcome;

static const hdx_line_row first_state = {.file = 1, .line = 1};

static hdx_status read_old_paths(hdx_line_table *table, hdx_line_paths *paths, hdx_error *err)
{
    hdx_scanner *in = &table->in;
    for (hdx_line_path path = {0};;) {
        HDX_TRY(hdx_vec_push(table->env, paths, path, err));
        path.name = (hdx_dwarf_value){.number = hdx_scan_offset(in), .meaning = HDX_DWARF_TEXT};
        if (hdx_scan_u8(in) == '\0')
            return HDX_OK;
        hdx_scan_to_nul(in, NULL);
        if (paths == &table->files) {
            path.directory = hdx_scan_varint(in);
            (void)hdx_scan_varint(in); /* time */
            (void)hdx_scan_varint(in); /* size */
        }
    }
}

static hdx_status read_paths(hdx_line_table *table, hdx_line_paths *paths, hdx_error *err)
{
    if (table->format.version < 5)
        return read_old_paths(table, paths, err);
    hdx_scanner *in = &table->in;
    uint64_t contents[UINT8_MAX];
    hdx_dwarf_form forms[UINT8_MAX];
    const size_t field_count = hdx_scan_u8(in);
    for (size_t i = 0; i < field_count; i++) {
        contents[i] = hdx_scan_varint(in);
        forms[i] = hdx_dwarf_form_of(hdx_scan_varint(in), table->format);
    }
    const uint64_t count = hdx_scan_fits(in, hdx_scan_varint(in), 1);
    for (uint64_t n = 0; n < count && hdx_scan_ok(in); n++) {
        const uint64_t start = hdx_scan_offset(in);
        hdx_line_path path = {0};
        for (size_t i = 0; i < field_count; i++) {
            const hdx_dwarf_value value = hdx_dwarf_scan_value(in, forms[i], table->format);
            if (contents[i] == DW_LNCT_path)
                path.name = value;
            else if (contents[i] == DW_LNCT_directory_index)
                path.directory = value.number;
        }
        (void)hdx_scan_require(in, hdx_scan_offset(in) > start, "a path is empty");
        HDX_TRY(hdx_vec_push(table->env, paths, path, err));
    }
    return HDX_OK;
}

static void read_format(hdx_line_table *table)
{
    hdx_scanner *in = &table->in;
    hdx_dwarf_format *format = &table->format;
    const uint64_t length = hdx_dwarf_scan_length(in, format);
    table->end = hdx_scan_offset(in) + length;
    format->version = hdx_scan_u16(in);
    (void)hdx_scan_require(in, format->version >= 2 && format->version <= 5,
                           "the version is unknown");
    if (format->version == 5) {
        const uint8_t size = hdx_scan_u8(in);
        if (hdx_scan_require(in, size <= sizeof(uint64_t), "addresses have a wrong size"))
            format->address_size = size;
        (void)hdx_scan_u8(in); /* segment selector size */
    }
}

static void read_opcodes(hdx_line_table *table)
{
    hdx_scanner *in = &table->in;
    table->instruction_size = hdx_scan_u8(in);
    if (table->format.version >= 4)
        (void)hdx_scan_u8(in); /* operations in an instruction */
    (void)hdx_scan_u8(in);     /* whether rows begin statements */
    const int line_base = (hdx_scan_u8(in) ^ 0x80) - 0x80;
    const int line_range = hdx_scan_u8(in);
    table->opcode_base = hdx_scan_u8(in);
    if (!hdx_scan_require(in, line_range && table->opcode_base, "the opcodes are ill-defined"))
        return;
    for (int opcode = 1; opcode < table->opcode_base; opcode++)
        table->operand_counts[opcode] = hdx_scan_u8(in);
    for (int opcode = table->opcode_base; opcode <= UINT8_MAX; opcode++) {
        const int special = opcode - table->opcode_base;
        table->steps[opcode].address = (uint32_t)(special / line_range * table->instruction_size);
        table->steps[opcode].line = (uint32_t)(line_base + special % line_range);
    }
}

hdx_status hdx_line_table_open(const hdx_env *env, hdx_scanner in, hdx_line_table *table,
                               hdx_error *err)
{
    *table = (hdx_line_table){.env = env, .in = in, .state = first_state};
    read_format(table);
    const uint64_t header_size = hdx_dwarf_scan_sized(&table->in, table->format.offset_size);
    const uint64_t program = hdx_saturating_add(hdx_scan_offset(&table->in), header_size);
    read_opcodes(table);
    HDX_TRY(read_paths(table, &table->directories, err));
    HDX_TRY(read_paths(table, &table->files, err));
    if (hdx_scan_require(&table->in,
                         hdx_scan_offset(&table->in) <= program && program <= table->end,
                         "a header overruns its length"))
        hdx_scan_seek(&table->in, program);
    return hdx_scan_check(&table->in, SECTION, err);
}

static outcome run_extended(hdx_line_table *table)
{
    hdx_scanner *in = &table->in;
    const uint64_t length = hdx_scan_varint(in);
    if (length == 0)
        return NO_ROW;
    const uint8_t opcode = hdx_scan_u8(in);
    if (opcode == DW_LNE_set_address)
        table->state.address = hdx_dwarf_scan_sized(in, length - 1);
    else if (length == 2) /* a discriminator, mostly */
        (void)hdx_scan_u8(in);
    else
        hdx_scan_skip(in, length - 1);
    return opcode == DW_LNE_end_sequence ? LAST_ROW : NO_ROW;
}

static outcome run(hdx_line_table *table, uint8_t opcode)
{
    hdx_scanner *in = &table->in;
    hdx_line_row *state = &table->state;
    if (opcode >= table->opcode_base) {
        state->address += table->steps[opcode].address;
        state->line += table->steps[opcode].line;
        return ROW;
    }
    switch (opcode) {
    case DW_LNS_extended:
        return run_extended(table);
    case DW_LNS_copy:
        return ROW;
    case DW_LNS_advance_pc:
        state->address += hdx_scan_varint(in) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        state->line += (uint32_t)hdx_dwarf_scan_signed(in);
        break;
    case DW_LNS_set_file:
        state->file = (uint32_t)hdx_scan_varint(in);
        break;
    case DW_LNS_set_column:
        state->column = (uint32_t)hdx_scan_varint(in);
        break;
    case DW_LNS_const_add_pc:
        state->address += table->steps[UINT8_MAX].address;
        break;
    case DW_LNS_fixed_advance_pc:
        state->address += hdx_scan_u16(in);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts[opcode]; i++)
            (void)hdx_scan_varint(in);
    }
    return NO_ROW;
}

/* Runs the commonest opcodes within the bytes at hand, as long as no row lies above `address`. */
static void run_up_to(hdx_line_table *table, uint64_t address)
{
    const hdx_bytes bytes = hdx_scan_at_hand(&table->in);
    const size_t size = (size_t)HDX_MIN(bytes.size, table->end - hdx_scan_offset(&table->in));
    hdx_line_row state = table->state, last_row = table->last_row;
    size_t done = 0;
    while (done + 2 < size) {
        const uint8_t opcode = bytes.data[done], operand = bytes.data[done + 1];
        if (opcode >= table->opcode_base) {
            if (state.address + table->steps[opcode].address > address)
                break;
            state.address += table->steps[opcode].address;
            state.line += table->steps[opcode].line;
            last_row = state;
            done++;
        } else if (opcode == DW_LNS_set_column && operand < 0x80) {
            state.column = operand;
            done += 2;
        } else if (opcode == DW_LNS_negate_stmt) {
            done++;
        } else if (opcode == DW_LNS_set_file && operand < 0x80) {
            state.file = operand;
            done += 2;
        } else if (opcode == DW_LNS_advance_line && (operand & bytes.data[done + 2]) < 0x80) {
            const uint32_t is_long = operand >> 7, sign = 0x40u << 7 * is_long;
            const uint32_t bits =
                (operand & 0x7fu) | ((uint32_t)bytes.data[done + 2] << 7 & -is_long);
            state.line += (bits ^ sign) - sign;
            done += 2 + is_long;
        } else {
            break;
        }
    }
    table->state = state;
    table->last_row = last_row;
    (void)hdx_scan_take(&table->in, done);
}

hdx_status hdx_line_table_next(hdx_line_table *table, uint64_t address, hdx_line_span *span,
                               hdx_error *err)
{
    hdx_scanner *in = &table->in;
    while (hdx_scan_ok(in) && hdx_scan_offset(in) < table->end) {
        if (table->has_span)
            run_up_to(table, address);
        const outcome made = run(table, hdx_scan_u8(in));
        if (made == NO_ROW)
            continue;
        const uint64_t end = table->state.address;
        const bool is_wanted =
            (end > address || !table->has_span) && table->has_row && end > table->last_row.address;
        if (is_wanted)
            *span = (hdx_line_span){table->last_row, end, !table->has_span};
        table->last_row = table->state;
        table->has_row = made == ROW;
        table->has_span = made == ROW && (table->has_span || is_wanted);
        if (made == LAST_ROW)
            table->state = first_state;
        if (is_wanted)
            return hdx_scan_check(in, SECTION, err);
    }
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    return HDX_END;
}

void hdx_line_table_close(hdx_line_table *table)
{
    if (!table->env)
        return;
    hdx_scan_close(&table->in);
    hdx_vec_free(table->env, &table->directories);
    hdx_vec_free(table->env, &table->files);
    *table = (hdx_line_table){0};
}
