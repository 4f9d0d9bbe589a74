/* A recorded frame that nothing could name is a function of its own, such as "server+0x4f2a". Its
   description has its module's path and build id, so it can be named later. */
#pragma once

#include "heap/model/catalog.h"

/* Whether `symbol` is such a function. `address` receives the one in its module. */
bool hdx_is_unnamed(const hdx_catalog *catalog, const hdx_symbol *symbol, uint64_t *address);

bool hdx_has_unnamed(const hdx_catalog *catalog);

/* Adds up the bytes that such functions allocate, by module. */
typedef struct hdx_unnamed {
    const hdx_catalog *catalog;
    hdx_set guids;
    hdx_u32_vec module_of_guid;
    hdx_set modules; /* the strings of their paths */
    hdx_u64_vec module_bytes;
    uint64_t bytes; /* with names or without */
} hdx_unnamed;

/* After any result, it is to be closed. So may one that is all zeros. */
hdx_status hdx_unnamed_open(hdx_unnamed *self, const hdx_catalog *catalog, hdx_error *err);
void hdx_unnamed_close(hdx_unnamed *self);

/* Counts bytes that were allocated at a frame, which may be HDX_NO_ID. */
void hdx_unnamed_count(hdx_unnamed *self, uint32_t frame, uint64_t bytes);

/* Warns of each module that has a large share of the bytes. */
void hdx_unnamed_warn(const hdx_unnamed *self, const hdx_env *env, const char *profile);
