/* Merges and drops cold contexts, as llvm-profdata does. */
#pragma once

#include "samples/model/sorter.h"

#include <heapdex/samples.h>

hdx_status hdx_samples_trim(const hdx_env *env, hdx_spool *spool,
                            const hdx_samples_options *options, hdx_samples_source *from,
                            hdx_samples_sorter *to, hdx_error *err);
