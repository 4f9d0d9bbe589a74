/* Reads the MemProf section of LLVM's indexed file. */
#pragma once

#include "base/file.h"
#include "heap/collect/part.h"
#include "heap/model/reader.h"

/* Opens it lazily. Takes `file` over, also when it fails. `options` may be NULL. */
hdx_status hdx_llvm_open(const hdx_env *env, hdx_file *file, const hdx_reader_options *options,
                         hdx_reader **out, hdx_error *err);

extern const hdx_reader_ops hdx_llvm_ops;

/* Adds all its MemProf data, if it has any, to `part`. */
hdx_status hdx_llvm_load(const hdx_env *env, const hdx_file *file, hdx_part *part, hdx_error *err);
