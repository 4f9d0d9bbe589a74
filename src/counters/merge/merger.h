/* The counters of PGO and coverage as a kind of profile. */
#pragma once

#include "counters/merge/profile.h"
#include "kind/merger.h"

extern const hdx_merger_ops hdx_pgo_merger_ops;

hdx_pgo_profile *hdx_pgo_profile_of(hdx_merger *merger);
