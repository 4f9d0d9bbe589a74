/* Which of several namesakes a symbolizer found each frame in, and the rows that follow. */
#pragma once

#include "heap/model/catalog.h"

/* In which functions a symbolizer has seen the frames of a catalog. A place is a number of the
   caller's for an address. All zeros is an empty one. */
typedef struct hdx_frame_owners {
    hdx_u32_vec first_symbols; /* by frame; or HDX_NO_ID */
    hdx_set others;            /* a place and a frame, that was another function's there */
    hdx_u32_vec other_symbols;

    /* Once it is finished. */
    hdx_set contested; /* the frames of `others` */
    hdx_u64_vec scratch;
} hdx_frame_owners;

void hdx_frame_owners_free(const hdx_env *env, hdx_frame_owners *self);

hdx_status hdx_frame_owners_add(hdx_frame_owners *self, const hdx_catalog *catalog, uint32_t place,
                                uint32_t frame, uint32_t symbol, hdx_error *err);

/* Adds the rows with Origin 0. Without `gives_origins`, a contested frame gets one for each of its
   functions, which says that it is not known. */
hdx_status hdx_frame_owners_finish(hdx_frame_owners *self, hdx_catalog *catalog, bool gives_origins,
                                   hdx_error *err);

static inline bool hdx_frame_owners_need_origins(const hdx_frame_owners *self)
{
    return hdx_set_count(&self->contested) != 0;
}

/* Gives the Origin of a stack of places, or 0, and adds its rows. `chains` is by place. */
hdx_status hdx_frame_owners_origin(hdx_frame_owners *self, hdx_catalog *catalog,
                                   const uint32_t *chains, const uint32_t *places, size_t count,
                                   uint64_t *origin, hdx_error *err);
