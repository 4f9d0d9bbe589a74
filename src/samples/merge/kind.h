/* Samples as a kind of profile in a merge. */
#pragma once

#include "kind/merger.h"

extern const hdx_merger_ops hdx_samples_merger_ops;
