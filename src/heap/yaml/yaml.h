/* LLVM's YAML form of a profile, read and written as a stream. */
#pragma once

#include "base/file.h"
#include "base/sink.h"
#include "heap/collect/part.h"
#include "heap/model/reader.h"

#define HDX_YAML_HEAD_SIZE (64 * HDX_KIB)

/* Whether a file is meant to be one. `head` is its first HDX_YAML_HEAD_SIZE bytes, or all of it. */
bool hdx_yaml_sniff(hdx_bytes head);

hdx_status hdx_yaml_load(const hdx_env *env, const hdx_file *file, hdx_part *part, hdx_error *err);

/* Prints a whole profile, or with `only` one function's record. Gives HDX_NOT_FOUND, having printed
   nothing, if that has none. */
hdx_status hdx_yaml_write(const hdx_reader *reader, const uint64_t *only, hdx_sink *sink,
                          hdx_error *err);

/* Prints a whole profile as `llvm-profdata show` does, with the lines of `summary` first. */
hdx_status hdx_yaml_write_listing(const hdx_reader *reader, const char *summary, hdx_sink *sink,
                                  hdx_error *err);
