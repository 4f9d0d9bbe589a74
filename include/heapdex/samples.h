/* Reads sample profiles (AutoFDO and CSSPGO) lazily, one function at a time, and builds them.

   Threads may share a reader, each with a cursor of its own. A record is valid until the next call
   on its cursor, and the names in it for as long as the reader. hdx_merge() merges samples.

   A name is as linked. Where a profile holds only GUIDs, a name is its GUID in decimal. */
#ifndef HEAPDEX_SAMPLES_H
#define HEAPDEX_SAMPLES_H

#include "merge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_samples_cursor hdx_samples_cursor;
typedef struct hdx_samples_builder hdx_samples_builder;

/* What is true of a whole profile. */
#define HDX_SAMPLES_MD5 0x01u             /* it holds GUIDs in place of names */
#define HDX_SAMPLES_PARTIAL 0x02u         /* a function that it lacks is not therefore cold */
#define HDX_SAMPLES_CONTEXTS 0x04u        /* a function has a record for each chain of callers */
#define HDX_SAMPLES_PROBES 0x08u          /* a line is the number of a pseudo-probe */
#define HDX_SAMPLES_PREINLINED 0x10u      /* attributes tell what to inline */
#define HDX_SAMPLES_FLOW_SENSITIVE 0x20u  /* discriminators have the bits of later passes */
#define HDX_SAMPLES_UNIQUE_SUFFIXES 0x40u /* some names end in `.__uniq.N` */
#define HDX_SAMPLES_VTABLES 0x80u         /* it has a place for the counts of vtables */
#define HDX_SAMPLES_ATTRIBUTES 0x100u     /* and for attributes */

typedef enum hdx_samples_entry_kind {
    HDX_SAMPLES_LINE = 0,    /* the samples of one line; it has no name */
    HDX_SAMPLES_TARGET = 1,  /* the calls from the last line to one function */
    HDX_SAMPLES_INLINED = 2, /* an inlined call and its total; its own entries follow, one deeper */
    HDX_SAMPLES_VTABLE = 3   /* the virtual calls at a line through one vtable */
} hdx_samples_entry_kind;

typedef struct hdx_samples_entry {
    hdx_samples_entry_kind kind;
    uint32_t depth; /* how many inlined calls it lies in */
    uint32_t line;  /* counted from the first line of the function that it lies in */
    uint32_t discriminator;
    const char *name;
    uint64_t count;
    uint64_t checksum; /* these two are of an inlined call */
    uint32_t attributes;
} hdx_samples_entry;

/* A caller, and where in it the call is. */
typedef struct hdx_samples_frame {
    const char *name;
    uint32_t line, discriminator;
} hdx_samples_frame;

/* One function, in one context. At each depth come the lines with their targets, then the inlined
   calls, then the vtables: each by line, discriminator and name, but targets by falling count. */
typedef struct hdx_samples_record {
    const char *name;
    const hdx_samples_frame *callers; /* the outermost first; only with HDX_SAMPLES_CONTEXTS */
    size_t caller_count;
    uint64_t total;    /* as the profiler gave it, inlined calls included */
    uint64_t head;     /* how often it was called */
    uint64_t checksum; /* of its control flow, with HDX_SAMPLES_PROBES */
    uint32_t attributes;
    const hdx_samples_entry *entries;
    size_t entry_count;

    /* A builder does not look at these. */
    uint64_t guid;
    uint64_t rank; /* its place among all records, in the order of names and contexts */
} hdx_samples_record;

/* The `lines` hottest lines, with at least `least` samples each, have `share` millionths of all. */
typedef struct hdx_samples_cutoff {
    uint64_t share, least, lines;
} hdx_samples_cutoff;

/* What a compiler takes its thresholds of hot and cold from. Contexts count as one function. */
typedef struct hdx_samples_summary {
    uint64_t total, max_count; /* over all lines */
    uint64_t max_head;
    uint64_t lines, functions;
    const hdx_samples_cutoff *cutoffs;
    size_t cutoff_count;
} hdx_samples_summary;

/* An entry in the table of an extensible binary file: see format-spec/samples.md. */
typedef struct hdx_samples_section {
    uint64_t type, flags, offset, size;
} hdx_samples_section;

/* Later releases may append members. */
typedef struct hdx_samples_info {
    uint32_t flags; /* the HDX_SAMPLES_ bits */
    uint64_t record_count;
    uint64_t symbol_count; /* in the list of the functions that the profiled binary had */
    const hdx_samples_section *sections;
    size_t section_count;
} hdx_samples_info;

typedef enum hdx_samples_layout {
    HDX_SAMPLES_AS_THEY_ARE = 0,
    HDX_SAMPLES_NESTED = 1, /* contexts become inlined calls */
    HDX_SAMPLES_FLAT = 2    /* contexts and inlined calls go into the records of their functions */
} hdx_samples_layout;

/* What a merge does with samples. The filters and the remapping of hdx_pgo_options hold for them
   too. The flags of the inputs and their symbol lists are carried over. */
typedef struct hdx_samples_options {
    size_t size;

    /* Take text and plain binary, which cannot tell, to have flow-sensitive discriminators.
       Of those that have, keep only the bits in the mask; default: all. */
    bool flow_sensitive;
    uint32_t discriminator_mask;

    /* A context is cold if its total is below `*cold_count`; by default, below the least count of
       the lines that make up `cold_share` millionths of all samples, by default 999,999. */
    bool merge_cold_contexts; /* keep only the last `cold_context_depth` frames; default: 1 */
    bool trim_cold_contexts;  /* drop those that are still cold */
    uint32_t cold_context_depth;
    uint32_t cold_share;
    const uint64_t *cold_count;

    hdx_samples_layout layout;
    bool merged_base_profiles; /* in nesting, also add each context to its function's own record */

    uint64_t size_limit; /* drop the coldest functions until the output has at most so many bytes */
    bool plain_binary;   /* take HDX_FORMAT_LLVM for that, and not for extensible binary */

    /* For extensible binary. */
    bool use_md5;
    bool compress;
    bool partial;
    bool vtables;          /* have a place for their counts, even if no input has */
    bool split_layout;     /* set the functions without inlined calls apart; text marks them */
    bool drop_symbol_list; /* those of the inputs */
    const char *symbol_list_file; /* more for the symbol list, a name on each line */

    /* For a merge of counters: samples that correct those of a training run which missed a part of
       the program. A function that is cold by its counters, and warm or hot by these, has them
       scaled up; or if most are 0, is marked as warm or hot. */
    const hdx_inputs *supplement;
    uint32_t supplement_least_counters;  /* spare the functions with fewer; default: 10 */
    const double *supplement_zero_share; /* what "most" is; default: more than 0.7 */
    uint64_t supplement_cold_count;      /* default: by the counters' summary */
} hdx_samples_options;

/* The GUID of a name as it stands, or the number that it is. */
HDX_API uint64_t hdx_samples_guid(const char *name);

/* Gives HDX_NOT_FOUND if the profile has no samples. Free it before its reader. */
HDX_API hdx_status hdx_samples_cursor_new(const hdx_reader *reader, hdx_samples_cursor **out,
                                          hdx_error *err);
HDX_API void hdx_samples_cursor_free(hdx_samples_cursor *cursor);

HDX_API const hdx_samples_info *hdx_samples_cursor_info(const hdx_samples_cursor *cursor);

/* From now on, keeps only these bits of each entry's discriminator, and adds up what then meets. */
HDX_API void hdx_samples_cursor_mask(hdx_samples_cursor *cursor, uint32_t mask);

/* Every record in the order of the file, one a call, then HDX_END. Look-ups in between do not
   disturb the sequence. */
HDX_API hdx_status hdx_samples_cursor_next(hdx_samples_cursor *cursor,
                                           const hdx_samples_record **record, hdx_error *err);

/* The look-ups give HDX_NOT_FOUND if there is no such record. This one takes its number in the
   order of the file. */
HDX_API hdx_status hdx_samples_cursor_get(hdx_samples_cursor *cursor, uint64_t number,
                                          const hdx_samples_record **record, hdx_error *err);

/* Record number `index` of a function. Only with contexts can there be several. */
HDX_API hdx_status hdx_samples_cursor_find(hdx_samples_cursor *cursor, const char *name,
                                           size_t index, const hdx_samples_record **record,
                                           hdx_error *err);
HDX_API hdx_status hdx_samples_cursor_find_guid(hdx_samples_cursor *cursor, uint64_t guid,
                                                size_t index, const hdx_samples_record **record,
                                                hdx_error *err);

/* The record with the name and the callers of `like`, which may be from another profile. */
HDX_API hdx_status hdx_samples_cursor_find_like(hdx_samples_cursor *cursor,
                                                const hdx_samples_record *like,
                                                const hdx_samples_record **record, hdx_error *err);

/* As a binary file stores it; for text it is worked out. It is valid as long as the cursor. */
HDX_API hdx_status hdx_samples_cursor_summary(hdx_samples_cursor *cursor,
                                              const hdx_samples_summary **summary, hdx_error *err);

/* Name number `index`, in the order of their bytes, or NULL: of the symbol list; and of all
   functions, inlined calls, targets and vtables. */
HDX_API const char *hdx_samples_cursor_symbol(const hdx_samples_cursor *cursor, uint64_t index);
HDX_API const char *hdx_samples_cursor_name(const hdx_samples_cursor *cursor, uint64_t index);

/* A builder copies records in any order, and merges them as hdx_merge() would. `flags` are
   HDX_SAMPLES_ bits; `env` and `options` may be NULL. After a failure it can only be freed. */
HDX_API hdx_status hdx_samples_builder_new(const hdx_env *env, uint32_t flags,
                                           const hdx_merge_options *options,
                                           hdx_samples_builder **out, hdx_error *err);
HDX_API void hdx_samples_builder_free(hdx_samples_builder *builder);

/* Its entries may come in any order, as long as each follows the inlined call that it lies in, and
   a target its line. */
HDX_API hdx_status hdx_samples_builder_add(hdx_samples_builder *builder,
                                           const hdx_samples_record *record, hdx_error *err);
HDX_API hdx_status hdx_samples_builder_add_symbol(hdx_samples_builder *builder, const char *name,
                                                  hdx_error *err);

/* Writes the profile, which uses the builder up. `summary` may be NULL. */
HDX_API hdx_status hdx_samples_builder_write(hdx_samples_builder *builder,
                                             const hdx_destination *destination,
                                             hdx_merge_summary *summary, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
