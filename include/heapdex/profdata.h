/* What `llvm-profdata show`, `overlap` and `order` print, for the scripts that parse it. The text
   of the first two is that of LLVM 22, byte for byte. The reports of report.h are for people.

   Each list of inputs holds one profile. Members are named after LLVM's flags, and one that is not
   for the kind at hand is ignored. `options` may be NULL. */
#ifndef HEAPDEX_PROFDATA_H
#define HEAPDEX_PROFDATA_H

#include "inputs.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hdx_show_format {
    HDX_SHOW_TEXT = 0,
    HDX_SHOW_JSON = 1, /* for samples */
    HDX_SHOW_YAML = 2  /* for heap profiles, whose text it is, and for debug info */
} hdx_show_format;

typedef struct hdx_profdata_show_options {
    size_t size;
    hdx_kind kind; /* default: counters */
    hdx_show_format format;

    const char *function; /* for counters, a part of a name; for samples, a name */
    bool all_functions;
    bool detailed_summary;
    bool hot_func_list;
    bool prof_sym_list;
    uint32_t topn;

    /* For counters. */
    bool counts, ic_targets, vtables, memop_sizes; /* of the functions that are shown */
    bool text;                                     /* show those as a text profile */
    bool covered;
    bool context_sensitive; /* those records, in place of the others */
    bool list_below_cutoff;
    bool binary_ids, profile_version, temporal_profile_traces;
    uint64_t value_cutoff;
    const uint32_t *cutoffs; /* of the detailed summary, in millionths; default: LLVM's */
    size_t cutoff_count;

    /* For samples. */
    bool sec_info_only;
    bool flow_sensitive;         /* its discriminators are, though the file cannot say so */
    uint32_t discriminator_mask; /* the bits that count of flow-sensitive ones; default: all */
} hdx_profdata_show_options;

/* It reads one record at a time, and keeps only what the options ask it to list at the end. */
HDX_API hdx_status hdx_profdata_show(const hdx_inputs *inputs, const hdx_destination *destination,
                                     const hdx_profdata_show_options *options, hdx_error *err);

/* Tells of the functions whose counters the debug info of the list's one binary describes. */
HDX_API hdx_status hdx_profdata_show_debug_info(const hdx_inputs *inputs,
                                                const hdx_destination *destination,
                                                const hdx_profdata_show_options *options,
                                                hdx_error *err);

typedef struct hdx_profdata_overlap_options {
    size_t size;
    hdx_kind kind;          /* default: counters */
    bool context_sensitive; /* for counters */

    /* Which functions get an account of their own; default: none. */
    const char *function;         /* those with this in their names */
    const uint64_t *value_cutoff; /* those with a count in `test` that reaches this */
    uint64_t similarity_cutoff;   /* for samples, those less alike than this many millionths */

    /* For samples, as in showing them. */
    bool flow_sensitive;
    uint32_t discriminator_mask;
} hdx_profdata_overlap_options;

HDX_API hdx_status hdx_profdata_overlap(const hdx_inputs *base, const hdx_inputs *test,
                                        const hdx_destination *destination,
                                        const hdx_profdata_overlap_options *options,
                                        hdx_error *err);

typedef struct hdx_profdata_order_options {
    size_t size;
    uint32_t test_traces; /* hold back so many, the last, and count their page faults */
} hdx_profdata_order_options;

/* Writes the functions of the temporal traces in an order for the linker, in which those that are
   first called at about the same time in the same runs lie together. */
HDX_API hdx_status hdx_profdata_order(const hdx_inputs *inputs, const hdx_destination *destination,
                                      const hdx_profdata_order_options *options, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
