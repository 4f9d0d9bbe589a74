/* Functions of one name, and so of one GUID: static ones in two files, or main() in two programs.
   A catalog's `namesakes` say which of them a frame means. Those with Origin 0 hold for all
   contexts. Where two have the very same frame, each context's Origin leads to rows of its own. */
#pragma once

#include "model/catalog.h"

/* Whether two descriptions of a GUID are of two functions. One function may have another line after
   an edit, or another folder in another checkout. */
bool hdx_are_namesakes(const char *file, uint32_t line, const char *other_file,
                       uint32_t other_line);

/* To be called before `catalog` takes in `other`, while each still knows whose frames it has. */
hdx_status hdx_namesakes_meet(hdx_catalog *catalog, hdx_catalog *other, hdx_error *err);

/* To be called afterwards, with the number in `catalog` of each of the other's frames. A catalog's
   `described` tells which frames came with a description, and so can be given rows. */
hdx_status hdx_namesakes_join(hdx_catalog *catalog, const hdx_catalog *other,
                              const uint32_t *frame_ids, hdx_error *err);

/* Before sorting: gives a frame the rows of all builds of its function, as some order would have.
 */
hdx_status hdx_namesakes_complete(hdx_catalog *catalog, hdx_error *err);

/* In which functions a symbolizer has seen the frames of a catalog. A place is a number of the
   caller's for an address. All zeros is an empty one. */
typedef struct hdx_sightings {
    hdx_u32_vec first_symbols; /* by frame; or HDX_NO_ID */
    hdx_set others;            /* a place and a frame, that was another function's there */
    hdx_u32_vec other_symbols;

    /* Once it is settled. */
    hdx_set contested; /* the frames of `others` */
    hdx_u64_vec scratch;
} hdx_sightings;

void hdx_sightings_free(const hdx_env *env, hdx_sightings *self);

hdx_status hdx_sightings_add(hdx_sightings *self, const hdx_catalog *catalog, uint32_t place,
                             uint32_t frame, uint32_t symbol, hdx_error *err);

/* Adds the rows with Origin 0. Without `gives_origins`, a contested frame gets one for each of its
   functions, which says that it is not known. */
hdx_status hdx_sightings_settle(hdx_sightings *self, hdx_catalog *catalog, bool gives_origins,
                                hdx_error *err);

static inline bool hdx_sightings_need_origins(const hdx_sightings *self)
{
    return hdx_set_count(&self->contested) != 0;
}

/* Gives the Origin of a stack of places, or 0, and adds its rows. `chains` is by place. */
hdx_status hdx_sightings_origin(hdx_sightings *self, hdx_catalog *catalog, const uint32_t *chains,
                                const uint32_t *places, size_t count, uint64_t *origin,
                                hdx_error *err);
