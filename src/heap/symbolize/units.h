/* Deals addresses out to the units that cover them. clang emits no .debug_aranges, so the units'
   own ranges are the index. */
#pragma once

#include "binary/dwarf/reader.h"
#include "binary/locate.h"
#include "heap/symbolize/functions.h"
#include "heap/symbolize/targets.h"

/* Where a frame comes from. */
typedef struct hdx_frame_source {
    uint32_t function; /* its `number` */

    /* That of its line, or HDX_NO_ID if it is plainly the function's: first its number in the
       unit's table, and in the end the offset of its path in the functions' `texts`. */
    uint32_t file;
} hdx_frame_source;

/* A unit that covers some of the addresses. */
typedef struct hdx_unit {
    uint64_t offset;
    uint64_t size;
    hdx_targets targets;
    bool is_skeleton;
    bool is_runtime; /* it belongs to the compiler's runtime, not to the program */

    /* What resolving it gives. */
    HDX_VEC(hdx_frame) frames;         /* of one target after the other */
    HDX_VEC(hdx_frame_source) sources; /* of each, if paths are wanted */
    hdx_functions functions;
    bool is_gcc_cxx;
    bool has_bare_names; /* it was built with line tables only */
    hdx_error *missing;  /* why its split part is out of reach, or NULL; owned */
} hdx_unit;

typedef struct hdx_units {
    HDX_VEC(hdx_unit) list;
    bool has_program_unit;   /* also among those that cover none: not only the runtime's */
    bool has_split_inlining; /* some skeleton tells of its inlined calls by itself */
} hdx_units;

/* Reorders `targets`, which the units then point into. After any result, `units` is to be freed. */
hdx_status hdx_units_find(const hdx_debug_info *info, hdx_dwarf_reader *reader, hdx_targets targets,
                          hdx_units *units, hdx_error *err);

void hdx_unit_free(const hdx_env *env, hdx_unit *unit);
void hdx_units_free(const hdx_env *env, hdx_units *units);
