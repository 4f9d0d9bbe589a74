/* Builds a profile from a caller's own data, in any order. Everything is copied as it is added,
   and merged as hdx_merge() would. After a failure, only hdx_builder_free() is of use. */
#ifndef HEAPDEX_BUILDER_H
#define HEAPDEX_BUILDER_H

#include "merge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_builder hdx_builder;

/* One function's entry, as LLVM's formats have it. Its sites may have any shape. */
typedef struct hdx_record {
    uint64_t guid;
    const hdx_alloc_site *alloc_sites;
    size_t alloc_site_count;
    const hdx_call_site *call_sites;
    size_t call_site_count;
} hdx_record;

/* `env` and `options` may be NULL. Unless the options name the format, their `fields` hold for
   LLVM output too. */
HDX_API hdx_status hdx_builder_new(const hdx_env *env, const hdx_merge_options *options,
                                   hdx_builder **out, hdx_error *err);
HDX_API void hdx_builder_free(hdx_builder *builder);

/* Adds sites to one function's record and to no other. A GUID may come more than once. */
HDX_API hdx_status hdx_builder_add_record(hdx_builder *builder, const hdx_record *record,
                                          hdx_error *err);

/* Adds an allocation context as a profiler sees it: an alloc site for each function of its
   innermost inline chain, and a call site for each of its other frames. */
HDX_API hdx_status hdx_builder_add_context(hdx_builder *builder, const hdx_alloc_site *context,
                                           hdx_error *err);

HDX_API hdx_status hdx_builder_add_function(hdx_builder *builder, const hdx_function *function,
                                            hdx_error *err);

/* A symbol is kept as it is given. clang looks one up without its suffix, such as `.llvm.1`, and
   reading YAML cuts that off. */
HDX_API hdx_status hdx_builder_add_data_entry(hdx_builder *builder, const hdx_data_entry *entry,
                                              hdx_error *err);

/* Replaces the default traits: one run, no flags. */
HDX_API void hdx_builder_set_traits(hdx_builder *builder, const hdx_traits *traits);

/* Writes the profile, which uses the builder up. `summary` may be NULL. */
HDX_API hdx_status hdx_builder_write(hdx_builder *builder, const hdx_destination *destination,
                                     hdx_merge_summary *summary, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
