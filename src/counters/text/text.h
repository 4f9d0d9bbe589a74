/* LLVM's text format for counters. */
#pragma once

#include "base/file.h"
#include "base/sink.h"
#include "counters/model/metadata.h"
#include "counters/model/sink.h"
#include "spool/spool.h"

/* What stands for a target whose name is not known. */
#define HDX_PGO_UNKNOWN_TARGET "** External Symbol **"

/* Whether a file that begins with `head` is meant to be one. */
bool hdx_pgo_sniff_text(hdx_bytes head);

/* Hands the records to a sink, in the order of the file, and fills an empty `metadata`, which is to
   be freed after any result. */
hdx_status hdx_pgo_read_text(const hdx_env *env, const hdx_file *file, uint64_t weight,
                             hdx_pgo_sink *sink, hdx_pgo_metadata *metadata, hdx_error *err);

/* Gives the name of a call target or a vtable, or "". */
typedef hdx_status (*hdx_pgo_namer)(void *context, uint64_t guid, const char **name,
                                    hdx_error *err);

hdx_status hdx_pgo_print_record(const hdx_pgo_record *record, hdx_pgo_namer name, void *context,
                                hdx_sink *sink, hdx_error *err);

/* The functions to write: by their one name, or if that is NULL by their GUIDs, which ascend. */
typedef struct hdx_pgo_only {
    const char *name;
    hdx_u64_vec guids;
} hdx_pgo_only;

/* Sorts the functions by name, in `spool`. With `only`, it writes just the records of those
   functions, or nothing and gives HDX_NOT_FOUND. */
hdx_status hdx_pgo_write_text(hdx_pgo_source *source, const hdx_pgo_metadata *metadata,
                              const hdx_pgo_only *only, hdx_spool *spool, hdx_sink *sink,
                              hdx_error *err);
