#include "heap/raw/run.h"

enum {
    RUNTIME_DEPTH = 2,     /* the runtime and its caller are found without a frame pointer */
    ENTRY_SIZE = 64,       /* of _start, at most */
    DEFAULT_DEPTH_CAP = 30 /* the runtime's malloc_context_size */
};

static int compare_mappings(const void *a, const void *b)
{
    return HDX_ORDER(((const hdx_raw_mapping *)a)->start, ((const hdx_raw_mapping *)b)->start);
}

hdx_status hdx_raw_run_open(const hdx_env *env, hdx_part *part, hdx_raw_places *places,
                            hdx_raw_mappings *mappings, hdx_raw_run *run, hdx_error *err)
{
    *run = (hdx_raw_run){.env = env,
                         .part = part,
                         .places = places,
                         .mappings = *mappings,
                         .is_first = hdx_set_count(&places->places) == 0,
                         .program = mappings->items[0]};
    *mappings = (hdx_raw_mappings){0};
    hdx_vec_sort(&run->mappings, compare_mappings);
    return hdx_known_open(env, &run->known, err);
}

/* A dump does not say what the cap on depth was. A whole stack ends in the C library, or in
   _start. One that ends elsewhere in the program was cut by the cap, or by a function without a
   frame pointer; and the cap cuts all at one depth. */
static void count_cut_stacks(const hdx_raw_run *run)
{
    const bool is_default = run->depth == DEFAULT_DEPTH_CAP && run->has_cut_at_default;
    const bool is_cap = is_default || (run->depth > RUNTIME_DEPTH &&
                                       run->ended_in_program == run->deepest_in_program);
    const uint64_t cut = is_default ? run->deepest : run->deepest_in_program;
    if (!is_cap) {
        run->places->broken_stacks += HDX_MAX(run->ended_in_program, cut);
    } else if (cut) {
        run->places->cut_stacks += cut;
        run->places->cut_depth = HDX_MAX(run->places->cut_depth, run->depth);
    }
}

void hdx_raw_run_close(hdx_raw_run *run)
{
    count_cut_stacks(run);
    hdx_vec_free(run->env, &run->mappings);
    hdx_known_free(run->env, &run->known);
}

static const hdx_raw_mapping *find_mapping(const hdx_raw_mappings *mappings, uint64_t address)
{
    _Static_assert(offsetof(hdx_raw_mapping, start) == 0, "the search goes by the first member");
    const size_t after = hdx_vec_count_up_to(mappings, address);
    return after && address < mappings->items[after - 1].end ? &mappings->items[after - 1] : NULL;
}

static hdx_status add_place(hdx_raw_run *run, const hdx_raw_mapping *mapping, uint64_t address,
                            uint32_t *id, hdx_error *err)
{
    static const hdx_module nowhere = {.binary = HDX_NO_BINARY};
    const bool is_stray = !mapping || memcmp(&mapping->module, &nowhere, sizeof nowhere) == 0;
    if (is_stray || mapping != run->last_mapping)
        HDX_TRY(hdx_set_add(run->env, &run->places->modules, is_stray ? &nowhere : &mapping->module,
                            sizeof nowhere, &run->last_module, err));
    run->last_mapping = mapping;
    const hdx_address place = {run->last_module, is_stray ? 0 : address - mapping->bias};
    run->places->stray_addresses += is_stray;
    return run->is_first && !is_stray
               ? hdx_set_append(run->env, &run->places->places, &place, sizeof place, id, err)
               : hdx_set_add(run->env, &run->places->places, &place, sizeof place, id, err);
}

/* Junk from the unwinder ends a stack. An address in no mapping that has a caller in one was code,
   but had gone when the runtime listed the mappings. */
static hdx_status look_up(hdx_raw_run *run, hdx_bytes stack, size_t index, uint32_t *place,
                          hdx_error *err)
{
    const uint8_t *at = stack.data + 8 * index;
    const uint64_t address = hdx_load_u64(at);
    *place = hdx_known_find(&run->known, address);
    if (*place != HDX_NO_ID)
        return HDX_OK;
    const hdx_raw_mapping *mapping = find_mapping(&run->mappings, address);
    if (!mapping && index + 1 < stack.size / 8 &&
        find_mapping(&run->mappings, hdx_load_u64(at + 8)))
        run->places->has_vanished_code = true;
    HDX_TRY(add_place(run, mapping, address, place, err));
    return hdx_known_add(run->env, &run->known, address, *place, err);
}

/* Without a branch, the slots of a stack come from memory side by side. Gives a bit for each
   address that has none. */
HDX_ALWAYS_INLINE uint64_t guess_with(const hdx_known_addresses *known, bool is_sparse,
                                      const uint8_t *addresses, size_t count, uint32_t *end)
{
    uint64_t *slots = known->slots, found = UINT64_MAX;
    const unsigned bits = is_sparse ? HDX_KNOWN_FIRST_BITS : known->bits;
    for (uint32_t *place = end - count; place < end; place++) {
        const uint64_t address = hdx_load_u64(addresses + 8 * --count);
        const uint64_t guess = hdx_known_guess(slots, bits, is_sparse, address);
        *place = (uint32_t)guess;
        found += found + (guess < (UINT64_C(1) << bits) - 1);
    }
    return ~found;
}

static uint64_t guess_places(const hdx_known_addresses *known, const uint8_t *addresses,
                             size_t count, uint32_t *end)
{
    return known->bits == HDX_KNOWN_FIRST_BITS && known->count < HDX_KNOWN_FEW
               ? guess_with(known, true, addresses, count, end)
               : guess_with(known, false, addresses, count, end);
}

static bool is_in_binary(const hdx_raw_mapping *mapping, uint64_t address)
{
    return mapping && mapping->module.binary != HDX_NO_BINARY && address >= mapping->start &&
           address < mapping->end;
}

static void note_depth(hdx_raw_run *run, uint64_t depth, uint64_t outermost)
{
    run->places->stacks++;
    if (depth > run->depth) {
        run->depth = depth;
        run->deepest = run->deepest_in_program = 0;
    }
    if (outermost - run->program.bias - run->program.entry < ENTRY_SIZE)
        return;
    const bool is_in_program = is_in_binary(&run->program, outermost);
    run->deepest += depth == run->depth;
    run->deepest_in_program += depth == run->depth && is_in_program;
    run->ended_in_program += depth > RUNTIME_DEPTH && is_in_program;
    if (depth == DEFAULT_DEPTH_CAP && !run->has_cut_at_default)
        run->has_cut_at_default = is_in_binary(find_mapping(&run->mappings, outermost), outermost);
}

hdx_status hdx_raw_run_add(hdx_raw_run *run, hdx_bytes addresses, const hdx_counters *counters,
                           hdx_error *err)
{
    static const uint8_t no_address[8];
    if (addresses.size == 0)
        addresses = (hdx_bytes){no_address, sizeof no_address};
    const size_t depth = addresses.size / 8;
    uint32_t places[HDX_MAX_CHAINS]; /* root first */
    for (size_t done = 0; done < depth; done += 64) {
        const uint8_t *first = addresses.data + 8 * done;
        uint32_t *end = places + depth - done;
        for (uint64_t missed = guess_places(&run->known, first, HDX_MIN(depth - done, 64), end);
             missed; missed &= missed - 1) {
            const size_t i = (size_t)__builtin_ctzll(missed);
            HDX_TRY(look_up(run, addresses, done + i, end - 1 - i, err));
        }
    }
    note_depth(run, depth, hdx_load_u64(addresses.data + addresses.size - 8));
    const hdx_stack stack = {places[depth - 1], (uint32_t)depth - 1, places};
    return hdx_part_add_context(run->part, &stack, counters, err);
}
