/* The two ways to bring each MIB of a run together with its stack. */
#pragma once

#include "heap/raw/run.h"

/* For a lone dump whose two sections list the same distinct ids in the same order, as the runtime
   writes them. Gives HDX_NOT_FOUND, perhaps half way, if the dump is not like that. */
hdx_status hdx_pair_in_step(const hdx_file *file, const hdx_dump *dump, hdx_raw_run *run,
                            hdx_error *err);

/* For any dumps of one version, through the sorter. The MIBs of one stack are folded as LLVM does
   it, in the order of the file. */
hdx_status hdx_pair_by_id(const hdx_file *file, const hdx_dump *dumps, size_t count,
                          hdx_raw_run *run, hdx_error *err);
