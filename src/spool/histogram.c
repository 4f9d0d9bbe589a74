#include "spool/histogram.h"

enum {
    WORD = 8,
    FIRST_SLOT_COUNT = 1 << 8,
    MOST_SLOTS = 1 << 16,
    PARTS_PER_WHOLE = 1000000
};

/* A count of 0 is an empty slot. */
typedef struct hdx_frequency {
    uint64_t count, counters;
} frequency;

static frequency *slot_of(const hdx_histogram *self, uint64_t count)
{
    const size_t mask = self->slot_count - 1;
    size_t at = (size_t)(count * UINT64_C(0x9e3779b97f4a7c15) >> 48) & mask;
    while (self->slots[at].count != count && self->slots[at].count)
        at = (at + 1) & mask;
    return &self->slots[at];
}

/* An item is the count, inverted so that the largest comes first, and how often it came. */
static hdx_status empty_slots(hdx_histogram *self, hdx_error *err)
{
    if (!self->sorter) {
        HDX_TRY(hdx_sorter_new(self->env, self->spool, &self->sorter, err));
        self->feed = hdx_feed_open(self->sorter);
    }
    for (frequency *it = self->slots; it < self->slots + self->slot_count; it++) {
        if (it->count == 0)
            continue;
        uint8_t *key = hdx_buffer_extend(&self->feed.items, WORD);
        if (key)
            hdx_store_key64(key, ~it->count);
        hdx_put_varint(&self->feed.items, it->counters);
        HDX_TRY(hdx_feed_end_item(&self->feed, err));
        *it = (frequency){0};
    }
    self->used_slots = 0;
    return HDX_OK;
}

static hdx_status grow(hdx_histogram *self, hdx_error *err)
{
    frequency *old = self->slots;
    const size_t old_count = self->slot_count, count = old_count ? 4 * old_count : FIRST_SLOT_COUNT;
    frequency *slots = hdx_new_array(self->env, frequency, count);
    if (!slots)
        return hdx_fail_memory(err);
    self->slots = slots;
    self->slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].count)
            *slot_of(self, old[i].count) = old[i];
    hdx_free(self->env, old);
    return HDX_OK;
}

hdx_status hdx_histogram_add(hdx_histogram *self, uint64_t count, hdx_error *err)
{
    if (2 * self->used_slots >= self->slot_count)
        HDX_TRY(self->slot_count < MOST_SLOTS ? grow(self, err) : empty_slots(self, err));
    frequency *slot = slot_of(self, count);
    self->used_slots += slot->count == 0;
    *slot = (frequency){count, slot->counters + 1};
    return HDX_OK;
}

/* The count is 0 after the last. */
static hdx_status advance(hdx_histogram *self, hdx_error *err)
{
    hdx_sorted_item item;
    const hdx_status status = hdx_sorter_next(self->sorter, &item, err);
    self->next_count = 0;
    if (status != HDX_OK)
        return hdx_ended(status);
    const uint8_t *rest = item.bytes.data + WORD;
    self->next_count = ~hdx_load_key64(item.bytes.data);
    self->next_frequency = hdx_load_varint(&rest);
    return HDX_OK;
}

static void free_slots(hdx_histogram *self)
{
    hdx_free(self->env, self->slots);
    self->slots = NULL;
}

hdx_status hdx_histogram_cut(hdx_histogram *self, uint64_t total, uint32_t share, hdx_error *err)
{
    if (self->slots) {
        HDX_TRY(hdx_feed_close(&self->feed, empty_slots(self, err), err));
        free_slots(self);
        HDX_TRY(advance(self, err));
    }
    const uint64_t wanted =
        total / PARTS_PER_WHOLE * share + total % PARTS_PER_WHOLE * share / PARTS_PER_WHOLE;
    while (self->next_count && (self->sum < wanted || self->next_count == self->least)) {
        self->least = self->next_count;
        self->sum += self->next_count * self->next_frequency;
        self->taken += self->next_frequency;
        HDX_TRY(advance(self, err));
    }
    return HDX_OK;
}

void hdx_histogram_free(hdx_histogram *self)
{
    (void)hdx_feed_close(&self->feed, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(self->sorter);
    free_slots(self);
    *self = (hdx_histogram){.env = self->env, .spool = self->spool};
}
