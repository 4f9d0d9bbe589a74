#include "heap/yaml/yaml.h"

hdx_status hdx_yaml_load(const hdx_env *env, const hdx_file *file, hdx_part *part, hdx_error *err)
{
    (void)env, (void)part;
    return hdx_fail_absent(err, file->name, "read YAML", "YAML");
}
