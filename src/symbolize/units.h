/* Deals addresses out to the units that cover them. clang emits no .debug_aranges, so
   dwarf_addrdie() finds nothing: the units' own ranges are the index. */
#pragma once

#include "model/catalog.h"
#include "symbolize/targets.h"

/* A unit that covers some of the addresses. */
typedef struct hdx_unit {
    uint64_t root; /* the offset of its first entry */
    hdx_targets targets;
    uint64_t size;
    uint64_t split_file_size; /* 0 unless it has a part in another file */
    bool is_runtime;          /* it belongs to the compiler's runtime, not to the program */

    /* What resolving it gives. */
    hdx_catalog catalog;
    bool has_bare_names; /* it was built with line tables only */
    hdx_error *missing;  /* why its split part is out of reach, or NULL; owned */
} hdx_unit;

typedef struct hdx_units {
    HDX_VEC(hdx_unit) list;
    size_t total;          /* with those that cover none */
    bool has_program_unit; /* among all of them: not only the runtime's */
} hdx_units;

/* Reorders `targets`, which the units then point into. After any result, `units` is to be freed. */
hdx_status hdx_units_find(hdx_dwarf_view *view, hdx_targets targets, hdx_units *units,
                          hdx_error *err);

void hdx_units_free(const hdx_env *env, hdx_units *units);
