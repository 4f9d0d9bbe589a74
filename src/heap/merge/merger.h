/* Heap profiles as a kind of profile. */
#pragma once

#include "heap/merge/profile.h"
#include "kind/merger.h"

extern const hdx_merger_ops hdx_heap_merger_ops;

/* All that such a merger has collected. */
hdx_heap_profile *hdx_heap_profile_of(hdx_merger *merger);
