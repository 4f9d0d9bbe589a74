/* clang describes each function's counters as a variable, with annotations for its name, its hash
   and the number of counters. */
#include "counters/raw/correlate.h"

#include "base/guid.h"
#include "binary/units.h"
#include "container/container.h"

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
    hdx_correlation *correlation;
    hdx_buffer key, names;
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

static hdx_status put_record(hdx_correlation *correlation, uint64_t guid, uint64_t address,
                             const variable *found, hdx_error *err)
{
    const hdx_profraw_dialect *dialect = &correlation->profile.dialect;
    uint8_t *at = hdx_buffer_extend(&correlation->records, dialect->record_size);
    if (!at)
        return hdx_fail_memory(err);
    memset(at, 0, dialect->record_size);
    hdx_store_ordered(at, sizeof guid, dialect->order, guid);
    hdx_store_ordered(at + HDX_PROFRAW_HASH_AT, sizeof guid, dialect->order, found->hash.number);
    hdx_store_ordered(at + HDX_PROFRAW_COUNTERS_AT, dialect->pointer_size, dialect->order, address);
    hdx_store_ordered(at + dialect->count_at, sizeof(uint32_t), dialect->order,
                      found->counter_count.number);
    return HDX_OK;
}

static hdx_status add_variable(search *self, const hdx_dwarf_unit *unit, const variable *found,
                               hdx_error *err)
{
    uint64_t address = 0;
    if (found->name.meaning)
        HDX_TRY(find_address(unit, found->location, &address, err));
    if (address < self->correlation->profile.counters_delta || address == UINT64_MAX)
        return HDX_OK;
    hdx_buffer *names = &self->names;
    const size_t start = names->size;
    HDX_TRY(hdx_dwarf_put_text(unit, HDX_DEBUG_INFO, found->name, names, err));
    if (names->size == start || found->hash.meaning != HDX_DWARF_CONSTANT ||
        found->counter_count.meaning != HDX_DWARF_CONSTANT ||
        found->counter_count.number > UINT32_MAX)
        return hdx_dwarf_fail(unit, unit->offset,
                              "the description of a function's counters is incomplete", err);
    const uint64_t guid = hdx_hash_name((hdx_bytes){names->data + start, names->size - start});
    hdx_put_u8(names, HDX_NAME_SEPARATOR);
    return put_record(self->correlation, guid, address, found, err);
}

static hdx_status annotate(search *self, const hdx_dwarf_walk *walk, variable *found,
                           hdx_error *err)
{
    const hdx_dwarf_entry *entry = &walk->entry;
    HDX_TRY(hdx_dwarf_text(walk->unit, entry, HDX_AT_NAME, &self->key, err));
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

static hdx_status search_entries(search *self, hdx_dwarf_walk *walk, hdx_error *err)
{
    variable found = {0};
    hdx_status status;
    while ((status = hdx_dwarf_walk_next(walk, HDX_DWARF_VARIABLE | HDX_DWARF_ANNOTATION, err)) ==
           HDX_OK) {
        if (walk->entry.kinds & HDX_DWARF_VARIABLE) {
            HDX_TRY(add_variable(self, walk->unit, &found, err));
            found = (variable){.depth = walk->depth,
                               .location = hdx_dwarf_get(&walk->entry, HDX_AT_LOCATION)};
        } else if (walk->least_depth > found.depth) {
            HDX_TRY(annotate(self, walk, &found, err));
        } else {
            found.depth = INT64_MAX; /* it has ended */
        }
    }
    return status == HDX_END ? add_variable(self, walk->unit, &found, err) : status;
}

/* The names of a unit become one block. */
static hdx_status search_unit(void *context, hdx_dwarf_reader *reader, hdx_dwarf_walk *walk,
                              hdx_error *err)
{
    search *self = context;
    hdx_buffer *blocks = &self->correlation->names;
    (void)reader;
    self->names.size = 0;
    HDX_TRY(search_entries(self, walk, err));
    HDX_TRY(hdx_buffer_check(&self->names, err));
    if (self->names.size) {
        hdx_put_varint(blocks, self->names.size);
        hdx_put_varint(blocks, 0);
        hdx_put_bytes(blocks, self->names.data, self->names.size);
    }
    return hdx_buffer_check(blocks, err);
}

hdx_status hdx_correlate_by_debug_info(const hdx_binaries *binaries, const hdx_binary *binary,
                                       hdx_correlation *correlation, hdx_error *err)
{
    search self = {
        .correlation = correlation, .key.env = binaries->env, .names.env = binaries->env};
    const hdx_status status = hdx_visit_units(binaries, binary, search_unit, &self, err);
    hdx_buffer_free(&self.key);
    hdx_buffer_free(&self.names);
    return status == HDX_OK && correlation->records.size == 0 ? HDX_NOT_FOUND : status;
}
