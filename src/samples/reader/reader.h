/* A profile in which any function can be found. A file with offset tables is read in place. Any
   other is read whole when it is opened, and kept packed. Once open, it does not change. */
#pragma once

#include "kind/reader.h"
#include "samples/binary/read.h"

/* One appearance of a context in the file. Text may have several, which add up. */
typedef struct hdx_samples_piece {
    hdx_samples_position position; /* in the file, or in `packed` */
    uint32_t rank;                 /* of its context */
    uint32_t next;                 /* piece of that context, or HDX_NO_ID */
} hdx_samples_piece;

typedef struct hdx_samples_guid_entry {
    uint64_t guid, rank;
} hdx_samples_guid_entry;

typedef struct hdx_samples_reader {
    hdx_kind_reader base;
    hdx_env env;
    hdx_file file;
    hdx_samples_info info;
    hdx_samples_tables tables; /* of a binary file */
    hdx_buffer packed;
    bool is_packed;

    hdx_samples_names names; /* in order */
    hdx_u32_vec new_names;   /* for the numbers that `tables` and `packed` have */
    hdx_set symbols;

    hdx_set keys; /* in order: a context's number here is its rank */
    HDX_VEC(hdx_samples_piece) pieces;
    hdx_u32_vec first_pieces; /* by rank */
    hdx_u64_vec guids;        /* by rank */
    hdx_u32_vec ranks;        /* in the order of the file */
    HDX_VEC(hdx_samples_guid_entry) by_guid;
} hdx_samples_reader;

/* As hdx_reader_add(). It gives HDX_NOT_FOUND if `file` holds no samples. After any result, close
   `file`: it is all zeros if the reader took it over. */
hdx_status hdx_samples_open_reader(const hdx_env *env, hdx_file *file, hdx_reader **out,
                                   hdx_error *err);

/* Or NULL. */
static inline const hdx_samples_reader *hdx_samples_reader_of(const hdx_reader *reader)
{
    return (const hdx_samples_reader *)reader->kinds[HDX_KIND_SAMPLES];
}
