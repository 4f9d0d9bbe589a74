/* The counters of an indexed file: where they lie, and what lies around them. */
#pragma once

#include "container/container.h"
#include "counters/model/metadata.h"
#include "table/keyed.h"

#define HDX_PGO_SECTION "PGO counters"

/* What heapdex remarks in the header of a container from 13 on: this mark, and flags. */
#define HDX_PGO_REMARK UINT64_C(0x7864680000000000)
enum {
    HDX_PGO_HAS_CUT_ALIASES = 1,
    HDX_PGO_IS_PARTIAL = 2,
    HDX_PGO_IS_CONVERTED = 4,   /* in a partial file: as in hdx_pgo_metadata */
    HDX_PGO_CONTAINER_SHIFT = 8 /* likewise */
};

/* Threads may share one. */
typedef struct hdx_pgo_file {
    hdx_file file;
    hdx_container container;
    hdx_table table;
    uint32_t remarks;
} hdx_pgo_file;

/* Takes `file` over, also when it fails. After any result, `self` is to be closed. */
hdx_status hdx_pgo_file_open(const hdx_env *env, hdx_file *file, hdx_pgo_file *self,
                             hdx_error *err);
void hdx_pgo_file_close(const hdx_env *env, hdx_pgo_file *self);

/* Fills an empty `metadata`, which is to be freed after any result. */
hdx_status hdx_pgo_file_metadata(const hdx_env *env, const hdx_pgo_file *self,
                                 hdx_pgo_metadata *metadata, hdx_error *err);
