/* A caller's records are the one part of a merge of samples. */
#include <heapdex/samples.h>

#include "merge/building.h"
#include "samples/merge/output.h"

#define KNOWN_FLAGS (2 * HDX_SAMPLES_ATTRIBUTES - 1)

struct hdx_samples_builder {
    hdx_building base;
    hdx_samples_merger merger;
    hdx_samples_part part;
    hdx_samples_function function;
};

static hdx_status open_builder(hdx_building *base, hdx_error *err)
{
    hdx_samples_builder *self = (hdx_samples_builder *)base;
    HDX_TRY(hdx_samples_merger_open(&self->merger, &base->context, err));
    return hdx_samples_part_open(&self->merger, base->context.env, &self->part, err);
}

static hdx_status write_profile(hdx_building *base, hdx_target *target, hdx_error *err)
{
    hdx_samples_builder *self = (hdx_samples_builder *)base;
    base->context.summary.sample_inputs = 1;
    HDX_TRY(hdx_samples_commit(&self->merger, &self->part, "the builder", err));
    return hdx_samples_write(&self->merger, target, err);
}

static void close_builder(hdx_building *base)
{
    hdx_samples_builder *self = (hdx_samples_builder *)base;
    if (self->function.env)
        hdx_samples_function_free(&self->function);
    hdx_samples_part_free(base->context.env, &self->part);
    hdx_samples_merger_close(&self->merger);
}

static hdx_status require(bool holds, const char *mistake, hdx_error *err)
{
    return holds ? HDX_OK : hdx_fail(err, HDX_ERR_USAGE, NULL, "%s", mistake);
}

hdx_status hdx_samples_builder_new(const hdx_env *env, uint32_t flags,
                                   const hdx_merge_options *options, hdx_samples_builder **out,
                                   hdx_error *err)
{
    static const hdx_building_ops ops = {.kind = HDX_KIND_SAMPLES,
                                         .formats = UINT32_MAX, /* the writer chooses, or refuses */
                                         .size = sizeof(hdx_samples_builder),
                                         .open = open_builder,
                                         .write = write_profile,
                                         .close = close_builder};
    hdx_status status = require(!(flags & ~KNOWN_FLAGS), "unknown flags for a sample profile", err);
    *out = status == HDX_OK ? hdx_building_new(&ops, env, options, &status, err) : NULL;
    if (*out) {
        (*out)->function.env = (*out)->base.context.env;
        (*out)->part.flags = flags;
    }
    return status;
}

void hdx_samples_builder_free(hdx_samples_builder *builder)
{
    hdx_building_free((hdx_building *)builder);
}

static hdx_status make_node(hdx_samples_builder *self, const hdx_samples_entry *entry,
                            hdx_samples_node *node, hdx_error *err)
{
    HDX_TRY(require(entry->line <= HDX_SAMPLES_MAX_LINE, "a line must be below 65536", err));
    *node = hdx_node(HDX_NODE_LINE, entry->depth + 1, hdx_place(entry->line, entry->discriminator),
                     0, entry->count);
    if (entry->kind == HDX_SAMPLES_LINE)
        return HDX_OK;
    HDX_TRY(require(entry->name, "a name is missing", err));
    HDX_TRY(hdx_samples_number_text(&self->merger.names, entry->name, &node->name, err));
    if (hdx_samples_is_guid(&self->merger.names, node->name))
        self->part.flags |= HDX_SAMPLES_MD5;
    if (entry->kind == HDX_SAMPLES_TARGET) {
        *node = hdx_node(HDX_NODE_TARGET, entry->depth + 2, 0, node->name, entry->count);
    } else if (entry->kind == HDX_SAMPLES_VTABLE) {
        node->kind = HDX_NODE_VTABLE;
        self->part.flags |= HDX_SAMPLES_VTABLES;
    } else {
        HDX_TRY(require(entry->kind == HDX_SAMPLES_INLINED, "an entry is of no known kind", err));
        HDX_TRY(
            require(entry->attributes <= HDX_SAMPLES_MAX_ATTRIBUTES, "unknown attributes", err));
        HDX_TRY(require(!entry->checksum || self->part.flags & HDX_SAMPLES_PROBES,
                        "a checksum needs HDX_SAMPLES_PROBES", err));
        node->kind = HDX_NODE_BODY;
        node->checksum = entry->checksum;
        node->attributes = (uint8_t)entry->attributes;
        self->part.flags |= entry->attributes ? HDX_SAMPLES_ATTRIBUTES : 0;
    }
    return HDX_OK;
}

static hdx_status add_context(hdx_samples_builder *self, const hdx_samples_record *record,
                              hdx_error *err)
{
    hdx_samples_node node;
    HDX_TRY(require(!record->caller_count || self->part.flags & HDX_SAMPLES_CONTEXTS,
                    "callers need HDX_SAMPLES_CONTEXTS", err));
    if (record->caller_count > HDX_SAMPLES_MAX_DEPTH)
        return hdx_samples_refuse_depth(NULL, err);
    for (size_t i = 0; i < record->caller_count; i++) {
        const hdx_samples_frame *frame = &record->callers[i];
        const hdx_samples_entry caller = {.kind = HDX_SAMPLES_INLINED,
                                          .line = frame->line,
                                          .discriminator = frame->discriminator,
                                          .name = frame->name};
        HDX_TRY(make_node(self, &caller, &node, err));
        HDX_TRY(hdx_vec_push(self->function.env, &self->function.callers, node, err));
    }
    const hdx_samples_entry root = {.kind = HDX_SAMPLES_INLINED,
                                    .name = record->name,
                                    .count = record->total,
                                    .checksum = record->checksum,
                                    .attributes = record->attributes};
    HDX_TRY(make_node(self, &root, &node, err));
    return hdx_samples_push_root(&self->function, node, record->head, err);
}

static hdx_status add_entry(hdx_samples_builder *self, const hdx_samples_entry *entry,
                            hdx_error *err)
{
    const hdx_samples_node *last = &self->function.nodes.items[self->function.nodes.count - 1];
    const bool follows_line = last->kind == HDX_NODE_LINE || last->kind == HDX_NODE_TARGET;
    const unsigned below_body = last->kind == HDX_NODE_TARGET ? 2 : last->kind != HDX_NODE_BODY;
    const uint32_t open = last->depth - below_body;
    HDX_TRY(require(entry->kind == HDX_SAMPLES_TARGET ? follows_line && entry->depth == open
                                                      : entry->depth <= open,
                    "an entry does not follow its inlined call, or a target its line", err));
    if (entry->kind == HDX_SAMPLES_INLINED && entry->depth == HDX_SAMPLES_MAX_DEPTH)
        return hdx_samples_refuse_depth(NULL, err);
    hdx_samples_node node;
    HDX_TRY(make_node(self, entry, &node, err));
    return hdx_samples_push(&self->function, node, err);
}

static hdx_status add_record(hdx_samples_builder *self, const hdx_samples_record *record,
                             hdx_error *err)
{
    HDX_TRY(hdx_building_check(&self->base, err));
    hdx_samples_clear(&self->function);
    HDX_TRY(add_context(self, record, err));
    for (size_t i = 0; i < record->entry_count; i++)
        HDX_TRY(add_entry(self, &record->entries[i], err));
    return hdx_samples_part_add(&self->merger, &self->part, &self->function, err);
}

hdx_status hdx_samples_builder_add(hdx_samples_builder *builder, const hdx_samples_record *record,
                                   hdx_error *err)
{
    return hdx_budget_explain(&builder->base.context.budget, add_record(builder, record, err), err);
}

hdx_status hdx_samples_builder_add_symbol(hdx_samples_builder *builder, const char *name,
                                          hdx_error *err)
{
    HDX_TRY(hdx_building_check(&builder->base, err));
    return hdx_set_add(builder->base.context.env, &builder->merger.symbols, name, strlen(name) + 1,
                       NULL, err);
}

hdx_status hdx_samples_builder_write(hdx_samples_builder *builder,
                                     const hdx_destination *destination, hdx_merge_summary *summary,
                                     hdx_error *err)
{
    return hdx_building_write(&builder->base, destination, summary, err);
}
