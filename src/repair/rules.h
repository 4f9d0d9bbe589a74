/* Whether clang finds a profile's frame in a build, by the rules of LLVM's MemProfUse.cpp. It goes
   by the GUID, the line offset and the column. It keeps 16 bits of its own offsets, but not of the
   profile's, and ignores the columns of a function for which the profile has none. */
#pragma once

#include "heap/model/catalog.h"

#define HDX_MAX_LINE_OFFSET UINT32_C(0xffff)

typedef enum hdx_verdict {
    HDX_FRAME_MATCHES,
    HDX_FRAME_IS_STALE,

    /* It has no line, so it says nothing of any build: a call that the optimizer merged with
       another, a function without debug info, or an annotation. */
    HDX_FRAME_IS_UNPLACED
} hdx_verdict;

/* Gives a verdict for each frame of `profile`, which is sorted. `build` is a survey's catalog. */
hdx_status hdx_judge_frames(const hdx_catalog *profile, const hdx_catalog *build, uint8_t *verdicts,
                            hdx_error *err);

bool hdx_build_has(const hdx_catalog *build, uint64_t function, uint32_t line_offset,
                   uint32_t column);
