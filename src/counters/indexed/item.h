/* One item of the table of counters: a name and its records. */
#pragma once

#include "counters/indexed/file.h"
#include "counters/model/draft.h"
#include "table/scan.h"

/* Its bytes are borrowed. */
typedef struct hdx_pgo_item {
    uint64_t guid;
    hdx_bytes name, records;
    uint64_t offset; /* of the records */
} hdx_pgo_item;

/* Takes the next item of a scanner that has all its bytes at hand. Damage is left there. */
void hdx_pgo_scan_item(hdx_scanner *in, hdx_pgo_item *item);

/* The items of a file, bucket by bucket. It checks all but their names and records. */
typedef struct hdx_pgo_buckets {
    const hdx_pgo_file *file;
    hdx_table_scanner scanner; /* its `bucket` is the next */
    hdx_scanner bytes;         /* of the current one */
    uint64_t bucket, left_in_bucket, left_in_file;
} hdx_pgo_buckets;

/* After any result, it is to be closed. */
hdx_status hdx_pgo_buckets_open(hdx_pgo_buckets *self, const hdx_env *env, const hdx_pgo_file *file,
                                size_t window_size, hdx_error *err);

/* Gives the next item, or HDX_END. Those of one bucket are valid until the next bucket's first. */
hdx_status hdx_pgo_buckets_next(hdx_pgo_buckets *self, hdx_pgo_item *item, hdx_error *err);

static inline void hdx_pgo_buckets_close(hdx_pgo_buckets *self)
{
    hdx_table_scan_close(&self->scanner);
}

/* Decodes the records of one item after another. `(hdx_pgo_decoder){.env = env}` is a new one. */
typedef struct hdx_pgo_decoder {
    const hdx_env *env;
    hdx_pgo_draft draft; /* the last record */
    bool has_uniformity; /* the last record has */

    const hdx_pgo_file *file;
    hdx_scanner in;
    HDX_VEC(struct hdx_pgo_stored_record) listed; /* of an item that may have aliases */
    size_t next;                                  /* in `listed` */
} hdx_pgo_decoder;

/* Begins an item. With `folds_aliases`, each record comes once, however often it is stored. */
hdx_status hdx_pgo_decoder_begin(hdx_pgo_decoder *self, const hdx_pgo_file *file,
                                 const hdx_pgo_item *item, bool folds_aliases, hdx_error *err);

/* Decodes the item's next record into `draft`, or gives HDX_END. */
hdx_status hdx_pgo_decoder_next(hdx_pgo_decoder *self, hdx_error *err);

void hdx_pgo_decoder_free(hdx_pgo_decoder *self);

/* Checks names against their GUIDs, many at a time. `(hdx_pgo_name_check){.text.env = env}` is a
   new one. */
enum {
    HDX_PGO_NAMES_AT_A_TIME = 128
};
typedef struct hdx_pgo_name_check {
    hdx_buffer text;
    size_t count;
    size_t sizes[HDX_PGO_NAMES_AT_A_TIME];
    uint64_t guids[HDX_PGO_NAMES_AT_A_TIME];
    const char *files[HDX_PGO_NAMES_AT_A_TIME];
} hdx_pgo_name_check;

/* A failure may be that of an earlier item. */
hdx_status hdx_pgo_check_name(hdx_pgo_name_check *check, const hdx_pgo_item *item, const char *file,
                              hdx_error *err);
hdx_status hdx_pgo_check_last_names(hdx_pgo_name_check *check, hdx_error *err);
