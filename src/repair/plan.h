/* Decides where in a newer build each frame of a profile belongs. A frame moves only on evidence
   that leaves no other choice. */
#pragma once

#include "repair/align.h"
#include "repair/patch.h"

typedef struct hdx_repair_facts {
    const hdx_catalog *profile, *build;
    const hdx_outline *profile_outline, *build_outline;
    const uint8_t *verdicts; /* of the profile's frames */
    const hdx_patch *patch;  /* or NULL */
    const char *patch_name;
} hdx_repair_facts;

/* Fills `frames` with what each of the profile's becomes, and `successors` with what each function
   of its outline does, or NULL. */
hdx_status hdx_plan_repair(const hdx_repair_facts *facts, hdx_frame *frames,
                           const hdx_outline_function **successors, hdx_error *err);
