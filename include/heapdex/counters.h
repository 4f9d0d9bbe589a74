/* Reads the counters of PGO and coverage lazily, one function at a time.

   The reader comes from hdx_inputs_open(), and threads may share it, each with a cursor of its own.
   A record is valid until the next call on its cursor. hdx_merge() merges counters. */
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
} hdx_pgo_record;

/* Gives HDX_NOT_FOUND if the profile has no counters. Free it before its reader. */
HDX_API hdx_status hdx_pgo_cursor_new(const hdx_reader *reader, hdx_pgo_cursor **out,
                                      hdx_error *err);
HDX_API void hdx_pgo_cursor_free(hdx_pgo_cursor *cursor);

/* The HDX_PGO_ bits of the profile. */
HDX_API uint64_t hdx_pgo_cursor_kind(const hdx_pgo_cursor *cursor);

/* Record number `index` of a name, or HDX_NOT_FOUND. */
HDX_API hdx_status hdx_pgo_cursor_find(hdx_pgo_cursor *cursor, const char *name, size_t index,
                                       const hdx_pgo_record **record, hdx_error *err);

/* Every record, one a call, then HDX_END. Look-ups in between do not disturb the sequence. */
HDX_API hdx_status hdx_pgo_cursor_next(hdx_pgo_cursor *cursor, const hdx_pgo_record **record,
                                       hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
