/* heapdex: writes, merges and lazily reads profiles for compilers. This includes the rest. */
#ifndef HEAPDEX_HEAPDEX_H
#define HEAPDEX_HEAPDEX_H

#include "accumulator.h"
#include "builder.h"
#include "core.h"
#include "counters.h"
#include "inputs.h"
#include "merge.h"
#include "profdata.h"
#include "profile.h"
#include "reader.h"
#include "record.h"
#include "recording.h"
#include "repair.h"
#include "report.h"
#include "samples.h"
#include "show.h"
#include "subset.h"
#include "table.h"

#endif
