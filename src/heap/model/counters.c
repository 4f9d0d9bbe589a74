#include "heap/model/counters.h"

enum {
    LANES = HDX_COUNT_OF(((hdx_counters *)0)->values),
    SHORT_BITS = 28 /* a varint of four bytes */
};

/* The length of a counter's varint is anybody's guess, so up to 4 bytes it takes no branch. */
static inline uint32_t short_varint(int32_t value, uint32_t *length)
{
    const uint32_t second = value >= 1 << 7, third = value >= 1 << 14, fourth = value >= 1 << 21;
    uint32_t spread = (uint32_t)value;
    spread += 3 * (spread & 0x0fffc000);
    spread += spread & 0x3f803f80;
    *length = 1 + second + third + fourth;
    return spread | second << 7 | third << 15 | fourth << 23;
}

static uint8_t *pack_some(uint8_t *out, const uint64_t *values, uint32_t fields)
{
    for (hdx_field field; (field = hdx_take_field(&fields));) {
        out = hdx_store_varint(out, values[field]);
    }
    return out;
}

/* Packs the usual mask and its fields, or gives NULL if a value is too large for that. */
HDX_WIDE_VECTORS static uint8_t *pack_usual(uint8_t *out, const uint64_t *values)
{
    uint32_t words[LANES], lengths[LANES];
    uint64_t bits = 0;
    for (size_t i = 0; i < LANES; i++) {
        words[i] = short_varint((int32_t)values[i], &lengths[i]);
        bits |= values[i];
    }
    if (bits >> SHORT_BITS)
        return NULL;
    out = hdx_store_varint(out, HDX_FIELDS_USUAL);
    HDX_FOR_EACH_FIELD (field) {
        hdx_store_u32(out, words[field]);
        out += lengths[field];
    }
    return out;
}

uint8_t *hdx_counters_pack(uint8_t *out, const hdx_counters *counters, uint32_t keep)
{
    const uint32_t fields = hdx_counters_kept(counters, keep);
    uint8_t *end = fields == HDX_FIELDS_USUAL ? pack_usual(out, counters->values) : NULL;
    if (end)
        return end;
    out = pack_some(hdx_store_varint(out, fields), counters->values, fields);
    if (fields & HDX_FIELDS_HISTOGRAM) {
        out = hdx_store_varint(out, counters->histogram_length);
        for (uint32_t i = 0; i < counters->histogram_length; i++)
            out = hdx_store_varint(out, counters->histogram[i]);
    }
    return out;
}

void hdx_packed_values(hdx_bytes packed, hdx_field last, uint64_t *values)
{
    uint32_t mask = (uint32_t)hdx_load_varint(&packed.data) & (HDX_FIELD_BIT(last + 1) - 1);
    for (hdx_field field; (field = hdx_take_field(&mask));)
        values[field] = hdx_load_varint(&packed.data);
}

uint64_t hdx_packed_value(hdx_bytes packed, hdx_field field)
{
    uint64_t values[HDX_LAST_FIELD + 1];
    values[field] = 0;
    hdx_packed_values(packed, field, values);
    return values[field];
}

/* Gives where the histogram would begin. */
static const uint8_t *unpack_values(const uint8_t *at, hdx_counters *counters)
{
    /* Copying zeros is several times quicker than the `rep stos` that a memset() becomes. */
    static const hdx_counters none;
    *counters = none;
    uint32_t mask = (uint32_t)hdx_load_varint(&at);
    counters->fields = mask & ~HDX_FIELDS_HISTOGRAM;
    for (hdx_field field; (field = hdx_take_field(&mask));)
        counters->values[field] = hdx_load_varint(&at);
    return at;
}

void hdx_counters_unpack(hdx_bytes packed, hdx_counters *counters)
{
    (void)unpack_values(packed.data, counters);
}

static void attach_histogram(hdx_counters *counters, const hdx_u64_vec *storage)
{
    counters->fields |= HDX_FIELDS_HISTOGRAM;
    counters->histogram = storage->items;
    counters->histogram_length = (uint32_t)storage->count;
}

hdx_status hdx_counters_unpack_whole(const hdx_env *env, hdx_bytes packed, hdx_counters *counters,
                                     hdx_u64_vec *storage, hdx_error *err)
{
    const uint8_t *at = unpack_values(packed.data, counters);
    storage->count = 0;
    if (!(hdx_packed_fields(packed) & HDX_FIELDS_HISTOGRAM))
        return HDX_OK;
    const size_t length = (size_t)hdx_load_varint(&at);
    HDX_TRY(hdx_vec_reserve(env, storage, length, err));
    while (storage->count < length)
        storage->items[storage->count++] = hdx_load_varint(&at);
    attach_histogram(counters, storage);
    return HDX_OK;
}

static uint64_t fold_value(hdx_fold_rule rule, uint64_t a, uint64_t b)
{
    if (rule == HDX_FOLD_SUM)
        return hdx_saturating_add(a, b);
    return rule == HDX_FOLD_MIN ? HDX_MIN(a, b) : HDX_MAX(a, b);
}

void hdx_counters_fold(hdx_counters *counters, const hdx_counters *other)
{
    uint32_t mask = other->fields;
    for (hdx_field field; (field = hdx_take_field(&mask));) {
        uint64_t *value = &counters->values[field];
        *value = counters->fields & HDX_FIELD_BIT(field)
                     ? fold_value(hdx_fields[field].rule, *value, other->values[field])
                     : other->values[field];
        counters->fields |= HDX_FIELD_BIT(field);
    }
}

hdx_status hdx_histogram_fold(const hdx_env *env, hdx_counters *counters, hdx_u64_vec *storage,
                              const hdx_counters *other, hdx_error *err)
{
    if (!(other->fields & HDX_FIELDS_HISTOGRAM))
        return HDX_OK;
    HDX_TRY(hdx_vec_reserve(env, storage, other->histogram_length, err));
    while (storage->count < other->histogram_length)
        storage->items[storage->count++] = 0;
    for (uint32_t i = 0; i < other->histogram_length; i++)
        storage->items[i] = hdx_saturating_add(storage->items[i], other->histogram[i]);
    attach_histogram(counters, storage);
    return HDX_OK;
}

void hdx_counters_weigh(hdx_counters *counters, hdx_u64_vec *storage, uint64_t weight)
{
    uint32_t mask = counters->fields;
    for (hdx_field field; (field = hdx_take_field(&mask));)
        if (hdx_fields[field].rule == HDX_FOLD_SUM)
            counters->values[field] = hdx_saturating_multiply(counters->values[field], weight);
    for (size_t i = 0; i < storage->count; i++)
        storage->items[i] = hdx_saturating_multiply(storage->items[i], weight);
}

bool hdx_counters_narrow(hdx_counters *counters)
{
    const uint64_t count = counters->values[HDX_ALLOC_COUNT];
    bool changed = count > UINT32_MAX;
    uint32_t mask = counters->fields;
    for (hdx_field field; (field = hdx_take_field(&mask));) {
        uint64_t *value = &counters->values[field];
        if (count > UINT32_MAX && hdx_fields[field].rule == HDX_FOLD_SUM)
            *value = hdx_multiply_divide(*value, UINT32_MAX, count / 2, count);
        if (hdx_fields[field].width == 4 && *value > UINT32_MAX) {
            *value = UINT32_MAX;
            changed = true;
        }
    }
    return changed;
}
