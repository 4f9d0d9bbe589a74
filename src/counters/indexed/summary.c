#include "counters/indexed/summary.h"

enum {
    WORD = 8,
    WINDOW_SIZE = HDX_KIB
};

static uint64_t count_at(const hdx_pgo_summary *summary, uint64_t share, uint64_t otherwise)
{
    for (size_t i = 0; i < summary->cutoff_count; i++)
        if (summary->cutoffs[i].share >= share)
            return summary->cutoffs[i].count;
    return otherwise;
}

void hdx_pgo_summary_set_thresholds(hdx_pgo_summary *summary)
{
    summary->hot_threshold = count_at(summary, HDX_HOT_SHARE, UINT64_MAX);
    summary->cold_threshold = count_at(summary, HDX_COLD_SHARE, 0);
}

static hdx_status scan_summary(const hdx_env *env, hdx_scanner *in, hdx_pgo_stored_summary *stored,
                               hdx_error *err)
{
    uint64_t totals[HDX_SUMMARY_TOTALS] = {0};
    const uint64_t total_count = hdx_scan_fits(in, hdx_scan_u64(in), WORD);
    const size_t count = (size_t)hdx_scan_fits(in, hdx_scan_u64(in), sizeof(hdx_pgo_cutoff));
    for (size_t i = 0; i < total_count && i < HDX_SUMMARY_TOTALS; i++)
        totals[i] = hdx_scan_u64(in);
    hdx_scan_skip(in, (total_count - HDX_MIN(total_count, (uint64_t)HDX_SUMMARY_TOTALS)) * WORD);
    HDX_TRY(hdx_vec_reserve(env, &stored->cutoffs, count + 1, err));
    for (hdx_pgo_cutoff *it = stored->cutoffs.items; it < stored->cutoffs.items + count; it++) {
        it->share = hdx_scan_u64(in);
        it->count = hdx_scan_u64(in);
        it->counters = hdx_scan_u64(in);
    }
    HDX_TRY(hdx_scan_check(in, "PGO summary", err));
    stored->summary = (hdx_pgo_summary){.functions = totals[0],
                                        .counters = totals[1],
                                        .max_entry_count = totals[2],
                                        .max_count = totals[3],
                                        .max_inner_count = totals[4],
                                        .total_count = totals[5],
                                        .cutoffs = stored->cutoffs.items,
                                        .cutoff_count = count};
    hdx_pgo_summary_set_thresholds(&stored->summary);
    return HDX_OK;
}

hdx_status hdx_pgo_summary_read(const hdx_env *env, const hdx_file *file, hdx_extent extent,
                                hdx_pgo_stored_summary *stored, hdx_error *err)
{
    hdx_scanner in = hdx_scan_file(env, file, extent.start, extent.end, WINDOW_SIZE);
    const hdx_status status = scan_summary(env, &in, stored, err);
    hdx_scan_close(&in);
    return status;
}

void hdx_pgo_summary_put(const hdx_pgo_summary *summary, hdx_buffer *out)
{
    const uint64_t head[] = {HDX_SUMMARY_TOTALS,       summary->cutoff_count,    summary->functions,
                             summary->counters,        summary->max_entry_count, summary->max_count,
                             summary->max_inner_count, summary->total_count};
    for (size_t i = 0; i < HDX_COUNT_OF(head); i++)
        hdx_put_u64(out, head[i]);
    for (size_t i = 0; i < summary->cutoff_count; i++) {
        hdx_put_u64(out, summary->cutoffs[i].share);
        hdx_put_u64(out, summary->cutoffs[i].count);
        hdx_put_u64(out, summary->cutoffs[i].counters);
    }
}
