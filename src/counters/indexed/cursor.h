/* The counters of an indexed file behind the public reader, and its cursor. heapdex/counters.h has
   the cursor's functions. */
#pragma once

#include "counters/indexed/item.h"
#include "counters/indexed/summary.h"
#include "kind/reader.h"

/* Adds the counters of an indexed file to `*reader`, as hdx_reader_add() does. A file without any
   is still checked by the reader. Takes `file` over, also when it fails. */
hdx_status hdx_pgo_reader_add(const hdx_env *env, hdx_file *file, const hdx_reader_options *options,
                              hdx_reader **reader, hdx_error *err);

hdx_status hdx_pgo_reader_verify(const hdx_reader *reader, hdx_error *err);

/* NULL if the reader has no counters. */
const hdx_pgo_file *hdx_pgo_file_of(const hdx_reader *reader);

/* The HDX_PGO_ bits of an indexed file, even of one without counters. */
uint64_t hdx_pgo_reader_kind(const hdx_reader *reader);

/* The room of a record that a cursor hands out. */
typedef struct hdx_pgo_place {
    hdx_pgo_decoder decoder;
    hdx_buffer name;
} hdx_pgo_place;

/* What is read only when it is asked for. */
typedef struct hdx_pgo_known_extras {
    hdx_pgo_extras extras;
    hdx_pgo_metadata metadata;
    hdx_build_id *binary_ids;
    hdx_pgo_trace *traces;
    const char **vtable_names;
    HDX_VEC(struct hdx_pgo_vtable) vtables; /* by GUID */
} hdx_pgo_known_extras;

struct hdx_pgo_cursor {
    const hdx_env *env;
    const hdx_pgo_file *file;

    /* The walk. */
    hdx_keyed_walk items;
    hdx_pgo_name_check *names; /* NULL before it has begun */
    hdx_pgo_place walked;
    bool has_failed;
    bool trusts_names; /* to fit their hashes, which halves the cost of a walk */

    /* Look-ups. */
    hdx_keyed_finder finder;
    hdx_pgo_place found;
    hdx_buffer name; /* that was last asked for by its GUID */

    hdx_pgo_stored_summary summaries[2];
    hdx_pgo_known_extras *extras;
};

/* Points `known`, which is all zeros but for its metadata, at what `all` holds. */
hdx_status hdx_pgo_list_extras(const hdx_env *env, const hdx_pgo_metadata *all,
                               hdx_pgo_known_extras *known, hdx_error *err);
void hdx_pgo_known_extras_free(const hdx_env *env, hdx_pgo_known_extras *known);

/* The name of a vtable, or HDX_NOT_FOUND. */
hdx_status hdx_pgo_cursor_vtable(hdx_pgo_cursor *cursor, uint64_t guid, const char **name,
                                 hdx_error *err);
