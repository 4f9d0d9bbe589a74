/* clang describes each function's counters as a variable, with annotations for its name, its hash
   and the number of counters. */
#include "counters/correlate.h"

#include "base/guid.h"
#include "binary/dwarf/walk.h"
#include "binary/split.h"

enum {
    DW_OP_addr = 0x03,
    DW_OP_addrx = 0xa1,
    DW_OP_GNU_addr_index = 0xfb
};

/* What is known of the variable that the walk is inside of. */
typedef struct variable {
    int64_t depth;
    hdx_dwarf_value location, name, hash, counter_count;
} variable;

typedef struct search {
    const hdx_env *env;
    const hdx_profraw_profile *profile;
    uint64_t counters_address;
    hdx_profraw_layout *layout;

    hdx_debug_info info;
    hdx_dwarf_reader reader;
    hdx_dwarf_file split_file;
    hdx_dwarf_walk walk;
    hdx_buffer key;
    hdx_set seen; /* addresses: each copy of an inline function describes the same counters */
} search;

/* 0 if the linker discarded the variable. */
static hdx_status find_address(const hdx_dwarf_unit *unit, hdx_dwarf_value location,
                               uint64_t *address, hdx_error *err)
{
    hdx_dwarf_value value = {0};
    if (location.meaning == HDX_DWARF_BLOCK && location.extra) {
        hdx_scanner *in =
            hdx_dwarf_at(unit->cache, HDX_DEBUG_INFO,
                         location.number - unit->cache->sections[HDX_DEBUG_INFO].offset);
        const uint8_t operation = hdx_scan_u8(in);
        if (operation == DW_OP_addr)
            value.number = hdx_dwarf_scan_sized(in, unit->format.address_size);
        else if (operation == DW_OP_addrx || operation == DW_OP_GNU_addr_index)
            value = (hdx_dwarf_value){hdx_scan_varint(in), 0, HDX_DWARF_ADDRESS_INDEX};
        HDX_TRY(hdx_dwarf_check(in, HDX_DEBUG_INFO, err));
    }
    return hdx_dwarf_address(unit, value, address, err);
}

static hdx_status add_variable(search *self, const variable *found, hdx_error *err)
{
    const hdx_dwarf_unit *unit = self->walk.unit;
    uint64_t address = 0;
    if (found->name.meaning)
        HDX_TRY(find_address(unit, found->location, &address, err));
    if (address < self->counters_address || address == UINT64_MAX ||
        hdx_set_find(&self->seen, &address, sizeof address) != HDX_NO_ID)
        return HDX_OK;
    HDX_TRY(hdx_set_add(self->env, &self->seen, &address, sizeof address, NULL, err));
    hdx_buffer *names = &self->layout->names;
    const size_t start = names->size;
    HDX_TRY(hdx_dwarf_put_text(unit, HDX_DEBUG_INFO, found->name, names, err));
    if (names->size == start || found->hash.meaning != HDX_DWARF_CONSTANT ||
        found->counter_count.meaning != HDX_DWARF_CONSTANT ||
        found->counter_count.number > UINT32_MAX)
        return hdx_dwarf_fail(unit, unit->offset,
                              "the description of a function's counters is incomplete", err);
    const hdx_profraw_function function = {
        .entry = {{.hash = found->hash.number,
                   .counter_count = (uint32_t)found->counter_count.number},
                  hdx_hash_name((hdx_bytes){names->data + start, names->size - start}),
                  start},
        .counters_at = address - self->counters_address};
    hdx_put_u8(names, '\0');
    HDX_TRY(hdx_buffer_check(names, err));
    return hdx_profraw_layout_add(self->env, self->layout, self->profile, function, err);
}

static hdx_status annotate(search *self, variable *found, hdx_error *err)
{
    const hdx_dwarf_entry *entry = &self->walk.entry;
    HDX_TRY(hdx_dwarf_text(self->walk.unit, entry, HDX_AT_NAME, &self->key, err));
    const char *key = hdx_buffer_text(&self->key);
    const hdx_dwarf_value value = hdx_dwarf_get(entry, HDX_AT_CONST_VALUE);
    if (strcmp(key, "Function Name") == 0)
        found->name = value;
    else if (strcmp(key, "CFG Hash") == 0)
        found->hash = value;
    else if (strcmp(key, "Num Counters") == 0)
        found->counter_count = value;
    return HDX_OK;
}

static hdx_status search_entries(search *self, hdx_error *err)
{
    hdx_dwarf_walk *walk = &self->walk;
    variable found = {0};
    hdx_status status;
    while ((status = hdx_dwarf_walk_next(walk, HDX_DWARF_VARIABLE | HDX_DWARF_ANNOTATION, err)) ==
           HDX_OK) {
        if (walk->entry.kinds & HDX_DWARF_VARIABLE) {
            HDX_TRY(add_variable(self, &found, err));
            found = (variable){.depth = walk->depth,
                               .location = hdx_dwarf_get(&walk->entry, HDX_AT_LOCATION)};
        } else if (walk->least_depth > found.depth) {
            HDX_TRY(annotate(self, &found, err));
        } else {
            found.depth = INT64_MAX; /* it has ended */
        }
    }
    return status == HDX_END ? add_variable(self, &found, err) : status;
}

static void close_unit(search *self)
{
    hdx_dwarf_walk_close(&self->walk);
    if (self->reader.env)
        hdx_dwarf_close_units(&self->reader);
    hdx_dwarf_file_close(self->env, &self->split_file);
}

static hdx_status search_unit(search *self, uint64_t offset, hdx_error *err)
{
    hdx_dwarf_unit *unit;
    close_unit(self);
    HDX_TRY(hdx_check_cancelled(self->env, err));
    HDX_TRY(hdx_dwarf_open_unit(&self->reader, &self->reader.main, offset, &unit, err));
    if (hdx_dwarf_is_skeleton(unit)) {
        const hdx_status status =
            hdx_find_split_unit(&self->info, &self->reader, unit, &self->split_file, &unit, err);
        HDX_TRY(status == HDX_NOT_FOUND ? HDX_ERR_SYMBOLS : status);
    }
    hdx_dwarf_walk_open(unit, &self->walk);
    return search_entries(self, err);
}

static hdx_status search_all(search *self, hdx_error *err)
{
    hdx_dwarf_reader *reader = &self->reader;
    HDX_TRY(hdx_debug_info_unpack(&self->info, err));
    HDX_TRY(hdx_dwarf_reader_open(self->env, &self->info.main, &self->info.shared, reader, err));
    HDX_TRY(hdx_dwarf_list_units(&reader->main, err));
    for (size_t i = 0; i < reader->main.unit_offsets.count; i++)
        HDX_TRY(search_unit(self, reader->main.unit_offsets.items[i], err));
    return HDX_OK;
}

hdx_status hdx_correlate_by_debug_info(const hdx_binaries *binaries, const hdx_binary *binary,
                                       const hdx_profraw_profile *profile,
                                       uint64_t counters_address, hdx_profraw_layout *layout,
                                       hdx_error *err)
{
    search self = {.env = binaries->env,
                   .profile = profile,
                   .counters_address = counters_address,
                   .layout = layout,
                   .key.env = binaries->env};
    hdx_status status = hdx_debug_info_open(binaries, binary, &self.info, err);
    if (status == HDX_OK)
        status = search_all(&self, err);
    close_unit(&self);
    hdx_dwarf_reader_close(&self.reader);
    hdx_buffer_free(&self.key);
    hdx_set_free(self.env, &self.seen);
    hdx_debug_info_close(&self.info);
    return status == HDX_OK && layout->entries.count == 0 ? HDX_NOT_FOUND : status;
}
