#include "counters/raw/probes.h"

enum {
    DW_OP_addr = 0x03,
    DW_OP_addrx = 0xa1,
    DW_OP_GNU_addr_index = 0xfb
};

/* What is known of the variable that the walk is inside of. */
typedef struct variable {
    int64_t depth;
    uint64_t function;
    hdx_dwarf_value location, name, hash, counter_count;
} variable;

typedef struct search {
    uint64_t first_address;
    hdx_probe_visitor visit;
    void *context;
    hdx_buffer key, name;
    hdx_u64_vec scopes; /* the offset of the last one at each depth */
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

static hdx_status add_variable(search *self, const hdx_dwarf_unit *unit, const variable *found,
                               hdx_error *err)
{
    uint64_t address = 0;
    if (found->name.meaning)
        HDX_TRY(find_address(unit, found->location, &address, err));
    if (address < self->first_address || address == UINT64_MAX)
        return HDX_OK;
    self->name.size = 0;
    HDX_TRY(hdx_dwarf_put_text(unit, HDX_DEBUG_INFO, found->name, &self->name, err));
    if (self->name.size == 0 || found->hash.meaning != HDX_DWARF_CONSTANT ||
        found->counter_count.meaning != HDX_DWARF_CONSTANT ||
        found->counter_count.number > UINT32_MAX)
        return hdx_dwarf_fail(unit, unit->offset,
                              "the description of a function's counters is incomplete", err);
    const hdx_probe probe = {hdx_buffer_text(&self->name), found->hash.number, address,
                             (uint32_t)found->counter_count.number, found->function};
    HDX_TRY(hdx_buffer_check(&self->name, err));
    return self->visit(self->context, &probe, err);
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

static hdx_status enter_scope(search *self, const hdx_dwarf_walk *walk, hdx_error *err)
{
    while ((int64_t)self->scopes.count <= walk->depth)
        HDX_TRY(hdx_vec_push(self->key.env, &self->scopes, 0, err));
    if (walk->depth >= 0)
        self->scopes.items[walk->depth] = walk->entry.offset;
    return HDX_OK;
}

static hdx_status search_entries(search *self, hdx_dwarf_walk *walk, hdx_error *err)
{
    const unsigned kinds = HDX_DWARF_SCOPE | HDX_DWARF_VARIABLE | HDX_DWARF_ANNOTATION;
    variable found = {0};
    hdx_status status;
    while ((status = hdx_dwarf_walk_next(walk, kinds, err)) == HDX_OK) {
        const uint64_t parent = (uint64_t)walk->depth - 1;
        if (walk->least_depth <= found.depth)
            found.depth = INT64_MAX; /* it has ended */
        if (walk->entry.kinds & HDX_DWARF_SCOPE) {
            HDX_TRY(enter_scope(self, walk, err));
        } else if (walk->entry.kinds & HDX_DWARF_VARIABLE) {
            HDX_TRY(add_variable(self, walk->unit, &found, err));
            found =
                (variable){.depth = walk->depth,
                           .function = parent < self->scopes.count ? self->scopes.items[parent] : 0,
                           .location = hdx_dwarf_get(&walk->entry, HDX_AT_LOCATION)};
        } else if (found.depth != INT64_MAX) {
            HDX_TRY(annotate(self, walk, &found, err));
        }
    }
    return status == HDX_END ? add_variable(self, walk->unit, &found, err) : status;
}

hdx_status hdx_visit_probes(const hdx_env *env, hdx_dwarf_walk *walk, uint64_t first_address,
                            hdx_probe_visitor visit, void *context, hdx_error *err)
{
    search self = {first_address, visit, context, .key.env = env, .name.env = env};
    const hdx_status status = search_entries(&self, walk, err);
    hdx_buffer_free(&self.key);
    hdx_buffer_free(&self.name);
    hdx_vec_free(env, &self.scopes);
    return status;
}
