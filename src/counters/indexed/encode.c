#include "counters/indexed/encode.h"

#include "table/keyed.h"

enum {
    WORD = 8
};

/* A site of a partial file may have more values than a record holds. They then go on in further
   records, which have no counts of their own. `first` is the number of a record's first value. */
typedef struct encoder {
    const hdx_pgo_plan *plan;
    hdx_buffer *out;
    const hdx_pgo_sum *sum;
    size_t first;
} encoder;

static void put_counters(const encoder *self)
{
    const hdx_pgo_sum *sum = self->sum;
    const size_t count = sum->shape.counter_count, own = self->first ? sum->shape.is_mark : count;
    uint8_t *at = hdx_buffer_extend(self->out, (2 + own) * WORD);
    if (!at)
        return;
    hdx_store_u64(at, sum->shape.hash);
    hdx_store_u64(at + WORD, count);
    for (size_t i = 0; i < own; i++)
        hdx_store_u64(at + (2 + i) * WORD, sum->counters.items[i]);
    if (own < count)
        hdx_put_zeros(self->out, (count - own) * WORD);
}

static void put_bitmap(const encoder *self)
{
    const hdx_pgo_sum *sum = self->sum;
    const size_t size = sum->shape.bitmap_size;
    hdx_put_u64(self->out, size);
    if (self->plan->version < HDX_SINCE_BITMAP_BYTES) {
        for (size_t i = 0; i < size; i++)
            hdx_put_u64(self->out, sum->bitmap.items[i]);
        return;
    }
    hdx_put_bytes(self->out, sum->bitmap.items, size);
    hdx_put_padding(self->out, size);
    hdx_put_u64(self->out, self->plan->is_partial); /* the size of its uniformity */
    if (self->plan->is_partial)
        hdx_put_u64(self->out, sum->flags | (self->first ? HDX_PGO_CONTINUES : 0));
}

static size_t count_here(const encoder *self, const hdx_pgo_tally *site)
{
    const size_t left = site->count - HDX_MIN((size_t)site->count, self->first);
    return HDX_MIN(left, (size_t)HDX_PGO_MAX_SITE_VALUES);
}

static void put_sites(const encoder *self, uint32_t kind, const hdx_pgo_tally *sites,
                      uint32_t count)
{
    hdx_buffer *out = self->out;
    hdx_put_u32(out, kind);
    hdx_put_u32(out, count);
    for (size_t i = 0; i < count; i++)
        hdx_put_u8(out, (uint8_t)count_here(self, &sites[i]));
    hdx_put_padding(out, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = self->first, end = at + count_here(self, &sites[i]); at < end; at++) {
            hdx_put_u64(out, sites[i].values[at].value);
            hdx_put_u64(out, sites[i].values[at].count);
        }
    }
}

static hdx_status put_value_profile(const encoder *self, hdx_error *err)
{
    const uint32_t *counts = self->sum->shape.site_counts;
    const uint32_t kinds =
        self->plan->version >= HDX_SINCE_VTABLES ? HDX_PGO_VALUE_KINDS : HDX_PGO_VTABLES;
    hdx_buffer *out = self->out;
    const size_t start = out->size;
    uint32_t written = 0;
    hdx_put_u64(out, 0);
    for (size_t kind = 0, site = 0; kind < kinds; site += counts[kind++]) {
        if (counts[kind]) {
            put_sites(self, (uint32_t)kind, self->sum->sites.items + site, counts[kind]);
            written++;
        }
    }
    HDX_TRY(hdx_buffer_check(out, err));
    if ((uint64_t)(out->size - start) >> 32)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a function's value profile passes 4 GiB");
    hdx_store_u32(out->data + start, (uint32_t)(out->size - start));
    hdx_store_u32(out->data + start + 4, written);
    return HDX_OK;
}

static hdx_status put_records(const hdx_pgo_sum *sum, const hdx_pgo_plan *plan, hdx_buffer *out,
                              hdx_error *err)
{
    size_t most = 1;
    for (size_t i = 0; i < hdx_pgo_site_total(sum->shape.site_counts); i++)
        most = HDX_MAX(most, (size_t)sum->sites.items[i].count);
    for (encoder self = {plan, out, sum, 0}; self.first < most;
         self.first += HDX_PGO_MAX_SITE_VALUES) {
        put_counters(&self);
        if (plan->version >= HDX_SINCE_BITMAPS)
            put_bitmap(&self);
        HDX_TRY(put_value_profile(&self, err));
    }
    return HDX_OK;
}

/* The other hashes under which a compiler may seek a sum. A function that has a record of its own
   for one of them needs none. */
static size_t list_aliases(const hdx_pgo_function *function, const hdx_pgo_sum *sum,
                           const hdx_pgo_plan *plan, uint64_t aliases[HDX_PGO_HASH_FORMS])
{
    const uint64_t hash = sum->shape.hash;
    size_t count = 0;
    if (plan->version >= HDX_SINCE_CUT_HASHES) {
        if (hdx_pgo_is_long_hash(hash) &&
            (plan->is_for_cut_hashes || sum->flags & HDX_PGO_MAY_BE_OLD))
            aliases[count++] = hdx_pgo_cut_hash(hash);
    } else if (sum->flags & HDX_PGO_MAY_BE_CUT &&
               hdx_pgo_looks_cut(hash, sum->shape.counter_count)) {
        for (uint64_t top = 1; top < HDX_PGO_HASH_FORMS; top++)
            aliases[count++] = hash | top << HDX_PGO_CUT_HASH_BITS;
    }
    for (size_t i = 0; i < count; i++)
        if (hdx_pgo_has_hash(function, aliases[i]))
            return 0;
    return count;
}

/* Repeats the record that begins at `start` and ends the buffer. */
static void put_aliases(hdx_buffer *out, size_t start, const uint64_t *aliases, size_t count)
{
    const size_t size = out->size - start;
    for (size_t i = 0; i < count; i++) {
        uint8_t *copy = hdx_buffer_extend(out, size);
        if (copy)
            hdx_store_u64(memcpy(copy, out->data + start, size), aliases[i]);
    }
}

hdx_status hdx_pgo_encode_item(const hdx_pgo_function *function, const hdx_pgo_plan *plan,
                               hdx_buffer *out, bool *has_aliases, hdx_error *err)
{
    const size_t item =
        hdx_keyed_begin_item(out, function->guid, hdx_buffer_bytes(&function->name));
    for (size_t i = 0; i < function->sum_count; i++) {
        const hdx_pgo_sum *sum = &function->sums.items[i];
        const size_t start = out->size;
        uint64_t aliases[HDX_PGO_HASH_FORMS];
        HDX_TRY(put_records(sum, plan, out, err));
        const size_t count = plan->has_aliases ? list_aliases(function, sum, plan, aliases) : 0;
        put_aliases(out, start, aliases, count);
        *has_aliases |= count > 0;
    }
    return hdx_keyed_end_item(out, item, err);
}
