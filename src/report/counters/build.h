/* The build that counters are checked against: see hdx_function_kind. */
#pragma once

#include "report/functions/source.h"

hdx_status hdx_counters_build_open(const hdx_function_source *source, const hdx_inputs *binaries,
                                   const hdx_reader *fresh, hdx_build **out, hdx_error *err);
void hdx_counters_build_close(const hdx_env *env, hdx_build *build);
hdx_status hdx_counters_build_judge(hdx_build *build, const hdx_counted_function *function,
                                    const hdx_body *body, hdx_fate *fate, hdx_error *err);
