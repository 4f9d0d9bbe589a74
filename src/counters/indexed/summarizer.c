/* Sums wrap, as in LLVM. */
#include "counters/indexed/summarizer.h"

hdx_status hdx_pgo_summarizer_add(hdx_pgo_summarizer *self, const uint64_t *counters, size_t count,
                                  hdx_error *err)
{
    hdx_pgo_summary *summary = &self->summary;
    summary->functions++;
    summary->counters += count;
    for (size_t i = 0; i < count; i++) {
        if (counters[i] == 0)
            continue;
        uint64_t *most = i ? &summary->max_inner_count : &summary->max_entry_count;
        *most = HDX_MAX(*most, counters[i]);
        summary->total_count += counters[i];
        if (self->histogram.spool)
            HDX_TRY(hdx_histogram_add(&self->histogram, counters[i], err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_summarizer_finish(hdx_pgo_summarizer *self, hdx_error *err)
{
    hdx_pgo_summary *summary = &self->summary;
    hdx_histogram *histogram = &self->histogram;
    for (size_t i = 0; i < HDX_SUMMARY_CUTOFFS; i++) {
        HDX_TRY(hdx_histogram_cut(histogram, summary->total_count, hdx_summary_shares[i], err));
        self->cutoffs[i] =
            (hdx_pgo_cutoff){hdx_summary_shares[i], histogram->least, histogram->taken};
    }
    hdx_histogram_free(histogram);
    summary->max_count = HDX_MAX(summary->max_entry_count, summary->max_inner_count);
    summary->cutoffs = self->cutoffs;
    summary->cutoff_count = HDX_SUMMARY_CUTOFFS;
    hdx_pgo_summary_set_thresholds(summary);
    return HDX_OK;
}
