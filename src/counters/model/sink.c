#include "counters/model/sink.h"

void hdx_pgo_warn_of_repeat(const hdx_env *env, const char *file, const char *function)
{
    hdx_warn(env, NULL, "its counts are added up; if that run is damaged, leave it out",
             "invalid profile created: %s lists a value twice at one site%s%.500s", file,
             function ? " of " : "", function ? function : "");
}
