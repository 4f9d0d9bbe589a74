/* One merge, from its first input to its output: load, then either write or take the source. */
#pragma once

#include "counters/collection.h"
#include "heap/collect/collector.h"
#include "heap/llvm/write.h"
#include "heap/merge/archives.h"
#include "heap/raw/raw.h"
#include "input/inputs.h"
#include "spool/budget.h"

#include <heapdex/merge.h>

typedef struct hdx_job {
    hdx_budget budget;
    const hdx_env *env; /* the budget's */
    hdx_merge_options options;
    hdx_llvm_options llvm;
    uint32_t keep;       /* the fields that the output wants */
    bool is_for_reading; /* the result is only looked at, by a caller who knows its traits */

    hdx_collector *collector; /* until the source is taken */
    hdx_archives archives;
    hdx_census census;
    uint64_t expected_contexts; /* before combining and pruning */
    hdx_merge_summary summary;

    /* What the inputs have told. */
    uint32_t seen_fields;
    uint64_t input_bytes;
    hdx_raw_facts raw;    /* of the last raw one */
    uint64_t heap_inputs; /* those that had a heap profile */
    hdx_pgo_collection counters;
    char *with_accesses, *without_accesses; /* the name of the first of each kind, if any */
} hdx_job;

/* Checks the options. If their format is HDX_FORMAT_AUTO, `output` decides; if that is NULL too, it
   can be chosen as late as the writing. */
hdx_status hdx_job_new(const hdx_env *env, const hdx_merge_options *options, const char *output,
                       hdx_job **out, hdx_error *err);

/* Frees the job, which may be NULL, and gives `status`, the result of its work. */
hdx_status hdx_job_end(hdx_job *job, hdx_status status, hdx_error *err);

/* Reads and symbolizes all inputs. If there is only one and it is open already, `opened` is its
   file, which stays the caller's, and `format` its kind; else `opened` is NULL. */
hdx_status hdx_job_load(hdx_job *job, const hdx_inputs *inputs, const hdx_file *opened,
                        hdx_format format, hdx_error *err);

/* All that was committed: sorted and combined. The job must outlive it. */
hdx_status hdx_job_source(hdx_job *job, hdx_source **out, hdx_error *err);

/* Writes all that was committed to a scratch .hdx file, and opens that with the caller's hooks. */
hdx_status hdx_job_reader(hdx_job *job, const hdx_reader_options *options, hdx_reader **out,
                          hdx_error *err);

/* Writes all that was committed to `sink`, which leads to `output`, and completes the summary. */
hdx_status hdx_job_write(hdx_job *job, const char *output, hdx_sink *sink, hdx_error *err);

/* The part of that which writes the heap profile, after the indexed counters in `pgo` if that is
   not NULL. */
hdx_status hdx_job_write_heap(hdx_job *job, const char *output, const hdx_file *pgo, hdx_sink *sink,
                              hdx_error *err);

/* Writes the counters that were committed to a scratch indexed file, and opens that with the
   caller's hooks. */
hdx_status hdx_job_counters_file(hdx_job *job, hdx_file *file, hdx_error *err);

/* Fails unless the output has a place for the counters of the input `name`. */
hdx_status hdx_job_admit_counters(const hdx_job *job, const char *name, hdx_error *err);

/* Whether there are raw counters, and all from a clang that reads only MemProf section 0. */
hdx_status hdx_find_old_counters(const hdx_inputs *inputs, bool *are_all_old, hdx_error *err);
