/* The search for one file of debug info among the places where it may be, on this machine alone. */
#pragma once

#include "binary/binaries.h"
#include "binary/dwarf/file.h"

/* Tells whether an open file is the one. HDX_NOT_FOUND passes over it, and a failure does too, but
   may be worth telling of. */
typedef hdx_status (*hdx_examine_fn)(void *context, hdx_dwarf_file *file, hdx_error *err);

/* Each try does nothing once `status` is no longer HDX_NOT_FOUND. */
typedef struct hdx_search {
    const hdx_binaries *binaries;
    hdx_examine_fn examine;
    void *context;
    hdx_dwarf_file *found;
    hdx_status status;
    hdx_error near_miss; /* the first file that was there, but did not do */
    hdx_error *err;
} hdx_search;

static inline hdx_search hdx_search_for(const hdx_binaries *binaries, hdx_examine_fn examine,
                                        void *context, hdx_dwarf_file *found, hdx_error *err)
{
    return (hdx_search){.binaries = binaries,
                        .examine = examine,
                        .context = context,
                        .found = found,
                        .status = HDX_NOT_FOUND,
                        .err = err};
}

void hdx_try_path(hdx_search *search, const char *format, ...) HDX_PRINTF(2, 3);

void hdx_try_build_id(hdx_search *search, hdx_bytes build_id);

/* Looks for `name`, which the file `referrer` gives, where GDB would. */
void hdx_try_link(hdx_search *search, const char *referrer, const char *name);
