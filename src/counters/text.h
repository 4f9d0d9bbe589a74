/* LLVM's text format for counters. */
#pragma once

#include "base/file.h"
#include "base/sink.h"
#include "counters/settle.h"

/* What stands for a target whose name is not known. */
#define HDX_PGO_UNKNOWN_TARGET "** External Symbol **"

/* Whether a file that begins with `head` is meant to be one. */
bool hdx_pgo_sniff_text(hdx_bytes head);

hdx_status hdx_pgo_load_text(const hdx_file *file, hdx_pgo_store *store, hdx_error *err);

/* With `only`, it writes just the records of that name, or nothing and gives HDX_NOT_FOUND. */
hdx_status hdx_pgo_write_text(const hdx_pgo_result *result, const char *only, hdx_sink *sink,
                              hdx_error *err);
