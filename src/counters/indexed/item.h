/* One item of the table of counters: its key is a name, and its data are records. */
#pragma once

#include "counters/indexed/file.h"
#include "counters/model/draft.h"
#include "counters/model/function.h"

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
                                 const hdx_keyed_item *item, bool folds_aliases, hdx_error *err);

/* Decodes the item's next record into `draft`, or gives HDX_END. */
hdx_status hdx_pgo_decoder_next(hdx_pgo_decoder *self, hdx_error *err);

/* Adds an item to the function without decoding it, if it is what most are: one record of counters
   alone, which has the shape of the function's one sum. Tells whether it has. */
bool hdx_pgo_add_plain_item(hdx_pgo_function *function, const hdx_pgo_file *file,
                            const hdx_keyed_item *item, uint64_t weight);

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
hdx_status hdx_pgo_check_name(hdx_pgo_name_check *check, const hdx_keyed_item *item,
                              const char *file, hdx_error *err);
hdx_status hdx_pgo_check_last_names(hdx_pgo_name_check *check, hdx_error *err);
