/* Numbers the functions of a file that is being written: all that have a frame, a record or a
   description, in order of their GUIDs. */
#pragma once

#include "heap/model/catalog.h"

/* The contexts of one site and owner. They end where those of the next group begin. */
typedef struct hdx_group {
    uint64_t owner; /* a GUID, until hdx_number_functions() makes it a function's number */
    uint64_t first;
    uint32_t site;
    bool is_explicit;
} hdx_group;

typedef HDX_VEC(hdx_group) hdx_group_vec;

/* All zeros is an empty one. */
typedef struct hdx_numbering {
    hdx_u64_vec guids;
    uint32_t *of_frame; /* the function of each frame that is in a chain */
} hdx_numbering;

hdx_status hdx_number_functions(const hdx_env *env, const hdx_catalog *catalog,
                                hdx_group_vec *groups, hdx_numbering *numbering, hdx_error *err);
void hdx_numbering_free(const hdx_env *env, hdx_numbering *numbering);
