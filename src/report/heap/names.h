/* What reports call the functions of a profile. All text here is printable: see
 * report/print/text.h. */
#pragma once

#include "base/buffer.h"
#include "heap/model/catalog.h"

typedef struct hdx_name {
    uint64_t guid;
    uint32_t label;  /* a string: what is shown; the GUID, if there is no name */
    uint32_t symbol; /* a string: as linked, or empty */
    uint32_t file;   /* a string, or empty */
    uint32_t line;   /* of the declaration, or 0 */

    /* Each of the functions that share a GUID has an entry beside that of the GUID, which then has
       no file and stands for a frame of which it is not known. */
    uint32_t namesake; /* the next such entry, or 0 */
    uint32_t mark;     /* tells it from the others, in any profile; or 0 */
    bool is_shared;

    uint8_t lesson; /* the call that named it, from 1 */
    bool is_known;
    bool is_library; /* it belongs to the standard library or wraps an allocator */
} hdx_name;

/* For a frame whose line is in another file than its function. */
typedef struct hdx_other_file {
    uint32_t file; /* a string */
    uint32_t line; /* that the frame's offset counts from */
} hdx_other_file;

/* All zeros is an empty one. */
typedef struct hdx_names {
    const hdx_catalog *catalog;
    bool are_full; /* labels keep template arguments and parameters */
    hdx_set guids;
    HDX_VEC(hdx_name) list; /* numbered as `guids`, and then the namesakes */
    hdx_u32_vec of_frame;   /* for each frame of the catalog, its place in `list` */
    hdx_set strings;
    hdx_set displaced; /* such frames, as if not inline */
    HDX_VEC(hdx_other_file) other_files;
    size_t unknown_count;
    uint8_t lessons;
    bool goes_by_guid; /* namesakes are one function, as for clang */
} hdx_names;

/* Lists the functions of the frames of `catalog`, which is borrowed, with the names that it has. */
hdx_status hdx_names_init(hdx_names *names, const hdx_catalog *catalog, bool are_full,
                          bool goes_by_guid, hdx_error *err);
void hdx_names_free(hdx_names *names);

/* Takes the names that are still missing from another catalog, which need not be sorted. */
hdx_status hdx_names_learn(hdx_names *names, const hdx_catalog *other, hdx_error *err);

/* The same from the names of another profile. */
hdx_status hdx_names_share(hdx_names *names, const hdx_names *other, hdx_error *err);

/* Finds or adds the entry of the function that a row of `from` describes. It gives HDX_NO_ID if the
   GUID is not shared. */
hdx_status hdx_names_find_namesake(hdx_names *names, const hdx_catalog *from,
                                   const hdx_namesake *row, uint32_t *entry, hdx_error *err);

/* Finds or adds the entry for one of `other`. */
hdx_status hdx_names_adopt(hdx_names *names, const hdx_names *other, const hdx_name *name,
                           uint32_t *entry, hdx_error *err);

static inline const char *hdx_names_text(const hdx_names *names, uint32_t string)
{
    return (const char *)hdx_set_member(&names->strings, string).data;
}

static inline const hdx_name *hdx_name_of_frame(const hdx_names *names, uint32_t frame)
{
    return &names->list.items[names->of_frame.items[frame]];
}

/* A place in `other_files`, or HDX_NO_ID. */
static inline uint32_t hdx_names_other_file(const hdx_names *names, hdx_frame frame)
{
    const hdx_frame_key key = {frame.function, frame.line_offset, frame.column, 0};
    return hdx_set_find(&names->displaced, &key, sizeof key);
}

/* A place in a function, or a whole function, spelled out. It borrows from the names. */
typedef struct hdx_place {
    hdx_frame frame;
    const char *label, *symbol, *file;
    uint32_t line; /* or 0 */
    uint32_t mark; /* of its function */
    bool is_function;

    /* What tells it from a place that looks the same: see report/heap/disambiguator.h. */
    bool shows_column;
    uint32_t number; /* or 0 */
} hdx_place;

hdx_place hdx_place_of_name(const hdx_names *names, const hdx_name *name);

/* HDX_NO_ID, in place of a frame, stands for a stack that has none. */
hdx_place hdx_place_of_frame(const hdx_names *names, uint32_t frame);
hdx_place hdx_place_of_function(const hdx_names *names, uint32_t frame);

/* Appends "file.c:12" without the folders; with no line known, the offset in the function. */
void hdx_put_location(hdx_buffer *out, const hdx_place *place);

/* Appends its label, and any number, as in "f<> #2". */
void hdx_put_label(hdx_buffer *out, const hdx_place *place);
