/* Raises the counters of functions that are cold there, and not in a profile of samples: as
   `llvm-profdata merge --supplement-instr-with-sample` does. */
#pragma once

#include "merge/job.h"

/* For a job that is loaded. It does nothing unless the options name such a profile. */
hdx_status hdx_job_supplement(hdx_job *job, const hdx_destination *destination, hdx_error *err);
