/* Merges and converts profiles. The bytes written depend only on what the inputs hold and on the
   options that describe the output: not on the inputs' order, the threads or the memory limit. */
#ifndef HEAPDEX_MERGE_H
#define HEAPDEX_MERGE_H

#include "inputs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The version of the MemProf section in LLVM output. */
typedef enum hdx_memprof_version {
    HDX_MEMPROF_AUTO = 0, /* 3, or 4 if the data needs it */
    HDX_MEMPROF_V0 = 1,
    HDX_MEMPROF_V1 = 2,
    HDX_MEMPROF_V2 = 3,
    HDX_MEMPROF_V3 = 4,
    HDX_MEMPROF_V4 = 5
} hdx_memprof_version;

/* What an unreadable input does. One that is skipped contributes nothing but a warning. */
typedef enum hdx_failure_mode {
    HDX_FAIL_IF_ANY = 0, /* the merge fails, once it has named every such input */
    HDX_FAIL_IF_ALL = 1, /* it is skipped, but the merge fails if all are */
    HDX_FAIL_NEVER = 2   /* it is skipped, even if that leaves an empty profile */
} hdx_failure_mode;

/* What a merge does with the counters of PGO and coverage. */
typedef struct hdx_pgo_options {
    size_t size;
    bool sparse;              /* leave out the functions that never ran */
    bool keep_vtable_symbols; /* store the names of vtables */
    bool drop_traces;         /* store no temporal traces */

    /* POSIX extended regular expressions: keep only the functions whose names match the first, and
       do not match the second. */
    const char *function, *no_function;

    /* The path of a file with an old and a new name on each line. */
    const char *remapping_file;

    uint64_t trace_reservoir_size; /* the temporal traces that are kept; default: 100 */
    uint64_t max_trace_length;     /* default: 10,000 functions */

    /* If set, the counters go here as an indexed file of their own, and the merge's destination
       gets the heap profile alone. Nothing is written here if no input has counters. */
    const hdx_destination *destination;

    /* Write a part of a larger merge, which only heapdex reads: it keeps all that the last step
       needs to give the bytes of one merge of all inputs. That step takes the other options. */
    bool is_partial;
} hdx_pgo_options;

typedef struct hdx_merge_options {
    size_t size;

    /* Default: by the destination's suffix (.hdx; .yaml or .yml; .proftext; else LLVM). For
       samples, the last two mean their text and their extensible binary. */
    hdx_format format;
    uint32_t fields; /* a mask of those that .hdx and YAML keep; default: all */

    /* For LLVM output. */
    uint32_t for_clang; /* write what this release reads, 16 to 23 */
    hdx_memprof_version memprof_version;
    /* 8 to 14; default: 9, or what the toolchain that wrote the counters reads. Counters that all
       come from indexed files keep their version if that is lower. */
    uint32_t container_version;
    bool full_schema; /* all counter fields, not only the four that clang reads */

    bool combine; /* fold equal contexts into one */
    bool prune;   /* drop the contexts that cannot change a hint at `thresholds` */

    /* Where the output has no place for the counters of an input, the merge fails, unless this
       leaves them all out. */
    bool drop_pgo_counters;

    const hdx_thresholds *thresholds; /* for pruning, and for what counts as cold */

    hdx_failure_mode failure_mode;
    uint32_t threads; /* default: one for each core */

    /* On the peak resident size of the process, in bytes. Default: half of the machine's or the
       cgroup's memory. */
    uint64_t memory_limit;

    const hdx_pgo_options *pgo;

    /* Where nothing else decides, do as llvm-profdata 22: write section 3, in container 13 if there
       are no counters; take HDX_FORMAT_YAML for the text of whatever kind the inputs have; pass
       over empty files; and under HDX_FAIL_IF_ANY, fail on a run that counted past 2^56. */
    bool like_llvm_profdata;

    /* Told of each input that is skipped, or that makes the merge fail. `why->file` names it. The
       calls never overlap. */
    void (*on_bad_input)(void *context, const hdx_error *why);
    void *bad_input_context;

    const struct hdx_samples_options *samples; /* see samples.h */
} hdx_merge_options;

/* What a merge did. Set `size` before the call. */
typedef struct hdx_merge_summary {
    size_t size;
    hdx_format format;
    uint32_t version;    /* of .hdx, or of LLVM's MemProf section */
    uint64_t inputs;     /* those that were merged */
    uint64_t raw_inputs; /* those of them that were symbolized */
    uint64_t skipped_inputs;
    uint64_t runs;
    uint64_t contexts; /* those that were written */
    uint64_t pruned_contexts;
    uint64_t functions;
    uint64_t cold_contexts;      /* among those that were read */
    uint64_t allocated_bytes;    /* by the contexts that were read */
    uint64_t unsymbolized_bytes; /* by those left out, since none of their addresses was known */
    uint64_t output_size;
    uint64_t spilled_bytes;
    uint64_t pgo_inputs;                      /* those of the inputs that had counters */
    uint64_t pgo_functions;                   /* the records of counters that were written */
    uint64_t sample_inputs, sample_functions; /* the same for samples */
} hdx_merge_summary;

/* `options` and `summary` may be NULL. The destination may be one of the inputs. */
HDX_API hdx_status hdx_merge(const hdx_inputs *inputs, const hdx_destination *destination,
                             const hdx_merge_options *options, hdx_merge_summary *summary,
                             hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
