/* Takes the sums of a merger through the steps that the options ask for, to a profile. */
#pragma once

#include "samples/merge/merger.h"
#include "samples/model/profile.h"

/* The profile borrows the merger's names and symbols. After any result, its tape is to be freed.
   With `wants_guids`, the names become GUIDs if the options or an input ask for that. */
hdx_status hdx_samples_finish(hdx_samples_merger *merger, bool wants_guids,
                              hdx_samples_profile *profile, hdx_error *err);
