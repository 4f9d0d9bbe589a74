/* gcc gives a C++ function with internal linkage no linkage name, so that only its last word is at
   hand: `grow`, or `operator()` for every lambda. This finds what it is declared in, and names it
   `(anonymous namespace)::Large::grow` or `main::{lambda#2}::operator()`, whether it was inlined or
   not. The second of two overloads is `grow#2`. */
#pragma once

#include "binary/dwarf/reader.h"

/* All zeros is an empty one. It reads each unit once, and must not outlive them. */
typedef struct hdx_internal_names {
    hdx_set units;   /* pointers */
    hdx_set entries; /* a unit and an offset, of each scope and internal function */
    HDX_VEC(struct hdx_declared) list;
} hdx_internal_names;

void hdx_internal_names_free(const hdx_env *env, hdx_internal_names *names);

/* Appends the name of the function that the entry at `offset` declares, or gives HDX_NOT_FOUND if
   that is not internal. `*around` receives the offset of its class or other scope, or else its own:
   a lambda has no line but that of its class. */
hdx_status hdx_put_internal_name(hdx_internal_names *names, hdx_dwarf_reader *reader,
                                 const hdx_dwarf_unit *unit, uint64_t offset, hdx_buffer *out,
                                 uint64_t *around, hdx_error *err);
