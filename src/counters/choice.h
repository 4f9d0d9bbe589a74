/* The caller's options for counters, made ready: which functions are written, and by what names. */
#pragma once

#include "base/set.h"

#include <heapdex/merge.h>

#include <regex.h>

/* All zeros is a closed one. */
typedef struct hdx_pgo_choice {
    hdx_pgo_options options; /* with the defaults filled in */
    regex_t wanted, unwanted;
    bool has_wanted, has_unwanted;
    hdx_set old_names, new_names; /* each with its NUL */
    hdx_u32_vec renamed;          /* the new name of each old one */
} hdx_pgo_choice;

/* `options` may be NULL. After any result, `choice` is to be closed. */
hdx_status hdx_pgo_choice_open(const hdx_env *env, const hdx_pgo_options *options,
                               hdx_pgo_choice *choice, hdx_error *err);
void hdx_pgo_choice_close(const hdx_env *env, hdx_pgo_choice *choice);

bool hdx_pgo_is_chosen(const hdx_pgo_choice *choice, const char *name);

/* An hdx_pgo_renamer, whose context is a choice. */
const char *hdx_pgo_rename(const void *choice, const char *name);
