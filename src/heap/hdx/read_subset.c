/* Some records of an archive as a source. It goes through their contexts twice: to learn which
   chains its catalog needs, and to give them. */
#include "heap/hdx/native.h"

#include "heap/hdx/read_catalog.h"
#include "heap/hdx/read_contexts.h"
#include "heap/hdx/read_functions.h"

typedef struct subset {
    hdx_source base;
    const hdx_env *env;
    hdx_catalog catalog;
    hdx_pager pager;
    hdx_decoder decoder;
    hdx_record_walk record;
    hdx_frame_vec frames;
    bool may_be_too_deep;

    HDX_VEC(hdx_range) ranges;
    size_t next_range;

    hdx_set chains;        /* their numbers in the file, in the order of their arrival */
    hdx_u32_vec chain_ids; /* their numbers in the sorted catalog */
    hdx_context context;
    uint32_t callers[HDX_MAX_CHAINS];
} subset;

static hdx_status require_chain_order(const subset *self, bool condition, hdx_error *err)
{
    return hdx_pager_require(&self->pager, condition, hdx_chains_kind(self->pager.archive),
                             "entries are out of order", err);
}

static hdx_status add_chain(subset *self, uint32_t number, uint32_t *id, hdx_error *err)
{
    HDX_TRY(hdx_set_add(self->env, &self->chains, &number, sizeof number, id, err));
    if (*id < hdx_set_count(&self->catalog.chains))
        return HDX_OK;
    uint32_t added;
    self->frames.count = 0;
    HDX_TRY(hdx_read_chain(&self->pager, number, &self->frames, err));
    HDX_TRY(hdx_catalog_add_frames(&self->catalog, self->frames.items, self->frames.count, &added,
                                   err));
    return require_chain_order(self, added == *id, err);
}

static hdx_status add_record(subset *self, const hdx_function_item *item, hdx_error *err)
{
    hdx_record_walk *walk = &self->record;
    if (item->alloc_sites.size == 0 && item->call_sites.size == 0)
        return hdx_catalog_add_bare_record(&self->catalog, item->guid, err);
    HDX_TRY(hdx_record_walk_begin(walk, &self->pager, item, err));
    hdx_status status;
    hdx_range range;
    while ((status = hdx_record_next_range(walk, &self->pager, &range, err)) == HDX_OK)
        HDX_TRY(hdx_vec_push(self->env, &self->ranges, range, err));
    HDX_TRY(hdx_ended(status));
    uint32_t number, id;
    while ((status = hdx_record_next_call_site(walk, &self->pager, &number, err)) == HDX_OK) {
        HDX_TRY(add_chain(self, number, &id, err));
        HDX_TRY(hdx_catalog_add_call_site(&self->catalog, item->guid, id, walk->callees.items,
                                          walk->callees.count, err));
    }
    return hdx_ended(status);
}

static hdx_status add_records(subset *self, const uint64_t *guids, size_t count, hdx_error *err)
{
    hdx_function_table functions = hdx_function_table_new(&self->pager);
    for (size_t i = 0; i < count; i++) {
        hdx_function_item item;
        const hdx_status status = hdx_function_find(&functions, guids[i], &item, err);
        if (hdx_failed(status))
            return status;
        if (status == HDX_OK && item.is_record)
            HDX_TRY(add_record(self, &item, err));
    }
    return HDX_OK;
}

/* Leaves ranges that ascend and do not touch. */
static void join_ranges(subset *self)
{
    hdx_vec_sort(&self->ranges, hdx_compare_u64);
    hdx_range *all = self->ranges.items;
    size_t count = 0;
    for (size_t i = 0; i < self->ranges.count; i++) {
        hdx_range *last = count ? &all[count - 1] : NULL;
        if (last && all[i].first <= last->first + last->count)
            last->count = HDX_MAX(last->count, all[i].first + all[i].count - last->first);
        else
            all[count++] = all[i];
    }
    self->ranges.count = count;
}

static hdx_status advance(subset *self, hdx_error *err)
{
    hdx_decoder *decoder = &self->decoder;
    const hdx_status status = hdx_decoder_next(decoder, err);
    if (status != HDX_END || self->next_range == self->ranges.count)
        return status;
    const hdx_context last = decoder->context;
    const hdx_range *range = &self->ranges.items[self->next_range++];
    HDX_TRY(hdx_decoder_seek(decoder, range->first, range->count, err));
    HDX_TRY(hdx_decoder_next(decoder, err));
    return hdx_pager_require(
        &self->pager, self->next_range == 1 || hdx_compare_groups(&decoder->context, &last) > 0,
        HDX_CONTEXTS, "contexts are out of order", err);
}

static hdx_status add_chains_of_contexts(subset *self, hdx_error *err)
{
    const hdx_context *context = &self->decoder.context;
    hdx_status status;
    for (uint32_t id; (status = advance(self, err)) == HDX_OK;) {
        if (context->change == HDX_NEW_GROUP)
            HDX_TRY(add_chain(self, context->stack.site, &id, err));
        for (uint32_t i = context->shared; i < context->stack.caller_count; i++)
            HDX_TRY(add_chain(self, context->stack.callers[i], &id, err));
    }
    self->next_range = 0;
    return hdx_ended(status);
}

/* Contexts stay in order only if their chains do. */
static hdx_status sort_catalog(subset *self, hdx_error *err)
{
    HDX_TRY(hdx_catalog_sort(&self->catalog, &self->chain_ids, err));
    const size_t count = self->chain_ids.count;
    uint32_t *numbers = hdx_new_array(self->env, uint32_t, count);
    if (!numbers)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        numbers[self->chain_ids.items[i]] = hdx_set_array(&self->chains, uint32_t)[i];
    size_t in_order = 1;
    while (in_order < count && numbers[in_order - 1] < numbers[in_order])
        in_order++;
    hdx_free(self->env, numbers);
    return require_chain_order(self, in_order >= count, err);
}

static hdx_status renumber(const subset *self, uint32_t number, uint32_t *id, hdx_error *err)
{
    const uint32_t arrival = hdx_set_find(&self->chains, &number, sizeof number);
    HDX_TRY(hdx_pager_require(&self->pager, arrival != HDX_NO_ID, HDX_CONTEXTS,
                              "the file changed while it was being read", err));
    *id = self->chain_ids.items[arrival];
    return HDX_OK;
}

static hdx_status next(hdx_source *base, const hdx_context **out, hdx_error *err)
{
    subset *self = (subset *)base;
    HDX_TRY(advance(self, err));
    HDX_TRY(hdx_decoder_pack(&self->decoder, err));
    const hdx_stack *stored = &self->decoder.context.stack;
    hdx_context *context = &self->context;
    *context = self->decoder.context;
    context->stack.callers = self->callers;
    HDX_TRY(renumber(self, stored->site, &context->stack.site, err));
    for (uint32_t i = context->shared; i < stored->caller_count; i++)
        HDX_TRY(renumber(self, stored->callers[i], &self->callers[i], err));
    *out = context;
    if (self->may_be_too_deep)
        return hdx_check_depth(&self->pager, &self->catalog, &context->stack, err);
    return HDX_OK;
}

static void close_subset(hdx_source *base)
{
    subset *self = (subset *)base;
    hdx_catalog_free(&self->catalog);
    hdx_decoder_free(&self->decoder);
    hdx_pager_clear(&self->pager);
    hdx_record_walk_free(&self->record, self->env);
    hdx_vec_free(self->env, &self->frames);
    hdx_vec_free(self->env, &self->ranges);
    hdx_set_free(self->env, &self->chains);
    hdx_vec_free(self->env, &self->chain_ids);
    hdx_free(self->env, self);
}

static hdx_status begin(subset *self, uint32_t keep, const uint64_t *guids, size_t count,
                        hdx_error *err)
{
    HDX_TRY(add_records(self, guids, count, err));
    join_ranges(self);
    HDX_TRY(add_chains_of_contexts(self, err));
    HDX_TRY(sort_catalog(self, err));
    hdx_load_summary(self->pager.archive, &self->catalog);
    self->may_be_too_deep = hdx_may_be_too_deep(&self->catalog);
    hdx_decoder_free(&self->decoder);
    hdx_decoder_init(&self->decoder, &self->pager, keep);
    return HDX_OK;
}

hdx_status hdx_native_subset(const hdx_reader *reader, uint32_t keep, const uint64_t *guids,
                             size_t count, hdx_source **out, hdx_error *err)
{
    const hdx_archive *archive = hdx_archive_of(reader);
    subset *self = hdx_new(&reader->env, subset);
    *out = NULL;
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_source){&self->catalog, next, close_subset};
    self->env = self->catalog.env = &reader->env;
    hdx_pager_init(&self->pager, archive, archive->cache_size, HDX_LOOKING_UP);
    hdx_decoder_init(&self->decoder, &self->pager, 0);
    const hdx_status status = begin(self, keep, guids, count, err);
    if (status == HDX_OK)
        *out = &self->base;
    else
        close_subset(&self->base);
    return status;
}
