/* The Linux Standard Base describes .eh_frame, and section 6.4 of DWARF 5 its instructions. */
#include "runtime/record/frame_rule.h"

#include "base/scanner.h"

enum {
    DW_EH_PE_absptr = 0x00,
    DW_EH_PE_udata4 = 0x03,
    DW_EH_PE_udata8 = 0x04,
    DW_EH_PE_sdata4 = 0x0b,
    DW_EH_PE_sdata8 = 0x0c,
    DW_EH_PE_pcrel = 0x10,
    DW_EH_PE_datarel = 0x30,

    DW_OP_deref = 0x06,
    DW_OP_breg0 = 0x70,

    DW_CFA_nop = 0x00,
    DW_CFA_set_loc = 0x01,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_offset_sf = 0x15,
    DW_CFA_val_expression = 0x16,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size = 0x2e,
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0
};

#ifdef __aarch64__
enum {
    REGISTER_FP = 29,
    REGISTER_SP = 31
};
#else
enum {
    REGISTER_FP = 6,
    REGISTER_SP = 7
};
#endif

enum {
    MAX_REMEMBERED = 4,
    MAX_AUGMENTATION = 8,
    TABLE_HEADER_SIZE = 12,
    SHORT_OPERAND = 0x3f
};

typedef struct machine {
    hdx_scanner in;
    uint64_t location, wanted;
    uint64_t code_factor, pc_register;
    int64_t data_factor;
    uint8_t address_encoding;
    bool has_augmentation_data;
    unsigned remembered_count;
    hdx_frame_rule rule, initial, remembered[MAX_REMEMBERED];
} machine;

typedef struct table_row {
    int32_t start, description; /* from the table's header */
} table_row;

/* The description of the last function that begins at or before `address`, or NULL. */
static const uint8_t *find_description(const uint8_t *table, uint64_t address)
{
    static const uint8_t as_linkers_write[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                               DW_EH_PE_datarel | DW_EH_PE_sdata4};
    if (!table || memcmp(table, as_linkers_write, sizeof as_linkers_write) != 0)
        return NULL;
    const table_row *rows = (const table_row *)(const void *)(table + TABLE_HEADER_SIZE);
    const int64_t wanted = (int64_t)(address - (uintptr_t)table);
    size_t low = 0;
    for (size_t high = hdx_load_u32(table + TABLE_HEADER_SIZE - 4); low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (rows[middle].start <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? table + rows[low - 1].description : NULL;
}

static int64_t scan_signed(hdx_scanner *in)
{
    const uint64_t start = hdx_scan_offset(in), bits = hdx_scan_varint(in);
    const uint64_t width = 7 * (hdx_scan_offset(in) - start);
    return width && width < 64 ? (int64_t)(bits << (64 - width)) >> (64 - width) : (int64_t)bits;
}

/* Without what the encoding makes it relative to. */
static uint64_t scan_encoded(hdx_scanner *in, uint8_t encoding)
{
    switch (encoding & 0xf) {
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)hdx_scan_u32(in);
    case DW_EH_PE_udata4:
        return hdx_scan_u32(in);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return hdx_scan_u64(in);
    default:
        hdx_scan_fail(in, "unknown encoding");
        return 0;
    }
}

static uint64_t scan_address(machine *self)
{
    const uintptr_t here = (uintptr_t)hdx_scan_at_hand(&self->in).data;
    const uint64_t value = scan_encoded(&self->in, self->address_encoding);
    return self->address_encoding & DW_EH_PE_pcrel ? here + value : value;
}

static hdx_base base_of(uint64_t number)
{
    if (number == REGISTER_SP)
        return HDX_BASE_SP;
    return number == REGISTER_FP ? HDX_BASE_FP : HDX_BASE_NONE;
}

static void set_register(machine *self, uint64_t number, hdx_base base, int64_t offset)
{
    if (number == self->pc_register) {
        self->rule.pc_base = (uint8_t)base;
        self->rule.pc_offset = (int32_t)offset;
    } else if (number == REGISTER_FP) {
        self->rule.fp_base = (uint8_t)base;
        self->rule.fp_offset = (int32_t)offset;
    }
}

static void restore_register(machine *self, uint64_t number)
{
    const hdx_frame_rule *initial = &self->initial;
    if (number == self->pc_register)
        set_register(self, number, initial->pc_base, initial->pc_offset);
    else
        set_register(self, number, initial->fp_base, initial->fp_offset);
}

/* Of all expressions, signal frames and realigned stacks need just one: a register plus an offset,
   and then a load if `loads`. */
static hdx_base scan_expression(hdx_scanner *in, bool loads, int64_t *offset)
{
    const uint64_t size = hdx_scan_varint(in), end = hdx_scan_offset(in) + size;
    const hdx_base base = base_of((uint8_t)(hdx_scan_u8(in) - DW_OP_breg0));
    *offset = base ? scan_signed(in) : 0;
    const bool is_known =
        base && (!loads || hdx_scan_u8(in) == DW_OP_deref) && hdx_scan_offset(in) == end;
    hdx_scan_seek(in, end);
    return is_known ? base : HDX_BASE_NONE;
}

static void run_register_instruction(machine *self, uint8_t code)
{
    hdx_scanner *in = &self->in;
    const uint64_t number = hdx_scan_varint(in);
    hdx_base base = HDX_BASE_NONE;
    int64_t offset = 0;
    switch (code) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        base = HDX_BASE_CFA;
        offset = code == DW_CFA_offset_extended ? (int64_t)hdx_scan_varint(in) : scan_signed(in);
        offset *= self->data_factor;
        break;
    case DW_CFA_restore_extended:
        restore_register(self, number);
        return;
    case DW_CFA_same_value:
        base = HDX_BASE_SAME;
        break;
    case DW_CFA_expression:
        base = scan_expression(in, false, &offset);
        break;
    case DW_CFA_val_expression:
        hdx_scan_skip(in, hdx_scan_varint(in));
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        (void)hdx_scan_varint(in);
        break;
    default:
        (void)hdx_scan_require(in, code == DW_CFA_undefined, "unknown instruction");
    }
    set_register(self, number, base, offset);
}

static void run_cfa_instruction(machine *self, uint8_t code)
{
    hdx_scanner *in = &self->in;
    hdx_frame_rule *rule = &self->rule;
    int64_t offset = rule->cfa_offset;
    if (code == DW_CFA_def_cfa_expression) {
        rule->cfa_base = (uint8_t)scan_expression(in, true, &offset);
        rule->flags |= HDX_RULE_INDIRECT;
    } else if (code != DW_CFA_def_cfa_offset && code != DW_CFA_def_cfa_offset_sf) {
        rule->cfa_base = (uint8_t)base_of(hdx_scan_varint(in));
        rule->flags &= (uint8_t)~HDX_RULE_INDIRECT;
    }
    if (code == DW_CFA_def_cfa || code == DW_CFA_def_cfa_offset)
        offset = (int64_t)hdx_scan_varint(in);
    else if (code == DW_CFA_def_cfa_sf || code == DW_CFA_def_cfa_offset_sf)
        offset = scan_signed(in) * self->data_factor;
    rule->cfa_offset = (int32_t)offset;
}

static void run_long_instruction(machine *self, uint8_t code)
{
    hdx_scanner *in = &self->in;
    switch (code) {
    case DW_CFA_nop:
    case DW_CFA_AARCH64_negate_ra_state:
        break;
    case DW_CFA_GNU_args_size:
        (void)hdx_scan_varint(in);
        break;
    case DW_CFA_set_loc:
        self->location = scan_address(self);
        break;
    case DW_CFA_advance_loc1:
        self->location += self->code_factor * hdx_scan_u8(in);
        break;
    case DW_CFA_advance_loc2:
        self->location += self->code_factor * hdx_scan_u16(in);
        break;
    case DW_CFA_advance_loc4:
        self->location += self->code_factor * hdx_scan_u32(in);
        break;
    case DW_CFA_remember_state:
        if (hdx_scan_require(in, self->remembered_count < MAX_REMEMBERED, "too many states"))
            self->remembered[self->remembered_count++] = self->rule;
        break;
    case DW_CFA_restore_state:
        if (hdx_scan_require(in, self->remembered_count > 0, "no state"))
            self->rule = self->remembered[--self->remembered_count];
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_def_cfa_expression:
        run_cfa_instruction(self, code);
        break;
    default:
        run_register_instruction(self, code);
    }
}

static bool run(machine *self)
{
    hdx_scanner *in = &self->in;
    while (hdx_scan_left(in) && self->location <= self->wanted) {
        const uint8_t code = hdx_scan_u8(in), operand = code & SHORT_OPERAND;
        if (code - operand == DW_CFA_advance_loc)
            self->location += self->code_factor * operand;
        else if (code - operand == DW_CFA_offset)
            set_register(self, operand, HDX_BASE_CFA,
                         (int64_t)hdx_scan_varint(in) * self->data_factor);
        else if (code - operand == DW_CFA_restore)
            restore_register(self, operand);
        else
            run_long_instruction(self, code);
    }
    return hdx_scan_ok(in);
}

/* Scans what follows the length and the id of an entry. */
static void open_entry(machine *self, const uint8_t *entry)
{
    const uint32_t length = hdx_load_u32(entry);
    hdx_scan_restart(&self->in, (hdx_bytes){entry + 4, length == UINT32_MAX ? 0 : length});
    (void)hdx_scan_u32(&self->in);
}

static void scan_augmentation(machine *self, const char *letters)
{
    hdx_scanner *in = &self->in;
    const uint64_t size = hdx_scan_varint(in), end = hdx_scan_offset(in) + size;
    for (; *letters; letters++) {
        if (*letters == 'R')
            self->address_encoding = hdx_scan_u8(in);
        else if (*letters == 'P')
            (void)scan_encoded(in, hdx_scan_u8(in));
        else if (*letters == 'L')
            (void)hdx_scan_u8(in);
        else if (*letters == 'S')
            self->rule.flags |= HDX_RULE_SIGNAL;
    }
    hdx_scan_seek(in, end);
}

static bool run_common_entry(machine *self, const uint8_t *entry)
{
    hdx_scanner *in = &self->in;
    char letters[MAX_AUGMENTATION + 1] = {0};
    open_entry(self, entry);
    const uint8_t version = hdx_scan_u8(in);
    for (size_t i = 0; i < MAX_AUGMENTATION && (i == 0 || letters[i - 1]); i++)
        letters[i] = (char)hdx_scan_u8(in);
    self->code_factor = hdx_scan_varint(in);
    self->data_factor = scan_signed(in);
    self->pc_register = version == 1 ? hdx_scan_u8(in) : hdx_scan_varint(in);
    self->has_augmentation_data = letters[0] == 'z';
    if (self->has_augmentation_data)
        scan_augmentation(self, letters + 1);
    return (self->has_augmentation_data || !letters[0]) && run(self);
}

static bool run_description(machine *self, const uint8_t *entry)
{
    if (!run_common_entry(self, entry + 4 - hdx_load_u32(entry + 4)))
        return false;
    self->initial = self->rule;
    open_entry(self, entry);
    self->location = scan_address(self);
    if (self->wanted - self->location >= scan_encoded(&self->in, self->address_encoding))
        return false;
    if (self->has_augmentation_data)
        hdx_scan_skip(&self->in, hdx_scan_varint(&self->in));
    return run(self);
}

hdx_frame_rule hdx_frame_rule_at(const uint8_t *table, uint64_t address)
{
    static const hdx_frame_rule by_frame_pointer = {
        16, -8, -16, HDX_BASE_FP, HDX_BASE_CFA, HDX_BASE_CFA, HDX_RULE_GUESS | HDX_RULE_UNUSUAL};
    const uint8_t *description = find_description(table, address);
    machine self = {.wanted = address, .rule.fp_base = HDX_BASE_SAME};
    if (!description || !run_description(&self, description))
        return by_frame_pointer;
    hdx_frame_rule *rule = &self.rule;
    if (rule->flags || !rule->cfa_base || rule->pc_base != HDX_BASE_CFA ||
        (rule->fp_base != HDX_BASE_SAME && rule->fp_base != HDX_BASE_CFA))
        rule->flags |= HDX_RULE_UNUSUAL;
    return *rule;
}
