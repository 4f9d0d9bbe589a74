#include "heap/llvm/write_gather.h"

#include "heap/llvm/write_lookahead.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

typedef struct gatherer {
    const hdx_env *env;
    const hdx_llvm_options *options;
    const hdx_catalog *catalog;
    const hdx_llvm_schema *schema;
    hdx_llvm_stacks *stacks;
    hdx_llvm_records *records;
    uint64_t *summary;
    uint64_t narrowed; /* contexts with a counter too large for LLVM */

    /* The group at hand. It is NULL if no record wants it. */
    hdx_llvm_group *group;
    hdx_buffer rows;
    uint64_t ticket; /* of the last context's stack */

    /* Explicit contexts come by owner, so equal stacks among them do not follow each other. */
    hdx_set explicit_stacks; /* XXH128_hash_t */
    hdx_u64_vec explicit_tickets;
} gatherer;

static bool is_wanted(const gatherer *self, uint64_t guid)
{
    const hdx_llvm_options *options = self->options;
    return !options->only ||
           bsearch(&guid, options->only, options->only_count, sizeof guid, hdx_compare_u64);
}

static hdx_status add_bare_records(gatherer *self, hdx_error *err)
{
    const hdx_set *bare = &self->catalog->bare_records;
    for (uint32_t i = 0; i < hdx_set_count(bare); i++) {
        const uint64_t guid = hdx_set_array(bare, uint64_t)[i];
        hdx_llvm_record *record;
        if (is_wanted(self, guid))
            HDX_TRY(hdx_llvm_record_of(self->records, guid, &record, err));
    }
    return HDX_OK;
}

static hdx_status add_call(gatherer *self, uint32_t number, hdx_error *err)
{
    const hdx_call *call = &hdx_set_array(&self->catalog->calls, hdx_call)[number];
    uint64_t *known = &self->records->chain_tickets[call->chain];
    if (*known == 0) {
        HDX_TRY(
            hdx_llvm_stacks_add(self->stacks, &(hdx_stack){.site = call->chain}, 0, known, err));
        ++*known;
    }
    hdx_llvm_record *record;
    HDX_TRY(hdx_llvm_record_of(self->records, call->function, &record, err));
    if (record->end_call == 0)
        record->first_call = number;
    record->end_call = number + 1;
    return HDX_OK;
}

static hdx_status add_call_sites(gatherer *self, hdx_error *err)
{
    const hdx_set *calls = &self->catalog->calls;
    self->records->chain_tickets =
        hdx_new_array(self->env, uint64_t, hdx_set_count(&self->catalog->chains));
    if (!self->records->chain_tickets)
        return hdx_fail_memory(err);
    hdx_set_expect(&self->records->guids, hdx_order_u64);
    for (uint32_t i = 0; i < hdx_set_count(calls); i++)
        if (is_wanted(self, hdx_set_array(calls, hdx_call)[i].function))
            HDX_TRY(add_call(self, i, err));
    return HDX_OK;
}

/* Gives the record of `guid` a copy of the group at hand. */
static hdx_status share_group(gatherer *self, uint64_t guid, hdx_error *err)
{
    if (!is_wanted(self, guid))
        return HDX_OK;
    if (!self->group) {
        self->group = hdx_new(self->env, hdx_llvm_group);
        if (!self->group)
            return hdx_fail_memory(err);
        self->group->holders = 1;
    }
    hdx_llvm_record *record;
    HDX_TRY(hdx_llvm_record_of(self->records, guid, &record, err));
    HDX_TRY(hdx_vec_push(self->env, &record->alloc_sites, self->group, err));
    self->group->holders++;
    return HDX_OK;
}

static hdx_status begin_group(gatherer *self, const hdx_context *context, hdx_error *err)
{
    if (context->is_explicit)
        return share_group(self, context->owner, err);
    const hdx_chain site = hdx_catalog_chain(self->catalog, context->stack.site);
    for (size_t i = 0; i < site.length; i++)
        HDX_TRY(share_group(self, hdx_catalog_frame(self->catalog, site.frames[i]).function, err));
    return HDX_OK;
}

static hdx_status end_group(gatherer *self, hdx_error *err)
{
    if (!self->group)
        return HDX_OK;
    HDX_TRY(hdx_tape_flush(self->stacks->spool, &self->group->rows, &self->rows, err));
    hdx_llvm_group_release(self->records, self->group);
    self->group = NULL;
    return HDX_OK;
}

void hdx_llvm_summarize(uint64_t summary[HDX_LLVM_SUMMARY_WORDS], hdx_counters *counters,
                        const hdx_thresholds *thresholds)
{
    counters->fields |= HDX_FIELDS_CLANG; /* clang sees a zero for what is absent */
    if (counters->values[HDX_ALLOC_COUNT] > UINT32_MAX)
        (void)hdx_counters_narrow(counters);
    const hdx_hotness class = hdx_classify(counters, thresholds);
    summary[HDX_LLVM_CONTEXTS]++;
    summary[HDX_LLVM_COLD_CONTEXTS] += class == HDX_COLD;
    summary[HDX_LLVM_HOT_CONTEXTS] += class == HDX_HOT;
    uint64_t *largest = &summary[class == HDX_COLD  ? HDX_LLVM_MAX_COLD_SIZE
                                 : class == HDX_HOT ? HDX_LLVM_MAX_HOT_SIZE
                                                    : HDX_LLVM_MAX_WARM_SIZE];
    *largest = HDX_MAX(*largest, counters->values[HDX_TOTAL_SIZE]);
}

static void summarize(gatherer *self, hdx_bytes packed)
{
    hdx_counters counters;
    hdx_counters_unpack(packed, &counters);
    hdx_llvm_summarize(self->summary, &counters, self->options->thresholds);
}

static hdx_status add_stack(gatherer *self, const hdx_context *context, uint32_t shared,
                            hdx_error *err)
{
    if (self->stacks->dialect->has_extras)
        summarize(self, context->counters);
    return hdx_llvm_stacks_add(self->stacks, &context->stack, shared, &self->ticket, err);
}

static hdx_status add_explicit_stack(gatherer *self, const hdx_context *context, hdx_error *err)
{
    const hdx_stack *stack = &context->stack;
    const XXH128_hash_t hash = XXH3_128bits_withSeed(
        stack->callers, stack->caller_count * sizeof *stack->callers, stack->site);
    uint32_t number;
    HDX_TRY(hdx_set_add(self->env, &self->explicit_stacks, &hash, sizeof hash, &number, err));
    if (number < self->explicit_tickets.count) {
        self->ticket = self->explicit_tickets.items[number];
        return HDX_OK;
    }
    HDX_TRY(add_stack(self, context, 0, err));
    return hdx_vec_push(self->env, &self->explicit_tickets, self->ticket, err);
}

/* Tells whether all values fit. Each is stored as 8 bytes, since what follows it is still zero;
   `mib` has room for that. */
static inline bool store_mib(const hdx_llvm_schema *schema, const uint8_t *packed, uint8_t *mib)
{
    memset(mib, 0, schema->mib_size);
    uint64_t excess = 0;
    uint32_t mask = (uint32_t)hdx_load_varint(&packed);
    for (hdx_field field; (field = hdx_take_field(&mask));) {
        const uint64_t value = hdx_load_varint(&packed);
        if (!(schema->ids & HDX_FIELD_BIT(field)))
            continue;
        hdx_store_u64(mib + schema->offsets[field], value);
        excess |= hdx_fields[field].width == 4 ? value >> 32 : 0;
    }
    return excess == 0;
}

static void store_narrowed_mib(const hdx_llvm_schema *schema, hdx_bytes packed, uint8_t *mib)
{
    hdx_counters counters;
    hdx_counters_unpack(packed, &counters);
    (void)hdx_counters_narrow(&counters);
    uint8_t narrowed[(HDX_LAST_LLVM_FIELD + 1) * HDX_MAX_VARINT_SIZE];
    (void)hdx_counters_pack(narrowed, &counters, schema->ids);
    (void)store_mib(schema, narrowed, mib);
}

static hdx_status add_row(gatherer *self, const hdx_context *context, hdx_error *err)
{
    const size_t start = self->rows.size;
    hdx_llvm_put_reference(self->stacks, &context->stack, self->ticket, &self->rows);
    uint8_t *mib = hdx_buffer_reserve(&self->rows, self->schema->mib_size + sizeof(uint64_t));
    if (!mib)
        return hdx_fail_memory(err);
    if (!store_mib(self->schema, context->counters.data, mib)) {
        store_narrowed_mib(self->schema, context->counters, mib);
        self->narrowed++;
    }
    self->rows.size += self->schema->mib_size;
    self->group->row_count++;
    self->group->size += self->rows.size - start;
    return hdx_tape_drain(self->stacks->spool, &self->group->rows, &self->rows, err);
}

static hdx_status add_context(gatherer *self, const hdx_context *context, hdx_error *err)
{
    if (context->change == HDX_NEW_GROUP) {
        HDX_TRY(end_group(self, err));
        HDX_TRY(begin_group(self, context, err));
    }
    if (!self->group)
        return HDX_OK;
    if (context->change != HDX_SAME_STACK)
        HDX_TRY(context->is_explicit ? add_explicit_stack(self, context, err)
                                     : add_stack(self, context, context->shared, err));
    return add_row(self, context, err);
}

static void announce(void *array, const hdx_context *context)
{
    if (context->change != HDX_SAME_STACK)
        hdx_llvm_array_prefetch(array, &context->stack);
}

static hdx_status add_contexts(gatherer *self, hdx_source *source, hdx_error *err)
{
    hdx_llvm_array *array = &self->stacks->array;
    const bool looks_ahead = self->stacks->dialect->has_arrays && hdx_llvm_array_is_large(array);
    hdx_lookahead ahead = {source, announce, array, .counters.env = self->env};
    hdx_status status = HDX_OK;
    for (const hdx_context *context; status == HDX_OK;) {
        status = looks_ahead ? hdx_lookahead_next(&ahead, &context, err)
                             : hdx_source_next(source, &context, err);
        if (status == HDX_OK)
            status = add_context(self, context, err);
    }
    hdx_lookahead_free(&ahead);
    return hdx_ended(status);
}

static hdx_status gather(gatherer *self, hdx_source *source, hdx_error *err)
{
    HDX_TRY(add_call_sites(self, err));
    HDX_TRY(add_contexts(self, source, err));
    /* Last, so that one whose GUID also has sites leaves the order of the records as it is. */
    HDX_TRY(add_bare_records(self, err));
    if (self->narrowed)
        hdx_warn(self->env, NULL, "their averages stay true; an .hdx file keeps the full values",
                 "counters too large for LLVM's 32 bits were scaled down or capped in %" PRIu64
                 " of the contexts",
                 self->narrowed);
    return end_group(self, err);
}

hdx_status hdx_llvm_gather(hdx_source *source, const hdx_llvm_options *options,
                           hdx_llvm_stacks *stacks, hdx_llvm_records *records,
                           uint64_t summary[HDX_LLVM_SUMMARY_WORDS], hdx_error *err)
{
    const hdx_env *env = records->env;
    gatherer self = {.env = env,
                     .options = options,
                     .catalog = source->catalog,
                     .schema = &records->layout->schema,
                     .stacks = stacks,
                     .records = records,
                     .rows.env = env};
    self.summary = summary;
    const hdx_status status = gather(&self, source, err);
    hdx_llvm_group_release(records, self.group);
    hdx_buffer_free(&self.rows);
    hdx_set_free(env, &self.explicit_stacks);
    hdx_vec_free(env, &self.explicit_tickets);
    return status;
}
