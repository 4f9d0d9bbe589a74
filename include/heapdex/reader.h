/* Reads a profile lazily, one function's record at a time.

   A reader is immutable, so threads may share it. Each thread moves through it with a cursor of its
   own, whose memory grows with the part of the program that it has met, up to `cache_size`, and not
   with the number of contexts. What a cursor hands out is valid until the next call of the same
   function on it; a site, also only until it moves to another record. */
#ifndef HEAPDEX_READER_H
#define HEAPDEX_READER_H

#include "profile.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_reader hdx_reader;
typedef struct hdx_cursor hdx_cursor;

typedef struct hdx_reader_options {
    size_t size;
    const hdx_env *env;
    size_t cache_size; /* bytes of the file that each cursor may keep; default: its tables */
    uint64_t fields;   /* a mask of the fields to decode; default: all */
} hdx_reader_options;

typedef struct hdx_section {
    const char *name;
    uint64_t bytes;
} hdx_section;

/* What is known of a profile without reading its records. Later releases may append members. */
typedef struct hdx_reader_info {
    hdx_format format;
    uint32_t version;           /* of .hdx, of LLVM's MemProf section, or of the raw format */
    uint32_t container_version; /* of an LLVM indexed file, else 0 */
    uint32_t fields;            /* those that some context has */
    uint64_t file_size;
    uint64_t record_count;
    bool has_pgo_counters;
    hdx_traits traits;
    const hdx_section *sections; /* their bytes add up to file_size */
    size_t section_count;
    uint32_t kinds; /* the HDX_KIND_BIT of each kind that it holds; 0 if it is empty */
} hdx_reader_info;

/* Opens an indexed file: .hdx, or LLVM's with counters, a heap profile or both; or samples.
   hdx_inputs_open() opens every other format. `options` may be NULL. */
HDX_API hdx_status hdx_reader_open(const char *path, const hdx_reader_options *options,
                                   hdx_reader **out, hdx_error *err);

/* The same for bytes in memory, which are borrowed until the reader is closed. */
HDX_API hdx_status hdx_reader_open_buffer(const void *data, size_t size,
                                          const hdx_reader_options *options, hdx_reader **out,
                                          hdx_error *err);

/* Free the reader's cursors first. */
HDX_API void hdx_reader_close(hdx_reader *reader);

HDX_API const hdx_reader_info *hdx_reader_get_info(const hdx_reader *reader);

/* Reads and checks the whole file. */
HDX_API hdx_status hdx_reader_verify(const hdx_reader *reader, hdx_error *err);

/* A new cursor stands before the first record of the heap profile. Without one, it finds none. */
HDX_API hdx_status hdx_cursor_new(const hdx_reader *reader, hdx_cursor **out, hdx_error *err);
HDX_API void hdx_cursor_free(hdx_cursor *cursor);

/* Move to a function's record, or return HDX_NOT_FOUND. A name is as linked: not demangled. */
HDX_API hdx_status hdx_cursor_find(hdx_cursor *cursor, uint64_t guid, hdx_error *err);
HDX_API hdx_status hdx_cursor_find_name(hdx_cursor *cursor, const char *name, hdx_error *err);

/* Moves to the next record, or returns HDX_END. Look-ups in between do not disturb the sequence.
   An .hdx file comes in GUID order, an LLVM file in the order that it is stored in. */
HDX_API hdx_status hdx_cursor_next(hdx_cursor *cursor, uint64_t *guid, hdx_error *err);

/* The sites of the current record, one a call, then HDX_END. As in LLVM, an allocation context is
   in the record of each function of its innermost inline chain. */
HDX_API hdx_status hdx_cursor_next_alloc_site(hdx_cursor *cursor, const hdx_alloc_site **site,
                                              hdx_error *err);
HDX_API hdx_status hdx_cursor_next_call_site(hdx_cursor *cursor, const hdx_call_site **site,
                                             hdx_error *err);

/* Every allocation context of the profile once, one a call, then HDX_END. Use this for totals:
   records hold copies. The walk neither disturbs nor heeds that through the records, and after a
   failure it only fails. On an LLVM file, the first call reads and sorts all sites. */
HDX_API hdx_status hdx_cursor_next_context(hdx_cursor *cursor, const hdx_alloc_site **context,
                                           hdx_error *err);

/* Description number `index` of any GUID (builds may disagree), or HDX_NOT_FOUND. */
HDX_API hdx_status hdx_cursor_describe(hdx_cursor *cursor, uint64_t guid, size_t index,
                                       const hdx_function **function, hdx_error *err);

/* The build ids of the profiled binaries, one a call, then HDX_END. */
HDX_API hdx_status hdx_cursor_next_build_id(hdx_cursor *cursor, const hdx_build_id **build_id,
                                            hdx_error *err);

/* The data-access entries in the order of their kinds, one a call, then HDX_END. */
HDX_API hdx_status hdx_cursor_next_data_entry(hdx_cursor *cursor, const hdx_data_entry **entry,
                                              hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
