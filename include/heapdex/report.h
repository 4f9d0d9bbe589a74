/* Tells people and other tools what is in a profile. Each report takes a list of inputs of any kind
   as one profile, and warns through the list's hooks. The list's binaries also name the functions
   of inputs that keep no names. docs/reports.md and docs/functions.md describe the output.

   Of a profile with two kinds, text and JSON tell both. Any other format takes the heap profile,
   unless `kinds` or `measure` asks for the counters. */
#ifndef HEAPDEX_REPORT_H
#define HEAPDEX_REPORT_H

#include "merge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hdx_report_format {
    HDX_REPORT_TEXT = 0, /* for people; not for an export */
    HDX_REPORT_JSON = 1,

    /* Only for an export; the last also for a comparison. */
    HDX_REPORT_CSV = 2,
    HDX_REPORT_FOLDED = 3,
    HDX_REPORT_PPROF = 4,
    HDX_REPORT_HTML = 5
} hdx_report_format;

/* What a report ranks, compares or draws. For counters and samples, the first two both mean all
   of a function's counts. */
typedef enum hdx_measure {
    HDX_MEASURE_BYTES = 0,
    HDX_MEASURE_COUNT = 1,
    HDX_MEASURE_LIFETIME = 2, /* in milliseconds */
    HDX_MEASURE_ACCESSES = 3,
    HDX_MEASURE_COLD_BYTES = 4,

    /* Only of a recorded profile. */
    HDX_MEASURE_PEAK_BYTES = 5,
    HDX_MEASURE_LEAKED_BYTES = 6,
    HDX_MEASURE_TEMPORARY_COUNT = 7,

    /* Only of counters and samples. */
    HDX_MEASURE_ENTRIES = 8,
    HDX_MEASURE_BLOCK = 9, /* a function's largest count */
    HDX_MEASURE_SELF = 10  /* its samples outside the calls that are inlined into it */
} hdx_measure;

/* What a row of a ranking or a comparison stands for. */
typedef enum hdx_grouping {
    HDX_GROUP_BY_SITE = 0,     /* the blamed frame */
    HDX_GROUP_BY_FUNCTION = 1, /* its function */
    HDX_GROUP_BY_CONTEXT = 2   /* the whole stack */
} hdx_grouping;

/* A report ignores the members that it has no use for. */
typedef struct hdx_report_options {
    size_t size;
    const hdx_thresholds *thresholds;

    /* POSIX extended regular expressions, sought in each function's shown name and in its file. */
    const char *focus;    /* count only the stacks that have such a function */
    const char *ignore;   /* leave out the stacks that have one */
    const char *wrappers; /* never blame these, as the standard library is never blamed */

    /* For a comparison: how many runs each profile holds. Default: what it says of itself. */
    uint64_t runs_before, runs_after;

    uint64_t limit; /* on the rows of a list; default: all */
    hdx_report_format format;
    hdx_measure measure;
    hdx_grouping grouping;
    uint32_t width;  /* the columns that text is to fit; default: any */
    bool color;      /* text may have ANSI colour codes */
    bool full_names; /* keep template arguments and parameters */
    bool innermost;  /* blame the innermost frame, whatever it is */

    /* The HDX_KIND_BIT of each kind to tell of; default: all that the profile has. It is a failure
       if that leaves none. */
    uint64_t kinds;
    bool context_sensitive; /* of counters that have both, take the context-sensitive ones */
} hdx_report_options;

/* Set `size` before the call. */
typedef struct hdx_diff_summary {
    size_t size;
    double before, after; /* the measure of each heap profile, per run */
    uint64_t kinds;       /* the HDX_KIND_BIT of each kind that was compared */

    /* Of counters or samples. */
    double similarity; /* from 0 to 1, as llvm-profdata's overlap */
    double counts_before, counts_after;
} hdx_diff_summary;

/* Set `size` before the call. */
typedef struct hdx_check_summary {
    size_t size;
    uint64_t bytes;
    uint64_t matching_bytes;      /* of the contexts whose every frame still matches */
    uint64_t matching_site_bytes; /* of those whose innermost inline chain does */
    uint64_t call_sites;          /* distinct places in functions, those of allocations included */
    uint64_t matching_call_sites;
    uint64_t functions;
    uint64_t matching_functions;

    /* Only if the measure is HDX_MEASURE_COLD_BYTES: those, and the ones that keep their hint. */
    uint64_t cold_bytes, hinted_cold_bytes;

    uint64_t kinds; /* the HDX_KIND_BIT of each kind that was checked; all above is of the heap */

    /* Of counters or samples. */
    uint64_t counts, matching_counts;
    uint64_t foreign_inputs; /* among several, those that come from another build */
} hdx_check_summary;

/* Everywhere below, `options` and `summary` may be NULL. */

/* The format, the totals, the traits, and what the compiler will take for hot and cold. */
HDX_API hdx_status hdx_report_info(const hdx_inputs *inputs, const hdx_destination *destination,
                                   const hdx_report_options *options, hdx_error *err);

/* The largest sites or contexts, or the hottest functions. */
HDX_API hdx_status hdx_report_top(const hdx_inputs *inputs, const hdx_destination *destination,
                                  const hdx_report_options *options, hdx_error *err);

/* What grew, shrank, appeared, vanished or changed class: per run, or by share. */
HDX_API hdx_status hdx_report_diff(const hdx_inputs *before, const hdx_inputs *after,
                                   const hdx_destination *destination,
                                   const hdx_report_options *options, hdx_diff_summary *summary,
                                   hdx_error *err);

/* How much of the profile still matches the binaries of `build`. Counters and samples also take its
   profiles, as fresh ones of that build. */
HDX_API hdx_status hdx_report_check(const hdx_inputs *inputs, const hdx_inputs *build,
                                    const hdx_destination *destination,
                                    const hdx_report_options *options, hdx_check_summary *summary,
                                    hdx_error *err);

/* The whole profile in another tool's format, or as a web page. */
HDX_API hdx_status hdx_report_export(const hdx_inputs *inputs, const hdx_destination *destination,
                                     const hdx_report_options *options, hdx_error *err);

/* What a merge did, as JSON. `skipped` has the names of the inputs that it skipped. */
HDX_API hdx_status hdx_report_merge(const hdx_merge_summary *summary, const hdx_inputs *skipped,
                                    const hdx_destination *destination, hdx_error *err);

#define HDX_MERGE_LINE_SIZE 512

/* The same for people, such as "2 inputs, 1.23 kB; counters of 9 functions". */
HDX_API hdx_status hdx_report_merge_line(const hdx_merge_summary *summary,
                                         char line[HDX_MERGE_LINE_SIZE], hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
