/* Opens the files that are read in place, whichever kinds of profile they hold. */
#pragma once

#include "base/file.h"
#include "kind/reader.h"

/* Takes `file` over, also when it fails. `options` may be NULL. */
hdx_status hdx_reader_open_file(const hdx_env *env, hdx_file *file,
                                const hdx_reader_options *options, hdx_reader **out,
                                hdx_error *err);
