/* clang describes each function's counters as a variable, with annotations for its name, its hash
   and the number of counters. */
#include "counters/correlate.h"

#include "model/guid.h"
#include "symbolize/view.h"

#include <dwarf.h>

enum {
    TAG_ANNOTATION = 0x6000, /* LLVM's own */
    MAX_DEPTH = 256
};

typedef struct search {
    const hdx_env *env;
    const hdx_debug_info *info;
    const hdx_profraw_profile *profile;
    uint64_t counters_address;
    hdx_profraw_layout *layout;
    Dwarf *dwarf;
    hdx_set seen; /* addresses: each copy of an inline function describes the same counters */
} search;

static hdx_status fail_damaged(const search *self, const char *problem, hdx_error *err)
{
    return hdx_fail(err, HDX_ERR_SYMBOLS, self->info->main.elf.file.name,
                    "its debug info cannot be read: %s", problem);
}

/* 0 if the linker discarded the variable. */
static uint64_t address_of(Dwarf_Die *variable)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *steps;
    size_t count;
    Dwarf_Addr address;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &steps, &count) != 0 || count == 0)
        return 0;
    if (steps->atom == DW_OP_addr)
        return steps->number;
    const bool is_known = dwarf_getlocation_attr(&location, steps, &indexed) == 0 &&
                          dwarf_formaddr(&indexed, &address) == 0;
    return is_known ? address : 0;
}

static Dwarf_Attribute *annotation(Dwarf_Die *variable, const char *key, Dwarf_Attribute *value)
{
    Dwarf_Die child;
    for (int end = dwarf_child(variable, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const char *name = dwarf_tag(&child) == TAG_ANNOTATION ? dwarf_diename(&child) : NULL;
        if (name && strcmp(name, key) == 0)
            return dwarf_attr(&child, DW_AT_const_value, value);
    }
    return NULL;
}

static hdx_status add_variable(search *self, Dwarf_Die *variable, hdx_error *err)
{
    Dwarf_Attribute value;
    const char *name = dwarf_formstring(annotation(variable, "Function Name", &value));
    const uint64_t address = name ? address_of(variable) : 0;
    if (address < self->counters_address || address == UINT64_MAX ||
        hdx_set_find(&self->seen, &address, sizeof address) != HDX_NO_ID)
        return HDX_OK;
    Dwarf_Word hash, count;
    if (!name || !name[0] ||
        dwarf_formudata(annotation(variable, "CFG Hash", &value), &hash) != 0 ||
        dwarf_formudata(annotation(variable, "Num Counters", &value), &count) != 0 ||
        count > UINT32_MAX)
        return fail_damaged(self, "the description of a function's counters is incomplete", err);
    HDX_TRY(hdx_set_add(self->env, &self->seen, &address, sizeof address, NULL, err));
    hdx_buffer *names = &self->layout->names;
    const hdx_bytes text = {(const uint8_t *)name, strlen(name)};
    const hdx_profraw_function function = {
        .entry = {{.hash = hash, .counter_count = (uint32_t)count},
                  hdx_hash_name(text),
                  names->size},
        .counters_at = address - self->counters_address};
    hdx_put_bytes(names, name, text.size + 1);
    HDX_TRY(hdx_buffer_check(names, err));
    return hdx_profraw_layout_add(self->env, self->layout, self->profile, function, err);
}

static hdx_status search_unit(search *self, Dwarf_Die root, hdx_error *err)
{
    Dwarf_Die path[MAX_DEPTH];
    int end = dwarf_child(&root, &path[0]);
    for (size_t depth = 0; end >= 0 && (depth || !end);) {
        if (end) {
            depth--;
        } else if (dwarf_tag(&path[depth]) == DW_TAG_variable) {
            HDX_TRY(add_variable(self, &path[depth], err));
        } else if (depth + 1 == MAX_DEPTH) {
            return fail_damaged(self, "its entries are nested too deeply", err);
        } else if (dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
            continue;
        }
        end = dwarf_siblingof(&path[depth], &path[depth]);
    }
    return end < 0 ? fail_damaged(self, dwarf_errmsg(-1), err) : HDX_OK;
}

static hdx_status search_all(void *context, hdx_error *err)
{
    search *self = context;
    self->dwarf = dwarf_begin_elf(self->info->main.elf.handle, DWARF_C_READ, NULL);
    if (!self->dwarf)
        return fail_damaged(self, dwarf_errmsg(-1), err);
    hdx_dwarf_guard_file(self->dwarf);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root, split;
    uint8_t type;
    int end;
    while (!(end = dwarf_get_units(self->dwarf, unit, &unit, NULL, &type, &root, &split))) {
        if (type == DW_UT_skeleton && dwarf_tag(&split) == DW_TAG_invalid)
            return fail_damaged(self, "a .dwo file is missing", err);
        HDX_TRY(hdx_check_cancelled(self->env, err));
        HDX_TRY(search_unit(self, type == DW_UT_skeleton ? split : root, err));
    }
    return end < 0 ? fail_damaged(self, dwarf_errmsg(-1), err) : HDX_OK;
}

hdx_status hdx_correlate_by_debug_info(const hdx_binaries *binaries, const hdx_binary *binary,
                                       const hdx_profraw_profile *profile,
                                       uint64_t counters_address, hdx_profraw_layout *layout,
                                       hdx_error *err)
{
    hdx_debug_info info;
    search self = {.env = binaries->env,
                   .info = &info,
                   .profile = profile,
                   .counters_address = counters_address,
                   .layout = layout};
    hdx_status status = hdx_debug_info_open(binaries, binary, &info, err);
    if (status == HDX_OK)
        status = hdx_dwarf_guard(search_all, &self, err);
    (void)dwarf_end(self.dwarf);
    hdx_set_free(self.env, &self.seen);
    hdx_debug_info_close(&info);
    return status == HDX_OK && layout->entries.count == 0 ? HDX_NOT_FOUND : status;
}
