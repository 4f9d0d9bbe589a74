/* Turns the number of a chain into its frames. */
#pragma once

#include "base/limits.h"
#include "heap/hdx/read_rows.h"

#include "base/vec.h"

typedef HDX_VEC(hdx_frame) hdx_frame_vec;

/* Appends the chain's frames to `frames`. */
hdx_status hdx_read_chain(hdx_pager *pager, uint64_t number, hdx_frame_vec *frames, hdx_error *err);

/* Checks that the chains take the inlined frames in turn, and so that none shares them. */
hdx_status hdx_check_inlined_frames(hdx_pager *pager, hdx_error *err);

/* Fails with the limit's name if a stack of `count` frames passes it. */
hdx_status hdx_check_frame_count(const hdx_pager *pager, hdx_section_kind kind, uint64_t count,
                                 hdx_error *err);

/* In a large program nearly every frame misses the processor's caches twice, for its chain and for
   its GUID. This goes through up to HDX_MAX_CHAINS chains in step, so that their misses overlap. It
   finds the frame of each chain that has one and needs no reading. The others will be quicker to
   read. */
void hdx_peek_chains(const hdx_pager *pager, const uint32_t *numbers, size_t count,
                     hdx_frame *frames, bool *is_found);
