#include <heapdex/builder.h>

#include "base/guid.h"
#include "counters/merge/profile.h"
#include "merge/building.h"

struct hdx_pgo_builder {
    hdx_building base;
    hdx_pgo_profile profile;
    hdx_pgo_metadata metadata; /* as of the one input */
};

static hdx_status open_builder(hdx_building *base, hdx_error *err)
{
    return hdx_pgo_profile_open(&((hdx_pgo_builder *)base)->profile, &base->context, err);
}

static hdx_status write_profile(hdx_building *base, hdx_target *target, hdx_error *err)
{
    hdx_pgo_builder *self = (hdx_pgo_builder *)base;
    base->context.summary.pgo_inputs = 1;
    HDX_TRY(hdx_pgo_profile_add_metadata(&self->profile, &self->metadata, "the builder", err));
    HDX_TRY(hdx_pgo_profile_gather_collected(&self->profile, err));
    return hdx_pgo_profile_write(&self->profile, target, err);
}

static void close_builder(hdx_building *base)
{
    hdx_pgo_builder *self = (hdx_pgo_builder *)base;
    hdx_pgo_metadata_free(base->context.env, &self->metadata);
    hdx_pgo_profile_close(&self->profile);
}

static hdx_status require(bool condition, const char *mistake, hdx_error *err)
{
    return condition ? HDX_OK : hdx_fail(err, HDX_ERR_USAGE, NULL, "%s", mistake);
}

hdx_status hdx_pgo_builder_new(const hdx_env *env, uint64_t kind, const hdx_merge_options *options,
                               hdx_pgo_builder **out, hdx_error *err)
{
    static const hdx_building_ops ops = {.kind = HDX_KIND_COUNTERS,
                                         .formats =
                                             1U << HDX_FORMAT_LLVM | 1U << HDX_FORMAT_PROFTEXT,
                                         .size = sizeof(hdx_pgo_builder),
                                         .open = open_builder,
                                         .write = write_profile,
                                         .close = close_builder};
    hdx_status status = require(!(kind & ~HDX_PGO_KIND_BITS), "unknown kind of counters", err);
    *out = status == HDX_OK ? hdx_building_new(&ops, env, options, &status, err) : NULL;
    if (*out)
        (*out)->metadata = (hdx_pgo_metadata){
            .kind = kind, .container = HDX_SINCE_BINARY_IDS, .is_converted = true};
    return status;
}

void hdx_pgo_builder_free(hdx_pgo_builder *builder)
{
    hdx_building_free((hdx_building *)builder);
}

static bool fits_format(const hdx_pgo_record *record)
{
    size_t most = HDX_MAX(record->counter_count, record->bitmap_size);
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        most = HDX_MAX(most, record->site_counts[kind]);
    return most <= INT32_MAX;
}

/* The caller's struct may be from a release with fewer members. */
static hdx_status add_record(hdx_pgo_builder *self, const hdx_pgo_record *given, hdx_error *err)
{
    hdx_pgo_record record = {0};
    memcpy(&record, given, offsetof(hdx_pgo_record, guid));
    HDX_TRY(hdx_building_check(&self->base, err));
    HDX_TRY(require(record.name && record.name[0] && record.counter_count,
                    "a record needs a name and a counter", err));
    if (!fits_format(&record))
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "%.500s has over 2^31 counters or sites",
                        record.name);
    record.guid = hdx_hash_text(record.name);
    self->metadata.has_functions = true;
    if (record.bitmap_size)
        self->metadata.container = HDX_SINCE_TEST_VECTORS;
    hdx_pgo_sink *sink = &self->profile.collector.sink;
    return sink->add_record(sink, &record, HDX_PGO_MAY_BE_CUT | HDX_PGO_MAY_BE_OLD, 1, err);
}

hdx_status hdx_pgo_builder_add_record(hdx_pgo_builder *builder, const hdx_pgo_record *record,
                                      hdx_error *err)
{
    return hdx_budget_explain(&builder->base.context.budget, add_record(builder, record, err), err);
}

hdx_status hdx_pgo_builder_add_trace(hdx_pgo_builder *builder, const hdx_pgo_trace *trace,
                                     hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    builder->metadata.kind |= HDX_PGO_TEMPORAL;
    builder->metadata.traces.stream_size++;
    return hdx_pgo_traces_append(builder->base.context.env, &builder->metadata.traces, *trace, err);
}

hdx_status hdx_pgo_builder_add_binary_id(hdx_pgo_builder *builder, const void *id, size_t size,
                                         hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    HDX_TRY(require(size > 0, "a binary id is empty", err));
    return hdx_set_add(builder->base.context.env, &builder->metadata.binary_ids, id, size, NULL,
                       err);
}

hdx_status hdx_pgo_builder_add_vtable_name(hdx_pgo_builder *builder, const char *name,
                                           hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    HDX_TRY(require(name[0] && !strchr(name, HDX_NAME_SEPARATOR),
                    "a vtable's name is empty, or has the byte 1", err));
    return hdx_set_add(builder->base.context.env, &builder->metadata.vtable_names, name,
                       strlen(name) + 1, NULL, err);
}

hdx_status hdx_pgo_builder_write(hdx_pgo_builder *builder, const hdx_destination *destination,
                                 hdx_merge_summary *summary, hdx_error *err)
{
    return hdx_building_write(&builder->base, destination, summary, err);
}
