/* The kinds of profile that a job merges. */
#pragma once

#include "kind/merger.h"

/* By hdx_kind, which is the order in which they write. */
extern const hdx_merger_ops *const hdx_merger_kinds[HDX_KIND_COUNT];
