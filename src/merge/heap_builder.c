/* A caller's data is the one part of a heap profile. */
#include <heapdex/builder.h>

#include "heap/merge/profile.h"
#include "merge/building.h"

struct hdx_builder {
    hdx_building base;
    hdx_heap_profile profile;
    hdx_part *part; /* NULL once it is written */
    hdx_catalog *catalog;
};

static hdx_status open_builder(hdx_building *base, hdx_error *err)
{
    hdx_builder *builder = (hdx_builder *)base;
    HDX_TRY(hdx_heap_profile_open(&builder->profile, &base->context, err));
    HDX_TRY(hdx_heap_profile_new_part(&builder->profile, &builder->part, err));
    builder->catalog = hdx_part_catalog(builder->part);
    builder->catalog->traits.flags = 0;
    return HDX_OK;
}

static hdx_status write_profile(hdx_building *base, hdx_target *target, hdx_error *err)
{
    hdx_builder *builder = (hdx_builder *)base;
    builder->profile.seen_fields = hdx_part_seen_fields(builder->part);
    const hdx_status status = hdx_collector_commit(builder->profile.collector, builder->part, err);
    hdx_part_free(builder->part);
    builder->part = NULL;
    return status == HDX_OK ? hdx_heap_profile_write(&builder->profile, target, err) : status;
}

static void close_builder(hdx_building *base)
{
    hdx_builder *builder = (hdx_builder *)base;
    hdx_part_free(builder->part);
    hdx_heap_profile_close(&builder->profile);
}

hdx_status hdx_builder_new(const hdx_env *env, const hdx_merge_options *options, hdx_builder **out,
                           hdx_error *err)
{
    static const hdx_building_ops ops = {.kind = HDX_KIND_HEAP,
                                         .formats = 1U << HDX_FORMAT_HDX | 1U << HDX_FORMAT_LLVM |
                                                    1U << HDX_FORMAT_YAML,
                                         .size = sizeof(hdx_builder),
                                         .open = open_builder,
                                         .write = write_profile,
                                         .close = close_builder};
    hdx_status status;
    *out = hdx_building_new(&ops, env, options, &status, err);
    return status;
}

void hdx_builder_free(hdx_builder *builder)
{
    hdx_building_free((hdx_building *)builder);
}

static hdx_status add_copy(hdx_builder *builder, uint64_t owner, const hdx_alloc_site *site,
                           hdx_error *err)
{
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    HDX_TRY(hdx_catalog_add_stack(builder->catalog, site->frames, site->frame_count, room, &stack,
                                  err));
    return hdx_part_add_copy(builder->part, owner, &stack, &site->counters, err);
}

static hdx_status add_call_site(hdx_builder *builder, uint64_t owner, const hdx_call_site *site,
                                hdx_error *err)
{
    uint32_t chain;
    HDX_TRY(hdx_catalog_add_frames(builder->catalog, site->frames, site->frame_count, &chain, err));
    return hdx_catalog_add_call_site(builder->catalog, owner, chain, site->callees,
                                     site->callee_count, err);
}

hdx_status hdx_builder_add_record(hdx_builder *builder, const hdx_record *record, hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    if (record->alloc_site_count == 0 && record->call_site_count == 0)
        return hdx_catalog_add_bare_record(builder->catalog, record->guid, err);
    for (size_t i = 0; i < record->alloc_site_count; i++)
        HDX_TRY(add_copy(builder, record->guid, &record->alloc_sites[i], err));
    for (size_t i = 0; i < record->call_site_count; i++)
        HDX_TRY(add_call_site(builder, record->guid, &record->call_sites[i], err));
    return HDX_OK;
}

hdx_status hdx_builder_add_context(hdx_builder *builder, const hdx_alloc_site *context,
                                   hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    if (context->frame_count == 0)
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "a context without frames belongs to no function");
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    HDX_TRY(hdx_catalog_add_stack(builder->catalog, context->frames, context->frame_count, room,
                                  &stack, err));
    return hdx_part_add_stack(builder->part, &stack, &context->counters, err);
}

hdx_status hdx_builder_add_function(hdx_builder *builder, const hdx_function *function,
                                    hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    return hdx_catalog_add_function(builder->catalog, function, err);
}

hdx_status hdx_builder_add_data_entry(hdx_builder *builder, const hdx_data_entry *entry,
                                      hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    return hdx_catalog_add_data_entry(builder->catalog, entry, err);
}

void hdx_builder_set_traits(hdx_builder *builder, const hdx_traits *traits)
{
    if (builder->part)
        builder->catalog->traits = *traits;
}

hdx_status hdx_builder_write(hdx_builder *builder, const hdx_destination *destination,
                             hdx_merge_summary *summary, hdx_error *err)
{
    return hdx_building_write(&builder->base, destination, summary, err);
}
