/* Derives call sites from a profiler's stacks. Each chain of a stack is a call site of the
   functions of its frames, but for the innermost frame of all, which allocates. */
#pragma once

#include "heap/model/catalog.h"

/* What a chain has been in some stack, as bits. */
enum {
    HDX_ROLE_SITE = 1,
    HDX_ROLE_CALLER = 2
};

/* The role of each chain. All zeros is an empty list. */
typedef HDX_VEC(uint8_t) hdx_roles;

/* Notes the roles in a stack. A chain that took the rest of a deep one is cut again, which adds
   chains to `catalog`. */
hdx_status hdx_roles_note(hdx_roles *roles, hdx_catalog *catalog, const hdx_stack *stack,
                          hdx_error *err);

/* Adds the call sites of the first `count` chains, and sorts them. */
hdx_status hdx_derive_call_sites(hdx_catalog *catalog, const uint8_t *roles, size_t count,
                                 hdx_error *err);
