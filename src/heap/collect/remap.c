#include "heap/collect/remap.h"

enum {
    CANCEL_INTERVAL = 1 << 14 /* contexts */
};

typedef struct remapping {
    const hdx_env *env;
    const hdx_catalog *from;
    hdx_catalog *to;
    const uint32_t *replacements;
    hdx_u32_vec chains; /* the new number of each */
    hdx_u32_vec frames; /* of the chain at hand */
    hdx_u64_vec owners, histogram;
    hdx_set replaced, kept; /* GUIDs that have such a frame */
} remapping;

static hdx_status put_frame(remapping *self, uint32_t old, hdx_error *err)
{
    const hdx_frame frame = hdx_catalog_frame(self->from, old);
    const bool is_kept = self->replacements[old] == HDX_NO_ID;
    HDX_TRY(hdx_set_add(self->env, is_kept ? &self->kept : &self->replaced, &frame.function,
                        sizeof frame.function, NULL, err));
    uint32_t id;
    hdx_chain new = {&id, 1};
    if (is_kept)
        HDX_TRY(hdx_catalog_add_frame(self->to, frame, &id, err));
    else
        new = hdx_catalog_chain(self->to, self->replacements[old]);
    for (size_t i = 0; i < new.length; i++)
        HDX_TRY(hdx_vec_push(self->env, &self->frames, new.frames[i], err));
    return HDX_OK;
}

static hdx_status copy_chains(remapping *self, hdx_error *err)
{
    for (uint32_t old = 0, id; old < hdx_set_count(&self->from->chains); old++) {
        const hdx_chain chain = hdx_catalog_chain(self->from, old);
        self->frames.count = 0;
        for (size_t i = 0; i < chain.length; i++)
            HDX_TRY(put_frame(self, chain.frames[i], err));
        HDX_TRY(hdx_catalog_add_chain(self->to, (hdx_chain){self->frames.items, self->frames.count},
                                      &id, err));
        HDX_TRY(hdx_vec_push(self->env, &self->chains, id, err));
    }
    return HDX_OK;
}

/* The records that get what `owner` had of an old chain: those of what replaces its frame there. */
static hdx_status find_owners(remapping *self, uint64_t owner, uint32_t old, hdx_error *err)
{
    const hdx_chain chain = hdx_catalog_chain(self->from, old);
    for (size_t i = 0; i < chain.length; i++) {
        const uint32_t replacement = self->replacements[chain.frames[i]];
        if (replacement != HDX_NO_ID &&
            hdx_catalog_frame(self->from, chain.frames[i]).function == owner)
            return hdx_catalog_functions_of(self->to, replacement, &self->owners, err);
    }
    self->owners.count = 0;
    return hdx_vec_push(self->env, &self->owners, owner, err);
}

static hdx_status copy_records(remapping *self, hdx_error *err)
{
    for (uint32_t i = 0; i < hdx_set_count(&self->from->calls); i++) {
        const hdx_call *call = &hdx_set_array(&self->from->calls, hdx_call)[i];
        HDX_TRY(find_owners(self, call->function, call->chain, err));
        for (size_t at = 0; at < self->owners.count; at++)
            HDX_TRY(hdx_catalog_add_call_site(self->to, self->owners.items[at],
                                              self->chains.items[call->chain], &call->callee,
                                              call->has_callee, err));
    }
    for (uint32_t i = 0; i < hdx_set_count(&self->from->bare_records); i++)
        HDX_TRY(hdx_catalog_add_bare_record(
            self->to, hdx_set_array(&self->from->bare_records, uint64_t)[i], err));
    return HDX_OK;
}

static hdx_status copy_strings(remapping *self, uint32_t *const *strings, size_t count,
                               hdx_error *err)
{
    for (size_t i = 0; i < count; i++)
        HDX_TRY(hdx_catalog_add_string(self->to, hdx_catalog_string(self->from, *strings[i]),
                                       strings[i], err));
    return HDX_OK;
}

/* Adds `member` to a set of the new catalog, after the strings that the other arguments point to.
 */
#define COPY(set, member, ...)                                                                     \
    do {                                                                                           \
        uint32_t *const strings[] = {__VA_ARGS__};                                                 \
        HDX_TRY(copy_strings(self, strings, HDX_COUNT_OF(strings), err));                          \
        HDX_TRY(hdx_set_add(self->env, &self->to->set, &(member), sizeof(member), NULL, err));     \
    } while (0)

static bool is_gone(const remapping *self, uint64_t guid)
{
    return hdx_set_find(&self->replaced, &guid, sizeof guid) != HDX_NO_ID &&
           hdx_set_find(&self->kept, &guid, sizeof guid) == HDX_NO_ID;
}

static hdx_status copy_names(remapping *self, hdx_error *err)
{
    const hdx_catalog *from = self->from;
    for (uint32_t i = 0; i < hdx_set_count(&from->symbols); i++) {
        hdx_symbol it = hdx_set_array(&from->symbols, hdx_symbol)[i];
        if (!is_gone(self, it.guid))
            COPY(symbols, it, &it.build_id, &it.name, &it.file);
    }
    for (uint32_t i = 0; i < hdx_set_count(&from->namesakes); i++) {
        hdx_namesake it = hdx_set_array(&from->namesakes, hdx_namesake)[i];
        if (!is_gone(self, it.function))
            COPY(namesakes, it, &it.build_id, &it.name, &it.file);
    }
    for (uint32_t i = 0; i < hdx_set_count(&from->build_ids); i++) {
        uint32_t it = hdx_set_array(&from->build_ids, uint32_t)[i];
        COPY(build_ids, it, &it);
    }
    for (uint32_t i = 0; i < hdx_set_count(&from->module_paths); i++) {
        hdx_module_path it = hdx_set_array(&from->module_paths, hdx_module_path)[i];
        COPY(module_paths, it, &it.build_id, &it.path);
    }
    return HDX_OK;
}

/* The data are distinct and the first here, so they keep their numbers. */
static hdx_status copy_data(remapping *self, hdx_error *err)
{
    const hdx_catalog *from = self->from;
    for (uint32_t i = 0, id; i < hdx_set_count(&from->data); i++) {
        hdx_datum it = hdx_set_array(&from->data, hdx_datum)[i];
        if (hdx_datum_is_symbol(&it)) {
            id = (uint32_t)it.subject;
            HDX_TRY(copy_strings(self, (uint32_t *[]){&id}, 1, err));
            it.subject = id;
        }
        HDX_TRY(hdx_catalog_add_datum(self->to, it, from->data_counts.items[i], &id, err));
    }
    for (uint32_t i = 0; i < hdx_set_count(&from->data_locations); i++) {
        hdx_datum_location it = hdx_set_array(&from->data_locations, hdx_datum_location)[i];
        COPY(data_locations, it, &it.file);
    }
    return HDX_OK;
}

static hdx_status copy_catalog(remapping *self, hdx_error *err)
{
    self->to->traits = self->from->traits;
    HDX_TRY(copy_chains(self, err));
    HDX_TRY(copy_records(self, err));
    HDX_TRY(copy_names(self, err));
    for (uint32_t i = 0; i < hdx_set_count(&self->from->timeline); i++) {
        hdx_heap_sample it = hdx_set_array(&self->from->timeline, hdx_heap_sample)[i];
        it.chain = it.has_chain ? self->chains.items[it.chain] : 0;
        HDX_TRY(hdx_catalog_add_heap_sample(self->to, it, err));
    }
    return copy_data(self, err);
}

static hdx_status copy_contexts(remapping *self, hdx_source *input, hdx_part *part, hdx_error *err)
{
    uint32_t callers[HDX_MAX_CHAINS];
    const hdx_context *context;
    hdx_status status;
    for (uint64_t done = 1; (status = hdx_source_next(input, &context, err)) == HDX_OK; done++) {
        const hdx_stack *old = &context->stack;
        const hdx_stack stack = {self->chains.items[old->site], old->caller_count, callers};
        for (uint32_t i = context->shared; i < old->caller_count; i++)
            callers[i] = self->chains.items[old->callers[i]];
        hdx_counters counters;
        HDX_TRY(hdx_counters_unpack_whole(self->env, context->counters, &counters, &self->histogram,
                                          err));
        if (context->is_explicit) {
            HDX_TRY(find_owners(self, context->owner, old->site, err));
            HDX_TRY(hdx_part_add_copies(part, self->owners.items, self->owners.count, &stack,
                                        &counters, err));
        } else {
            HDX_TRY(hdx_part_add_context(part, &stack, &counters, err));
        }
        if (done % CANCEL_INTERVAL == 0)
            HDX_TRY(hdx_check_cancelled(self->env, err));
    }
    return hdx_ended(status);
}

hdx_status hdx_remap(hdx_source *input, const uint32_t *replacements, hdx_part *part,
                     hdx_error *err)
{
    hdx_catalog *to = hdx_part_catalog(part);
    remapping self = {
        .env = to->env, .from = input->catalog, .to = to, .replacements = replacements};
    hdx_status status = copy_catalog(&self, err);
    hdx_set_free(self.env, &self.replaced);
    hdx_set_free(self.env, &self.kept);
    if (status == HDX_OK)
        status = copy_contexts(&self, input, part, err);
    hdx_vec_free(self.env, &self.chains);
    hdx_vec_free(self.env, &self.frames);
    hdx_vec_free(self.env, &self.owners);
    hdx_vec_free(self.env, &self.histogram);
    return status;
}
