/* The heap profile of one output, from its collection to its writing. */
#pragma once

#include "heap/collect/collector.h"
#include "heap/llvm/write.h"
#include "heap/merge/archives.h"
#include "kind/context.h"

/* It must not move. All zeros is a closed one. */
typedef struct hdx_heap_profile {
    hdx_merge_context *context;
    hdx_llvm_options llvm;
    uint32_t keep; /* the fields that the output wants */

    hdx_collector *collector; /* until the source is taken */
    hdx_archives archives;
    hdx_census census;
    uint64_t expected_contexts; /* before combining and pruning */

    /* What the inputs have told. */
    uint32_t seen_fields;
    char *without_accesses; /* the name of the first that has no access counts, if any */
} hdx_heap_profile;

/* Checks the options for heap profiles, and fills in the context's thresholds. After any result,
   the profile is to be closed. */
hdx_status hdx_heap_profile_open(hdx_heap_profile *self, hdx_merge_context *context,
                                 hdx_error *err);
void hdx_heap_profile_close(hdx_heap_profile *self);

/* A part to fill, for hdx_collector_commit(). */
static inline hdx_status hdx_heap_profile_new_part(const hdx_heap_profile *self, hdx_part **part,
                                                   hdx_error *err)
{
    return hdx_part_new(self->context->env, self->context->budget.spool, self->keep, 1, part, err);
}

/* Each of these uses up all that was committed. The first gives it sorted and combined, and the
   profile must outlive the source. */
hdx_status hdx_heap_profile_source(hdx_heap_profile *self, hdx_source **out, hdx_error *err);

/* Writes a scratch .hdx file, and opens that with the caller's hooks. */
hdx_status hdx_heap_profile_reader(hdx_heap_profile *self, const hdx_reader_options *options,
                                   hdx_reader **out, hdx_error *err);

hdx_status hdx_heap_profile_write(hdx_heap_profile *self, hdx_target *target, hdx_error *err);

/* The same as the whole of an output. */
hdx_status hdx_heap_profile_write_alone(hdx_heap_profile *self, hdx_format format, const char *name,
                                        hdx_sink *sink, hdx_error *err);
