/* Reads the counters of PGO and coverage lazily, one function at a time.

   The reader comes from hdx_reader_open() for an indexed file, and from hdx_inputs_open() for any
   other. Threads may share it, each with a cursor of its own. A record is valid until the next
   look-up, or the next step of the walk, whichever gave it. hdx_merge() merges counters. */
#ifndef HEAPDEX_COUNTERS_H
#define HEAPDEX_COUNTERS_H

#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_pgo_cursor hdx_pgo_cursor;

/* How the program was instrumented. Without HDX_PGO_IR, it was by the compiler's front end. */
#define HDX_PGO_LOOP_ENTRIES (UINT64_C(1) << 55)
#define HDX_PGO_IR (UINT64_C(1) << 56)
#define HDX_PGO_CONTEXT_SENSITIVE (UINT64_C(1) << 57)
#define HDX_PGO_ENTRY_FIRST (UINT64_C(1) << 58)
#define HDX_PGO_SINGLE_BYTE (UINT64_C(1) << 60)
#define HDX_PGO_ENTRY_ONLY (UINT64_C(1) << 61)
#define HDX_PGO_TEMPORAL (UINT64_C(1) << 63)

typedef enum hdx_pgo_value_kind {
    HDX_PGO_CALL_TARGETS = 0, /* a value is the GUID of a name as it stands, or 0 if unknown */
    HDX_PGO_MEMORY_SIZES = 1,
    HDX_PGO_VTABLES = 2 /* as for call targets */
} hdx_pgo_value_kind;

#define HDX_PGO_VALUE_KINDS 3

typedef struct hdx_pgo_value {
    uint64_t value;
    uint64_t count;
} hdx_pgo_value;

/* What one place in a function has seen, the most frequent first. */
typedef struct hdx_pgo_site {
    const hdx_pgo_value *values;
    size_t value_count;
} hdx_pgo_site;

/* Later releases may append members. */
typedef struct hdx_pgo_record {
    const char *name; /* as linked; that of a static function follows its file and a ; or : */
    uint64_t hash;    /* of its control flow: one name may have several */
    const uint64_t *counters;
    size_t counter_count;
    const uint8_t *bitmap; /* the MC/DC test vectors that were executed */
    size_t bitmap_size;
    const hdx_pgo_site *sites[HDX_PGO_VALUE_KINDS]; /* indexed by hdx_pgo_value_kind */
    size_t site_counts[HDX_PGO_VALUE_KINDS];
    uint64_t guid; /* of the name as it stands: see hdx_pgo_guid() */
} hdx_pgo_record;

/* The largest `counters` make up `share` millionths of all counts; the least of them is `count`. */
typedef struct hdx_pgo_cutoff {
    uint64_t share, count, counters;
} hdx_pgo_cutoff;

/* What a compiler tells hot from cold by. Later releases may append members. */
typedef struct hdx_pgo_summary {
    uint64_t functions, counters;
    uint64_t max_entry_count; /* of the first counters of functions */
    uint64_t max_count;
    uint64_t max_inner_count; /* of the other counters */
    uint64_t total_count;
    const hdx_pgo_cutoff *cutoffs; /* by ascending share */
    size_t cutoff_count;

    /* As LLVM has them by default, from the cut-offs at 99% and 99.9999%: a count is hot if it is
       at least the first, and cold if it is at most the second. */
    uint64_t hot_threshold, cold_threshold;
} hdx_pgo_summary;

/* The functions of one run, in the order of their first calls. */
typedef struct hdx_pgo_trace {
    uint64_t weight;
    const uint64_t *functions; /* GUIDs */
    size_t length;
} hdx_pgo_trace;

/* What a profile holds besides its records. Later releases may append members. */
typedef struct hdx_pgo_extras {
    const hdx_build_id *binary_ids;
    size_t binary_id_count;
    const hdx_pgo_trace *traces;
    size_t trace_count;
    uint64_t trace_stream_size; /* how many traces these were chosen from */
    const char *const *vtable_names;
    size_t vtable_name_count;
} hdx_pgo_extras;

/* The GUID by which counters know a name. Unlike hdx_guid(), it heeds every suffix. */
HDX_API uint64_t hdx_pgo_guid(const char *name);

/* Gives HDX_NOT_FOUND if the profile has no counters. Free it before its reader. */
HDX_API hdx_status hdx_pgo_cursor_new(const hdx_reader *reader, hdx_pgo_cursor **out,
                                      hdx_error *err);
HDX_API void hdx_pgo_cursor_free(hdx_pgo_cursor *cursor);

/* The HDX_PGO_ bits of the profile. */
HDX_API uint64_t hdx_pgo_cursor_kind(const hdx_pgo_cursor *cursor);

/* Record number `index` of a name, or HDX_NOT_FOUND. */
HDX_API hdx_status hdx_pgo_cursor_find(hdx_pgo_cursor *cursor, const char *name, size_t index,
                                       const hdx_pgo_record **record, hdx_error *err);

/* The same for a GUID, such as a call target. */
HDX_API hdx_status hdx_pgo_cursor_find_guid(hdx_pgo_cursor *cursor, uint64_t guid, size_t index,
                                            const hdx_pgo_record **record, hdx_error *err);

/* The record that a compiler would use, or HDX_NOT_FOUND. `*is_mismatch` then tells whether the
   name is there with other hashes, which means that the profile is stale. It may be NULL. */
HDX_API hdx_status hdx_pgo_cursor_find_hash(hdx_pgo_cursor *cursor, const char *name, uint64_t hash,
                                            const hdx_pgo_record **record, bool *is_mismatch,
                                            hdx_error *err);

/* The name of the function or vtable with this GUID, or HDX_NOT_FOUND. It disturbs no record, and
   is valid until the next call of this function. */
HDX_API hdx_status hdx_pgo_cursor_name(hdx_pgo_cursor *cursor, uint64_t guid, const char **name,
                                       hdx_error *err);

/* The stored summary of the context-sensitive records, or of the others; or HDX_NOT_FOUND. It and
   the extras are valid for as long as the cursor. */
HDX_API hdx_status hdx_pgo_cursor_summary(hdx_pgo_cursor *cursor, bool is_context_sensitive,
                                          const hdx_pgo_summary **summary, hdx_error *err);
HDX_API hdx_status hdx_pgo_cursor_extras(hdx_pgo_cursor *cursor, const hdx_pgo_extras **extras,
                                         hdx_error *err);

/* Every record in the order of the file, one a call, then HDX_END. Look-ups in between do not
 * disturb the sequence. */
HDX_API hdx_status hdx_pgo_cursor_next(hdx_pgo_cursor *cursor, const hdx_pgo_record **record,
                                       hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
