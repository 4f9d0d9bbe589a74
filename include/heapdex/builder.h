/* Builds a heap profile or a profile of counters from a caller's own data, in any order. Everything
   is copied as it is added, and merged as hdx_merge() would. After a failure, a builder can only be
   freed. heapdex/samples.h has the builder of samples. */
#ifndef HEAPDEX_BUILDER_H
#define HEAPDEX_BUILDER_H

#include "counters.h"
#include "merge.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hdx_builder hdx_builder;
typedef struct hdx_pgo_builder hdx_pgo_builder;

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

/* A builder of counters. `kind` is of HDX_PGO_ bits; `env` and `options` may be NULL. */
HDX_API hdx_status hdx_pgo_builder_new(const hdx_env *env, uint64_t kind,
                                       const hdx_merge_options *options, hdx_pgo_builder **out,
                                       hdx_error *err);
HDX_API void hdx_pgo_builder_free(hdx_pgo_builder *builder);

/* Records with one name and one hash are added up. A site's values may come in any order. The
   record's `guid` is not looked at. */
HDX_API hdx_status hdx_pgo_builder_add_record(hdx_pgo_builder *builder,
                                              const hdx_pgo_record *record, hdx_error *err);

HDX_API hdx_status hdx_pgo_builder_add_trace(hdx_pgo_builder *builder, const hdx_pgo_trace *trace,
                                             hdx_error *err);
HDX_API hdx_status hdx_pgo_builder_add_binary_id(hdx_pgo_builder *builder, const void *id,
                                                 size_t size, hdx_error *err);

/* The names are stored if the options have `keep_vtable_symbols`. */
HDX_API hdx_status hdx_pgo_builder_add_vtable_name(hdx_pgo_builder *builder, const char *name,
                                                   hdx_error *err);

/* Writes an indexed file, or text, and uses the builder up. `summary` may be NULL. */
HDX_API hdx_status hdx_pgo_builder_write(hdx_pgo_builder *builder,
                                         const hdx_destination *destination,
                                         hdx_merge_summary *summary, hdx_error *err);

#ifdef __cplusplus
}
#endif

#endif
