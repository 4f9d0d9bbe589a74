#include "counters/raw/records.h"

enum {
    BATCH_SIZE = 64
};

/* `shift` is how much nearer the sections are to this record than to the first. */
static void decode(const hdx_profraw_profile *profile, const uint8_t *at, uint64_t shift,
                   hdx_profraw_record *it)
{
    const hdx_profraw_dialect *dialect = &profile->dialect;
    const hdx_byte_order order = dialect->order;
    const uint64_t counters = hdx_profraw_pointer(dialect, at + HDX_PROFRAW_COUNTERS_AT);
    *it = (hdx_profraw_record){
        .guid = hdx_load_ordered(at, 8, order),
        .hash = hdx_load_ordered(at + HDX_PROFRAW_HASH_AT, 8, order),
        .counters_at = hdx_profraw_wrap(dialect, counters - profile->counters_delta + shift),
        .address = hdx_profraw_pointer(dialect, at + dialect->function_at),
        .counter_count = (uint32_t)hdx_load_ordered(at + dialect->count_at, 4, order)};
    for (size_t kind = 0; kind < dialect->value_kinds; kind++)
        it->site_counts[kind] =
            (uint32_t)hdx_load_ordered(at + dialect->sites_at + 2 * kind, 2, order);
    if (dialect->bitmap_at) {
        const uint64_t bitmap = hdx_profraw_pointer(dialect, at + dialect->bitmap_at);
        it->bitmap_size = (uint32_t)hdx_load_ordered(at + dialect->bitmap_size_at, 4, order);
        it->bitmap_at = hdx_profraw_wrap(dialect, bitmap - profile->bitmaps_delta + shift);
    }
}

static hdx_status visit_all(const hdx_profraw_profile *profile, hdx_scanner *in,
                            hdx_profraw_records_fn visit, void *context, hdx_error *err)
{
    const size_t size = profile->dialect.record_size;
    hdx_profraw_record batch[BATCH_SIZE];
    for (uint64_t done = 0; hdx_scan_left(in) >= size;) {
        const size_t count = (size_t)HDX_MIN(hdx_scan_left(in) / size, (uint64_t)BATCH_SIZE);
        const uint8_t *at = hdx_scan_take(in, count * size);
        HDX_TRY(hdx_scan_check(in, "data records", err));
        for (size_t i = 0; i < count; i++, done += size)
            decode(profile, at + i * size, profile->is_absolute ? 0 : done, &batch[i]);
        HDX_TRY(visit(context, batch, count, err));
    }
    return hdx_scan_check(in, "data records", err);
}

hdx_status hdx_profraw_visit_records(const hdx_env *env, const hdx_profraw_profile *profile,
                                     hdx_profraw_records_fn visit, void *context, hdx_error *err)
{
    hdx_scanner in = hdx_profraw_scan_section(env, profile->records);
    const hdx_status status = visit_all(profile, &in, visit, context, err);
    hdx_scan_close(&in);
    return status;
}
