/* Decides where in a newer build each frame of a profile belongs. A frame moves only on evidence
   that leaves no other choice. One that might stay on the wrong call is parked. */
#pragma once

#include "repair/facts.h"

/* What parking adds to a frame's line offset. No call then matches it. */
#define HDX_PARKING_OFFSET UINT32_C(1000000)

/* Fills `frames` with what each of the profile's becomes, and `successors` with what each function
   of its outline does, or NULL. */
hdx_status hdx_plan_repair(const hdx_repair_facts *facts, hdx_frame *frames,
                           const hdx_outline_function **successors, hdx_error *err);

static inline bool hdx_was_parked(hdx_frame old, hdx_frame new)
{
    return new.line_offset == old.line_offset + HDX_PARKING_OFFSET;
}
