/* The calls in a binary's machine code. They are found by their bytes, without decoding what lies
   between: a direct one counts only if it leads to the start of a function. Some of the indirect
   ones are no calls at all. Only x86-64 and AArch64 have any. */
#pragma once

#include "binary/binaries.h"
#include "heap/model/catalog.h"

typedef struct hdx_found_call {
    uint64_t address;  /* within the instruction */
    uint32_t callee;   /* its name, a string of the catalog; HDX_NO_ID for an indirect call */
    uint32_t argument; /* the first, if x86-64 code sets it to a constant just before; or 0 */
    uint32_t chain;    /* for the caller to fill in */
} hdx_found_call;

typedef HDX_VEC(hdx_found_call) hdx_found_calls;

/* Appends them in order of their addresses. */
hdx_status hdx_list_calls(const hdx_binary *binary, hdx_catalog *catalog, hdx_found_calls *calls,
                          hdx_error *err);
