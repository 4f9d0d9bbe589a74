/* Turns a source into stacks, records and the summary of section 4. */
#pragma once

#include "heap/llvm/write_records.h"

/* The words of the summary. A context is a distinct stack, with the first counters that it has. */
enum {
    HDX_LLVM_CONTEXTS,
    HDX_LLVM_COLD_CONTEXTS,
    HDX_LLVM_HOT_CONTEXTS,
    HDX_LLVM_MAX_COLD_SIZE,
    HDX_LLVM_MAX_WARM_SIZE,
    HDX_LLVM_MAX_HOT_SIZE
};

/* Counts a context, whose counters it changes to what clang sees. `thresholds` may be NULL. */
void hdx_llvm_summarize(uint64_t summary[HDX_LLVM_SUMMARY_WORDS], hdx_counters *counters,
                        const hdx_thresholds *thresholds);

/* Reads `source` to its end. `summary` begins as zeros. */
hdx_status hdx_llvm_gather(hdx_source *source, const hdx_llvm_options *options,
                           hdx_llvm_stacks *stacks, hdx_llvm_records *records,
                           uint64_t summary[HDX_LLVM_SUMMARY_WORDS], hdx_error *err);
