#include "counters/raw/layout.h"

#include "counters/raw/correlate.h"
#include "counters/raw/doubt.h"

#include <inttypes.h>

enum {
    WORD = 8,
    TIMESTAMP_SIZE = 8,
    HAS_MORE = 0x80, /* a flag of an entry: it has a bitmap or sites, whose sizes follow */
    MAX_ENTRY_SIZE = 2 * WORD + 1 + 7 * HDX_MAX_VARINT_SIZE,

    /* A weak function's copies all point to the counters of the one that won. */
    MOST_SHARING = 16
};

typedef struct builder {
    hdx_profraw_layout *layout;
    const hdx_profraw_profile *profile;
    const hdx_profraw_names *names;
    hdx_profraw_doubt doubt;
    hdx_buffer pending;
    uint64_t claimed; /* bytes of counters and bitmaps */
    uint64_t first_address;
} builder;

static hdx_status require(bool condition, const char *problem, hdx_error *err)
{
    if (condition)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_CORRUPT, NULL, "truncated or damaged: %s", problem);
}

static bool fits(uint64_t offset, uint64_t size, hdx_profraw_section section)
{
    return hdx_saturating_add(offset, size) <= section.size;
}

/* Each counter is one function's. If they could share, a small file could ask for any memory. */
static hdx_status check_record(builder *self, const hdx_profraw_record *it, uint32_t least_counters,
                               hdx_error *err)
{
    const hdx_profraw_profile *profile = self->profile;
    const size_t size = profile->dialect.counter_size;
    const uint64_t bytes = (uint64_t)it->counter_count * size;
    if (self->claimed == 0)
        self->layout->phase = (size_t)(it->counters_at & (size - 1));
    self->claimed += bytes + it->bitmap_size;
    HDX_TRY(require(self->layout->is_bare || hdx_profraw_names_have(self->names, it->guid),
                    "a function's name is not among the names", err));
    HDX_TRY(require(it->counter_count >= least_counters, "number of counters is zero", err));
    HDX_TRY(require(it->counters_at < profile->counters.size,
                    "a function's counters lie outside their section", err));
    if (!fits(it->counters_at, bytes, profile->counters))
        return hdx_fail(err, HDX_ERR_CORRUPT, NULL,
                        "truncated or damaged: number of counters %" PRIu32
                        " is greater than the maximum number of counters %" PRIu64,
                        it->counter_count, (profile->counters.size - it->counters_at) / size);
    HDX_TRY(require((it->counters_at & (size - 1)) == self->layout->phase,
                    "a function's counters are not aligned as the others are", err));
    HDX_TRY(require(!it->bitmap_size || fits(it->bitmap_at, it->bitmap_size, profile->bitmaps),
                    "a function's bitmap lies outside its section", err));
    return require(self->claimed / MOST_SHARING <=
                       profile->counters.size + profile->bitmaps.size + profile->records.size,
                   "functions share their counters", err);
}

static hdx_status put_entry(builder *self, const hdx_profraw_record *it, uint32_t stamp,
                            hdx_error *err)
{
    const bool has_more = it->bitmap_size || hdx_pgo_site_total(it->site_counts);
    const bool has_words = self->profile->dialect.counter_size == WORD;
    uint8_t *at = hdx_buffer_reserve(&self->pending, MAX_ENTRY_SIZE);
    if (!at)
        return hdx_fail_memory(err);
    hdx_store_u64(at, it->guid);
    hdx_store_u64(at + WORD, it->hash);
    at += 2 * (size_t)WORD;
    *at++ = (uint8_t)(hdx_profraw_flags_of(&self->doubt, it) | (has_more ? HAS_MORE : 0));
    at = hdx_store_varint(at, (has_words ? it->counters_at / WORD : it->counters_at) + stamp);
    at = hdx_store_varint(at, it->counter_count - stamp);
    if (has_more) {
        at = hdx_store_varint(hdx_store_varint(at, it->bitmap_size ? it->bitmap_at : 0),
                              it->bitmap_size);
        for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
            at = hdx_store_varint(at, it->site_counts[kind]);
    }
    hdx_buffer_end_at(&self->pending, at);
    return hdx_tape_drain(self->layout->spool, &self->layout->entries, &self->pending, err);
}

static hdx_status add_record(builder *self, hdx_profraw_record it, uint32_t stamp, hdx_error *err)
{
    hdx_profraw_layout *layout = self->layout;
    HDX_TRY(check_record(self, &it, HDX_MAX(stamp, 1U), err));
    if (self->profile->is_absolute) /* such a profile has no values */
        memset(it.site_counts, 0, sizeof it.site_counts);
    if (layout->is_bare) {
        layout->skipped_values += hdx_pgo_site_total(it.site_counts) > 0;
        memset(it.site_counts, 0, sizeof it.site_counts);
    } else if (stamp) {
        HDX_TRY(hdx_vec_push(layout->env, &layout->timestamps,
                             ((hdx_profraw_mark){it.counters_at, it.guid}), err));
    }
    if (hdx_pgo_site_total(it.site_counts)) {
        const hdx_profraw_site_counts counts = {
            {it.site_counts[0], it.site_counts[1], it.site_counts[2]}};
        layout->site_count += hdx_pgo_site_total(it.site_counts);
        HDX_TRY(hdx_vec_push(layout->env, &layout->valued, counts, err));
    }
    return put_entry(self, &it, stamp, err);
}

static hdx_status add_records(void *context, const hdx_profraw_record *records, size_t count,
                              hdx_error *err)
{
    builder *self = context;
    const hdx_profraw_dialect *dialect = &self->profile->dialect;
    const uint32_t stamp =
        dialect->kind & HDX_PGO_TEMPORAL ? (uint32_t)(TIMESTAMP_SIZE / dialect->counter_size) : 0;
    for (size_t i = 0; i < count; i++)
        hdx_profraw_names_prefetch(self->names, records[i].guid);
    for (size_t i = 0; i < count; i++)
        HDX_TRY(add_record(self, records[i], stamp, err));
    return HDX_OK;
}

static hdx_status add_addresses(void *context, const hdx_profraw_record *records, size_t count,
                                hdx_error *err)
{
    builder *self = context;
    for (const hdx_profraw_record *it = records; it < records + count; it++) {
        if (it->address == 0)
            continue;
        self->first_address = self->first_address ? self->first_address : it->address;
        const hdx_profraw_mark mark = {
            hdx_profraw_wrap(&self->profile->dialect, it->address - self->first_address), it->guid};
        HDX_TRY(hdx_vec_push(self->layout->env, &self->layout->addresses, mark, err));
    }
    return HDX_OK;
}

int hdx_profraw_compare_marks(const void *left, const void *right)
{
    const hdx_profraw_mark *a = left, *b = right;
    return a->place != b->place ? HDX_ORDER(a->place, b->place) : HDX_ORDER(a->guid, b->guid);
}

static hdx_status read_vtable_names(hdx_profraw_layout *layout, hdx_profraw_section section,
                                    hdx_error *err)
{
    hdx_scanner in = hdx_profraw_scan_section(layout->env, section);
    const hdx_status status = hdx_pgo_scan_names(layout->env, &in, &layout->vtable_names, err);
    hdx_scan_close(&in);
    return status;
}

static hdx_status build(builder *self, hdx_profraw_names *names, hdx_error *err)
{
    hdx_profraw_layout *layout = self->layout;
    const hdx_profraw_profile *profile = self->profile;
    HDX_TRY(read_vtable_names(layout, profile->vtable_names, err));
    if (!layout->is_bare)
        HDX_TRY(hdx_profraw_doubt_find(names, profile, &self->doubt, err));
    HDX_TRY(hdx_profraw_visit_records(layout->env, profile, add_records, self, err));
    if (layout->valued.count)
        HDX_TRY(hdx_profraw_visit_records(layout->env, profile, add_addresses, self, err));
    hdx_vec_sort(&layout->addresses, hdx_profraw_compare_marks);
    hdx_vec_sort(&layout->timestamps, hdx_profraw_compare_marks);
    return hdx_tape_flush(layout->spool, &layout->entries, &self->pending, err);
}

hdx_status hdx_profraw_layout_read(hdx_profraw_layout *layout, const hdx_profraw_profile *profile,
                                   const hdx_binaries *binaries, hdx_profraw_names *names,
                                   hdx_error *err)
{
    builder self = {
        .layout = layout, .profile = profile, .names = names, .pending.env = layout->env};
    hdx_correlation correlation = {.records.env = layout->env, .names.env = layout->env};
    hdx_status status = HDX_OK;
    if (profile->records.size == 0 && profile->counters.size > 0) {
        status = hdx_correlate(binaries, profile, &correlation, err);
        self.profile = &correlation.profile;
        layout->is_bare = false; /* the names are not to be had later */
    }
    if (status == HDX_OK)
        status = build(&self, names, err);
    hdx_correlation_free(&correlation);
    hdx_profraw_doubt_free(layout->env, &self.doubt);
    hdx_buffer_free(&self.pending);
    return status;
}

void hdx_profraw_layout_free(hdx_profraw_layout *layout)
{
    hdx_tape_free(layout->spool, &layout->entries);
    hdx_vec_free(layout->env, &layout->valued);
    hdx_vec_free(layout->env, &layout->addresses);
    hdx_vec_free(layout->env, &layout->timestamps);
    hdx_set_free(layout->env, &layout->vtable_names);
}

size_t hdx_profraw_layout_size(const hdx_profraw_layout *layout)
{
    return layout->valued.capacity * sizeof(hdx_profraw_site_counts) +
           layout->vtable_names.bytes.capacity +
           (layout->addresses.capacity + layout->timestamps.capacity) * sizeof(hdx_profraw_mark);
}

static hdx_status visit_block(hdx_bytes block, hdx_profraw_entry_fn visit, void *context,
                              hdx_error *err)
{
    hdx_profraw_entry entry = {0};
    hdx_pgo_record *record = &entry.record;
    for (const uint8_t *at = block.data; at < block.data + block.size;) {
        record->guid = hdx_load_u64(at);
        record->hash = hdx_load_u64(at + WORD);
        at += 2 * (size_t)WORD;
        const bool has_more = *at & HAS_MORE;
        entry.flags = *at++ & HDX_PGO_SUM_FLAGS;
        entry.first_counter = hdx_load_varint(&at);
        record->counter_count = (size_t)hdx_load_varint(&at);
        entry.bitmap_at = has_more ? hdx_load_varint(&at) : 0;
        record->bitmap_size = has_more ? (size_t)hdx_load_varint(&at) : 0;
        for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
            record->site_counts[kind] = has_more ? (size_t)hdx_load_varint(&at) : 0;
        HDX_TRY(visit(context, &entry, err));
    }
    return HDX_OK;
}

hdx_status hdx_profraw_visit_entries(const hdx_profraw_layout *layout, hdx_profraw_entry_fn visit,
                                     void *context, hdx_error *err)
{
    hdx_tape_reader tape = hdx_tape_read(layout->spool, &layout->entries);
    hdx_status status = HDX_OK;
    for (hdx_bytes block;
         status == HDX_OK && (status = hdx_tape_next(&tape, &block, err)) == HDX_OK;)
        status = visit_block(block, visit, context, err);
    hdx_tape_reader_close(&tape);
    return hdx_ended(status);
}
