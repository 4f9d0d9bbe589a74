/* What a heap profile is made of. The structs here never change their layout. */
#ifndef HEAPDEX_PROFILE_H
#define HEAPDEX_PROFILE_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A place in a function. A stack lists its frames innermost first. */
typedef struct hdx_frame {
    uint64_t function;    /* a GUID: see hdx_guid() */
    uint32_t line_offset; /* from the line that declares the function, modulo 2^32 */
    uint32_t column;
    bool is_inline; /* the function was inlined into that of the next frame */
} hdx_frame;

/* The counters of an allocation context. Those up to HDX_ACCESS_HISTOGRAM_SIZE are LLVM's, with its
   numbers; only .hdx stores the others. Times are in milliseconds. */
typedef enum hdx_field {
    HDX_ALLOC_COUNT = 1,
    HDX_TOTAL_ACCESS_COUNT = 2,
    HDX_MIN_ACCESS_COUNT = 3,
    HDX_MAX_ACCESS_COUNT = 4,
    HDX_TOTAL_SIZE = 5,
    HDX_MIN_SIZE = 6,
    HDX_MAX_SIZE = 7,
    HDX_ALLOC_TIMESTAMP = 8,
    HDX_DEALLOC_TIMESTAMP = 9,
    HDX_TOTAL_LIFETIME = 10,
    HDX_MIN_LIFETIME = 11,
    HDX_MAX_LIFETIME = 12,
    HDX_ALLOC_CPU_ID = 13,
    HDX_DEALLOC_CPU_ID = 14,
    HDX_NUM_MIGRATED_CPU = 15,
    HDX_NUM_LIFETIME_OVERLAPS = 16,
    HDX_NUM_SAME_ALLOC_CPU = 17,
    HDX_NUM_SAME_DEALLOC_CPU = 18,
    HDX_DATA_TYPE_ID = 19,
    HDX_TOTAL_ACCESS_DENSITY = 20,
    HDX_MIN_ACCESS_DENSITY = 21,
    HDX_MAX_ACCESS_DENSITY = 22,
    HDX_TOTAL_LIFETIME_ACCESS_DENSITY = 23,
    HDX_MIN_LIFETIME_ACCESS_DENSITY = 24,
    HDX_MAX_LIFETIME_ACCESS_DENSITY = 25,
    HDX_ACCESS_HISTOGRAM_SIZE = 26,
    HDX_PEAK_BYTES = 27,      /* alive when the heap was largest */
    HDX_LEAKED_BYTES = 28,    /* never freed */
    HDX_TEMPORARY_COUNT = 29, /* allocations freed before their thread allocated again */
    HDX_ORIGIN = 30           /* no count: a key that tells functions of one name apart */
} hdx_field;

/* A set of fields is a mask. Bit 0 stands for the entries of the access histogram. */
#define HDX_FIELD_BIT(field) (UINT32_C(1) << (field))
#define HDX_FIELDS_HISTOGRAM UINT32_C(1)
#define HDX_FIELDS_ALL (HDX_FIELD_BIT(HDX_ACCESS_HISTOGRAM_SIZE + 1) - 1) /* all of LLVM's */
#define HDX_FIELDS_EVERY (HDX_FIELD_BIT(HDX_ORIGIN + 1) - 1)              /* and those of heapdex */
#define HDX_FIELDS_CLANG                                                                           \
    (HDX_FIELD_BIT(HDX_ALLOC_COUNT) | HDX_FIELD_BIT(HDX_TOTAL_SIZE) |                              \
     HDX_FIELD_BIT(HDX_TOTAL_LIFETIME) | HDX_FIELD_BIT(HDX_TOTAL_LIFETIME_ACCESS_DENSITY))

typedef struct hdx_counters {
    uint32_t fields;           /* those that are present; the values of the others read as 0 */
    uint32_t histogram_length; /* counts only with HDX_FIELDS_HISTOGRAM */
    const uint64_t *histogram; /* accesses to each 8 bytes of the allocation */
    uint64_t values[32];       /* indexed by hdx_field */
} hdx_counters;

typedef struct hdx_alloc_site {
    const hdx_frame *frames;
    size_t frame_count;
    hdx_counters counters;
} hdx_alloc_site;

typedef struct hdx_call_site {
    const hdx_frame *frames;
    size_t frame_count;
    const uint64_t *callees; /* GUIDs of the targets of an indirect call */
    size_t callee_count;
} hdx_call_site;

typedef struct hdx_build_id {
    const uint8_t *bytes;
    size_t length;
} hdx_build_id;

/* What one build says about a GUID. */
typedef struct hdx_function {
    uint64_t guid;
    const char *name; /* as linked: not demangled */
    const char *file; /* or empty */
    uint32_t line;    /* of the declaration, or 0 */
    hdx_build_id build_id;
} hdx_function;

typedef enum hdx_data_kind {
    HDX_DATA_SAMPLED_LITERAL = 0,
    HDX_DATA_SAMPLED_SYMBOL = 1,
    HDX_DATA_COLD_LITERAL = 2,
    HDX_DATA_COLD_SYMBOL = 3
} hdx_data_kind;

typedef struct hdx_data_location {
    const char *file;
    uint32_t line;
} hdx_data_location;

/* An entry of LLVM's data-access profile. Only the sampled kinds have a count and locations. */
typedef struct hdx_data_entry {
    hdx_data_kind kind;
    const char *symbol; /* for a symbol */
    uint64_t hash;      /* for a string literal */
    uint64_t access_count;
    const hdx_data_location *locations;
    size_t location_count;
} hdx_data_entry;

typedef enum hdx_hotness {
    HDX_HOTNESS_UNKNOWN = 0, /* the counters lack a field that decides it */
    HDX_NOT_COLD = 1,
    HDX_COLD = 2,
    HDX_HOT = 3
} hdx_hotness;

/* What clang compares a context's averages with. Where NULL may stand for it, it means
   hdx_default_thresholds(). */
typedef struct hdx_thresholds {
    double cold_lifetime; /* seconds: -memprof-ave-lifetime-cold-threshold */
    double cold_density;  /* -memprof-lifetime-access-density-cold-threshold */
    double hot_density;   /* -memprof-min-ave-lifetime-access-density-hot-threshold */
    bool use_hot_hints;   /* -memprof-use-hot-hints */
} hdx_thresholds;

#define HDX_TRAIT_RUNS_GUESSED UINT32_C(1) /* an input without a run count was taken as one run */
#define HDX_TRAIT_NO_ACCESSES UINT32_C(2)  /* recorded without access counts: it has no classes */
#define HDX_TRAIT_PRUNED UINT32_C(4)       /* contexts that change no hint were dropped */
#define HDX_TRAIT_COMBINED UINT32_C(8)     /* equal contexts were folded */
#define HDX_TRAIT_SAMPLED UINT32_C(16)     /* counters are estimates from a sample */

/* Totals that add up when profiles are merged. */
typedef enum hdx_tally {
    HDX_TALLY_RUNS = 0,
    HDX_TALLY_UNSYMBOLIZED_CONTEXTS = 1, /* none of their addresses had debug info */
    HDX_TALLY_UNSYMBOLIZED_BYTES = 2,
    HDX_TALLY_DROPPED_ALLOCATIONS = 3, /* the recorder was at its cap on contexts */
    HDX_TALLY_DROPPED_BYTES = 4,
    HDX_TALLY_DROPPED_ANNOTATIONS = 5, /* the recorder was at its cap on annotations */
    HDX_TALLY_FILTERED_BYTES = 6,      /* allocated under a function on the recorder's filter */
    HDX_TALLY_CUT_ALLOCATIONS = 7,     /* kept, but the recorder's cap on depth cut their stacks */
    HDX_TALLY_CUT_BYTES = 8
} hdx_tally;

/* How a profile came to be. */
typedef struct hdx_traits {
    uint32_t flags;           /* HDX_TRAIT_ bits */
    hdx_thresholds pruned_at; /* counts only with HDX_TRAIT_PRUNED */
    uint64_t tallies[16];     /* indexed by hdx_tally */
} hdx_traits;

/* The kinds of profile. An LLVM indexed file may hold the first two side by side. */
typedef enum hdx_kind {
    HDX_KIND_COUNTERS = 0, /* of PGO and coverage */
    HDX_KIND_HEAP = 1,
    HDX_KIND_SAMPLES = 2
} hdx_kind;

#define HDX_KIND_BIT(kind) (UINT32_C(1) << (kind))

typedef enum hdx_format {
    HDX_FORMAT_AUTO = 0,
    HDX_FORMAT_HDX = 1,
    HDX_FORMAT_LLVM = 2, /* indexed */
    HDX_FORMAT_YAML = 3,
    HDX_FORMAT_RAW = 4,      /* .memprofraw; never written */
    HDX_FORMAT_PROFRAW = 5,  /* raw counters of PGO or coverage; never written */
    HDX_FORMAT_PROFTEXT = 6, /* LLVM's text for those counters */
    HDX_FORMAT_SAMPLES_TEXT = 7,
    HDX_FORMAT_SAMPLES_BINARY = 8,
    HDX_FORMAT_SAMPLES_EXTBINARY = 9 /* extensible binary */
} hdx_format;

/* The GUID of a linkage name, as LLVM 18 and later compute it: a `.llvm.N` or `.part.N` suffix
   does not count. */
HDX_API uint64_t hdx_guid(const char *name);

/* The name of a field, such as LLVM's "AllocCount", or NULL if there is no such field. */
HDX_API const char *hdx_field_name(hdx_field field);

/* "hdx", "llvm", "yaml", "raw", "profraw", "proftext" or "auto". */
HDX_API const char *hdx_format_name(hdx_format format);

/* Those of clang 22: 200 seconds, a density of 0.05, no hot hints. */
HDX_API hdx_thresholds hdx_default_thresholds(void);

/* The class that clang 17 and later assign. */
HDX_API hdx_hotness hdx_classify(const hdx_counters *counters, const hdx_thresholds *thresholds);

#ifdef __cplusplus
}
#endif

#endif
