/* The functions and inlined calls of a unit that cover its targets. */
#pragma once

#include "heap/symbolize/targets.h"

typedef struct hdx_scope {
    hdx_dwarf_value origin; /* see hdx_function_origin() */
    uint32_t function;      /* for the caller to fill in; HDX_NO_ID at first */
    uint32_t caller;        /* the scope that it is inlined into, or HDX_NO_ID */
    uint32_t call_file, call_line, call_column;
} hdx_scope;

typedef struct hdx_scopes {
    HDX_VEC(hdx_scope) list;
    bool has_placed_definition; /* some entry of the unit tells on which line it stands */
} hdx_scopes;

/* Makes its innermost scope the owner of each target. After any result, the list is to be freed. */
hdx_status hdx_scopes_find(const hdx_binary *binary, const hdx_dwarf_unit *unit, bool is_from_clang,
                           hdx_targets targets, hdx_scopes *scopes, hdx_error *err);
