/* The two parts of a YAML profile. Each function consumes the value of its key. */
#pragma once

#include "heap/collect/part.h"
#include "heap/yaml/values.h"

void hdx_yaml_read_records(hdx_yaml_in *in, hdx_part *part);
void hdx_yaml_read_data(hdx_yaml_in *in, hdx_catalog *catalog);
