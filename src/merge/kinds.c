#include "merge/kinds.h"

#include "counters/merge/merger.h"
#include "heap/merge/merger.h"
#include "samples/merge/kind.h"

const hdx_merger_ops *const hdx_merger_kinds[HDX_KIND_COUNT] = {
    [HDX_KIND_COUNTERS] = &hdx_pgo_merger_ops,
    [HDX_KIND_HEAP] = &hdx_heap_merger_ops,
    [HDX_KIND_SAMPLES] = &hdx_samples_merger_ops,
};
