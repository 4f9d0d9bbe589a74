/* The functions that one unit's frames name: what each is called and where it is declared. */
#pragma once

#include "model/catalog.h"
#include "symbolize/sources.h"

/* `(hdx_functions){.view = view}` is an empty one. */
typedef struct hdx_functions {
    hdx_dwarf_view *view;
    hdx_set units;        /* Dwarf_CU *: those whose line tables name the files */
    hdx_set declarations; /* in step with `list` */
    HDX_VEC(struct hdx_known_function) list;
    hdx_sources sources;
    hdx_buffer path;
} hdx_functions;

/* What a frame needs of its function. */
typedef struct hdx_identity {
    uint64_t guid;
    uint32_t line;
    bool has_name;
} hdx_identity;

/* Identifies the function of a subprogram or an inlined call, and remembers it. */
hdx_status hdx_functions_identify(hdx_functions *functions, Dwarf_Die entry, hdx_identity *identity,
                                  hdx_error *err);

/* Adds those that were identified to `catalog`. Afterwards `functions` can only be freed. */
hdx_status hdx_functions_store(hdx_functions *functions, hdx_catalog *catalog, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_functions_free(hdx_functions *functions);
