/* Chosen functions of an .hdx file as an LLVM indexed profile in memory: what a compiler gives to
   LLVM's matching pass. The cost follows the records of those functions, not the file. */
#ifndef HEAPDEX_SUBSET_H
#define HEAPDEX_SUBSET_H

#include "merge.h"
#include "reader.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_subset hdx_subset;

typedef struct hdx_subset_options {
    size_t size;

    /* As in hdx_merge_options. */
    uint32_t for_clang;
    hdx_memprof_version memprof_version;

    /* The compiler's. A file that was pruned at thresholds which do not cover them gets a warning.
     */
    const hdx_thresholds *thresholds;

    bool prune;         /* drop the contexts that cannot change a hint at `thresholds` */
    bool all_functions; /* ignore the GUIDs, and take the whole profile */
} hdx_subset_options;

/* `guids` may come in any order, repeat, and name functions without a record. `options` may be
   NULL. The reader's hooks serve the work, and the subset may outlive it. A profile with
   HDX_TRAIT_NO_ACCESSES is refused, since all its long-lived allocations would pass for cold. */
HDX_API hdx_status hdx_subset_new(const hdx_reader *reader, const uint64_t *guids, size_t count,
                                  const hdx_subset_options *options, hdx_subset **out,
                                  hdx_error *err);
HDX_API void hdx_subset_free(hdx_subset *subset);

/* The profile's bytes, aligned as the allocator aligns. A zero follows them, as LLVM asks. */
HDX_API const void *hdx_subset_data(const hdx_subset *subset);
HDX_API size_t hdx_subset_size(const hdx_subset *subset);

#ifdef __cplusplus
}
#endif

#endif
