/* Gives an Origin to the contexts of a raw input whose frames several functions have. */
#pragma once

#include "heap/collect/stage.h"
#include "heap/model/sightings.h"

typedef struct hdx_origin_facts {
    hdx_sightings *sightings;
    hdx_catalog *catalog;
    const uint32_t *chains; /* by place */
    const uint32_t *places; /* by the ids of the input's stacks */
} hdx_origin_facts;

/* Stages the contexts anew. */
hdx_status hdx_give_origins(const hdx_origin_facts *facts, hdx_spool *spool, hdx_staged *contexts,
                            hdx_error *err);
