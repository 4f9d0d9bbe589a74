#include "raw/run.h"

typedef struct hdx_known_address {
    uint64_t address;
    uint32_t place;
    bool is_taken;
} known_address;

enum {
    FIRST_SLOT_BITS = 13,
    DEFAULT_DEPTH_CAP = 30 /* the runtime's malloc_context_size */
};

static int compare_mappings(const void *a, const void *b)
{
    return HDX_ORDER(((const hdx_mapping *)a)->start, ((const hdx_mapping *)b)->start);
}

static size_t first_slot(uint64_t address, unsigned bits)
{
    return address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static known_address *probe(known_address *table, unsigned bits, uint64_t address)
{
    size_t at = first_slot(address, bits);
    while (table[at].is_taken && table[at].address != address)
        at = (at + 1) & (((size_t)1 << bits) - 1);
    return &table[at];
}

static hdx_status grow(hdx_run *run, unsigned bits, hdx_error *err)
{
    known_address *table = hdx_new_table(run->env, (size_t)1 << bits, sizeof *table);
    if (!table)
        return hdx_fail_memory(err);
    for (size_t i = 0; run->known && i < (size_t)1 << run->slot_bits; i++)
        if (run->known[i].is_taken)
            *probe(table, bits, run->known[i].address) = run->known[i];
    hdx_free(run->env, run->known);
    run->known = table;
    run->slot_bits = bits;
    return HDX_OK;
}

hdx_status hdx_run_open(const hdx_env *env, hdx_part *part, hdx_raw_places *places,
                        hdx_mappings *mappings, hdx_run *run, hdx_error *err)
{
    *run = (hdx_run){.env = env,
                     .part = part,
                     .places = places,
                     .mappings = *mappings,
                     .is_first = hdx_set_count(&places->places) == 0,
                     .program_start = mappings->items[0].start,
                     .program_end = mappings->items[0].end};
    *mappings = (hdx_mappings){0};
    hdx_vec_sort(&run->mappings, compare_mappings);
    return grow(run, FIRST_SLOT_BITS, err);
}

/* A dump does not say what the cap on depth was. A whole stack ends in the C library, so under
   another cap than the usual one, the deepest stacks count if they end in the program. */
static void count_cut_stacks(const hdx_run *run)
{
    const uint64_t cut = run->depth == DEFAULT_DEPTH_CAP ? run->deepest : run->deepest_in_program;
    run->places->cut_stacks += cut;
    if (cut)
        run->places->cut_depth = HDX_MAX(run->places->cut_depth, run->depth);
}

void hdx_run_close(hdx_run *run)
{
    count_cut_stacks(run);
    hdx_vec_free(run->env, &run->mappings);
    hdx_free(run->env, run->known);
}

static const hdx_mapping *find_mapping(const hdx_mappings *mappings, uint64_t address)
{
    _Static_assert(offsetof(hdx_mapping, start) == 0, "the search goes by the first member");
    const size_t after = hdx_vec_count_up_to(mappings, address);
    return after && address < mappings->items[after - 1].end ? &mappings->items[after - 1] : NULL;
}

static hdx_status add_place(hdx_run *run, const hdx_mapping *mapping, uint64_t address,
                            uint32_t *id, hdx_error *err)
{
    static const hdx_module nowhere = {.binary = HDX_NO_BINARY};
    const bool is_stray = !mapping || memcmp(&mapping->module, &nowhere, sizeof nowhere) == 0;
    if (is_stray || mapping != run->last_mapping)
        HDX_TRY(hdx_set_add(run->env, &run->places->modules, is_stray ? &nowhere : &mapping->module,
                            sizeof nowhere, &run->last_module, err));
    run->last_mapping = mapping;
    const hdx_place place = {run->last_module, is_stray ? 0 : address - mapping->bias};
    run->places->stray_addresses += is_stray;
    return run->is_first && !is_stray
               ? hdx_set_append(run->env, &run->places->places, &place, sizeof place, id, err)
               : hdx_set_add(run->env, &run->places->places, &place, sizeof place, id, err);
}

__attribute__((noinline)) static hdx_status look_up(hdx_run *run, uint64_t address, uint32_t *place,
                                                    hdx_error *err)
{
    if (run->known_count >> (run->slot_bits - 2))
        HDX_TRY(grow(run, run->slot_bits + 1, err));
    known_address *slot = probe(run->known, run->slot_bits, address);
    if (!slot->is_taken) {
        HDX_TRY(add_place(run, find_mapping(&run->mappings, address), address, &slot->place, err));
        slot->address = address;
        slot->is_taken = true;
        run->known_count++;
    }
    *place = slot->place;
    return HDX_OK;
}

static void note_depth(hdx_run *run, uint64_t depth, uint64_t outermost)
{
    run->places->stacks++;
    if (depth > run->depth) {
        run->depth = depth;
        run->deepest = run->deepest_in_program = 0;
    }
    run->deepest += depth == run->depth;
    run->deepest_in_program +=
        depth == run->depth && outermost >= run->program_start && outermost < run->program_end;
}

hdx_status hdx_run_add(hdx_run *run, hdx_bytes addresses, const hdx_counters *counters,
                       hdx_error *err)
{
    static const uint8_t no_address[8];
    if (addresses.size == 0)
        addresses = (hdx_bytes){no_address, sizeof no_address};
    const size_t depth = addresses.size / 8;
    uint32_t places[HDX_MAX_CHAINS]; /* root first */
    uint32_t *place = places + depth;
    const known_address *known = run->known;
    unsigned bits = run->slot_bits;
    for (const uint8_t *at = addresses.data; place > places; at += 8) {
        const uint64_t address = hdx_load_u64(at);
        const known_address *slot = &known[first_slot(address, bits)];
        *--place = slot->place;
        if (__builtin_expect(slot->address != address || !slot->is_taken, 0)) {
            HDX_TRY(look_up(run, address, place, err));
            known = run->known;
            bits = run->slot_bits;
        }
    }
    note_depth(run, depth, hdx_load_u64(addresses.data + addresses.size - 8));
    const hdx_stack stack = {places[depth - 1], (uint32_t)depth - 1, places};
    return hdx_part_add_context(run->part, &stack, counters, err);
}
