/* The caller's options for counters, made ready: which functions are written, and by what names. */
#pragma once

#include "base/pattern.h"
#include "counters/model/metadata.h"
#include "counters/model/sorter.h"
#include "kind/remapping.h"

#include <heapdex/merge.h>

/* All zeros is a closed one. */
typedef struct hdx_pgo_selection {
    hdx_pgo_options options; /* with the defaults filled in */
    hdx_pattern wanted, unwanted;
    hdx_remapping remapping;
} hdx_pgo_selection;

/* `options` may be NULL. After any result, `selection` is to be closed. */
hdx_status hdx_pgo_selection_open(const hdx_env *env, const hdx_pgo_options *options,
                                  hdx_pgo_selection *selection, hdx_error *err);
void hdx_pgo_selection_close(const hdx_env *env, hdx_pgo_selection *selection);

bool hdx_pgo_is_selected(const hdx_pgo_selection *selection, const hdx_pgo_function *function);

/* Adds the rest of a source to `sorter`, with the new names of the functions and of their targets.
 */
hdx_status hdx_pgo_rename_functions(const hdx_pgo_selection *selection, hdx_pgo_source *source,
                                    hdx_pgo_sorter *sorter, hdx_error *err);

/* Drops and renames what the options say, and finishes the metadata. */
hdx_status hdx_pgo_select_metadata(const hdx_env *env, const hdx_pgo_selection *selection,
                                   hdx_pgo_metadata *metadata, hdx_error *err);
