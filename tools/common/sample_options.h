/* The options for merging samples. Both programs have them, under the names of llvm-profdata. */
#pragma once

#include "common/options.h"

#include <heapdex/samples.h>

typedef struct sample_request {
    hdx_samples_options options;
    uint64_t cold_count; /* for the options to point at */
} sample_request;

#define NO_SAMPLE_REQUEST {.options.size = sizeof(hdx_samples_options)}
#define DISCRIMINATOR_PASSES "Base|Pass1|Pass2|Pass3|PassLast"

/* Stores a uint32_t: the bits of a discriminator that count. */
hdx_status parse_discriminator_pass(const char *text, void *target, hdx_error *err);

hdx_status parse_sample_layout(const char *text, void *target, hdx_error *err); /* its type */
hdx_status parse_cold_share(const char *text, void *target, hdx_error *err);    /* uint32_t */
hdx_status parse_cold_count(const char *text, void *target, hdx_error *err);    /* sample_request */

/* clang-format off */
#define DISCRIMINATOR_OPTIONS(how)                                                                 \
    {"profile-isfs", 0, NULL, parse_flag, &(how)->flow_sensitive,                                  \
     "samples in text or plain binary have flow-sensitive discriminators"},                        \
    {"fs-discriminator-pass", 0, DISCRIMINATOR_PASSES, parse_discriminator_pass,                   \
     &(how)->discriminator_mask, "keep only the bits of those up to this pass"}

#define SAMPLE_OPTIONS(job)                                                                        \
    {"use-md5", 0, NULL, parse_flag, &(job)->options.use_md5,                                      \
     "write samples with GUIDs in place of names"},                                                \
    {"compress-all-sections", 0, NULL, parse_flag, &(job)->options.compress,                       \
     "compress samples with zlib"},                                                                \
    {"gen-partial-profile", 0, NULL, parse_flag, &(job)->options.partial,                          \
     "a function without samples is not therefore cold"},                                          \
    {"prof-sym-list", 0, "FILE", parse_text, (void *)&(job)->options.symbol_list_file,             \
     "add these names, one a line, to the symbol list"},                                           \
    {"drop-profile-symbol-list", 0, NULL, parse_flag, &(job)->options.drop_symbol_list,            \
     "leave out the symbol lists of the inputs"},                                                  \
    {"split-layout", 0, NULL, parse_flag, &(job)->options.split_layout,                            \
     "set the functions without inlined calls apart"},                                             \
    {"extbinary-write-vtable-type-prof", 0, NULL, parse_flag, &(job)->options.vtables,             \
     "have a place for the counts of vtables, even if there are none"},                            \
    {"output-size-limit", 0, "BYTES", parse_number, &(job)->options.size_limit,                    \
     "drop the functions with the fewest samples until the output fits"},                          \
    {"convert-sample-profile-layout", 0, "nest|flat", parse_sample_layout, &(job)->options.layout, \
     "make inlined calls of contexts, or functions of both"},                                      \
    {"generate-merged-base-profiles", 0, NULL, parse_flag, &(job)->options.merged_base_profiles,   \
     "in nesting, also add each context to its own function"},                                     \
    {"sample-merge-cold-context", 0, NULL, parse_flag, &(job)->options.merge_cold_contexts,        \
     "cut cold contexts to their last frames"},                                                    \
    {"sample-frame-depth-for-cold-context", 0, "N", parse_count,                                   \
     &(job)->options.cold_context_depth, "how many those are; default: 1"},                        \
    {"sample-trim-cold-context", 0, NULL, parse_flag, &(job)->options.trim_cold_contexts,          \
     "drop cold contexts"},                                                                        \
    {"profile-summary-cutoff-cold", 0, "N", parse_cold_share, &(job)->options.cold_share,          \
     "what is cold lies beyond so many millionths of all samples; default: 999999"},               \
    {"profile-summary-cold-count", 0, "N", parse_cold_count, (job),                                \
     "instead, a context is cold below so many samples"},                                          \
    DISCRIMINATOR_OPTIONS(&(job)->options)
/* clang-format on */
