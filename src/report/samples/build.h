/* The build that samples are checked against: see hdx_function_kind. */
#pragma once

#include "binary/functions.h"
#include "report/functions/source.h"

hdx_status hdx_samples_build_open(const hdx_function_source *source, const hdx_inputs *binaries,
                                  const hdx_reader *fresh, hdx_build **out, hdx_error *err);
void hdx_samples_build_close(const hdx_env *env, hdx_build *build);
hdx_status hdx_samples_build_judge(hdx_build *build, const hdx_counted_function *function,
                                   const hdx_body *body, hdx_fate *fate, hdx_error *err);

/* hdx_visit_functions() for each of the list's binaries. `*knows_inlined` tells whether all do. */
hdx_status hdx_visit_functions_of(const hdx_inputs *inputs, hdx_function_visitor visit,
                                  void *context, bool *knows_inlined, hdx_error *err);
