#include "heap/raw/pair.h"

enum {
    STACK_HEAD_SIZE = 16, /* its id and its depth */
    STACKS_AHEAD = 3
};

typedef struct stepping {
    hdx_entries mibs, stacks;
    hdx_mib_reader reader;

    /* The runtime counts its stack ids up from 1, so a bit for each finds any repeat. */
    uint8_t *seen;
    uint64_t id_limit;
} stepping;

static bool is_new_id(stepping *self, uint64_t id)
{
    const uint8_t bit = (uint8_t)(1U << id % 8);
    if (id >= self->id_limit || self->seen[id / 8] & bit)
        return false;
    self->seen[id / 8] |= bit;
    return true;
}

/* In a large program, each address of a stack would wait for memory. gcc drops a call of a function
   that only prefetches, unless it is inlined first. */
HDX_ALWAYS_INLINE void prefetch_stack(const hdx_scanner *in, const hdx_known_addresses *known)
{
    hdx_bytes rest = hdx_scan_at_hand(in);
    for (unsigned skipped = 0; rest.size >= STACK_HEAD_SIZE; skipped++) {
        const uint64_t depth = hdx_load_u64(rest.data + 8);
        if (depth > (rest.size - STACK_HEAD_SIZE) / 8)
            return;
        const size_t size = STACK_HEAD_SIZE + 8 * (size_t)depth;
        if (skipped == STACKS_AHEAD) {
            for (size_t at = STACK_HEAD_SIZE; at < size; at += 8)
                hdx_known_prefetch(known, hdx_load_u64(rest.data + at));
            return;
        }
        rest = (hdx_bytes){rest.data + size, rest.size - size};
    }
}

static hdx_status step_through(stepping *self, hdx_raw_run *run, hdx_error *err)
{
    HDX_TRY(hdx_scan_check(&self->mibs.in, self->mibs.section, err));
    HDX_TRY(hdx_scan_check(&self->stacks.in, self->stacks.section, err));
    if (self->mibs.count != self->stacks.count)
        return HDX_NOT_FOUND;
    self->id_limit = 8 * (self->mibs.count + 1024);
    self->seen = hdx_new_array(run->env, uint8_t, self->id_limit / 8);
    if (!self->seen)
        return hdx_fail_memory(err);
    for (uint64_t left = self->mibs.count; left > 0; left--) {
        if (run->known.bits > HDX_KNOWN_FIRST_BITS)
            prefetch_stack(&self->stacks.in, &run->known);
        const uint64_t id = hdx_scan_u64(&self->mibs.in), stack_id = hdx_scan_u64(&self->stacks.in);
        hdx_bytes addresses;
        HDX_TRY(hdx_read_mib(&self->reader, &self->mibs.in, err));
        HDX_TRY(hdx_read_stack(&self->stacks.in, &addresses, err));
        if (id != stack_id || !is_new_id(self, id))
            return HDX_NOT_FOUND;
        HDX_TRY(hdx_raw_run_add(run, addresses, &self->reader.counters, err));
    }
    return HDX_OK;
}

hdx_status hdx_pair_in_step(const hdx_file *file, const hdx_dump *dump, hdx_raw_run *run,
                            hdx_error *err)
{
    const bool keeps_histograms = hdx_part_kept_fields(run->part) & HDX_FIELDS_HISTOGRAM;
    stepping self = {.mibs = hdx_dump_mibs(run->env, file, dump),
                     .stacks = hdx_dump_stacks(run->env, file, dump),
                     .reader = hdx_mib_reader_open(run->env, dump->version, keeps_histograms)};
    const hdx_status status = step_through(&self, run, err);
    hdx_free(run->env, self.seen);
    hdx_mib_reader_close(&self.reader);
    return hdx_entries_close(&self.stacks, hdx_entries_close(&self.mibs, status, err), err);
}
