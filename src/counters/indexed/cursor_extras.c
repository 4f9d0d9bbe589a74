/* What a cursor tells besides records. It reads each part when that is first asked for. */
#include "counters/indexed/cursor.h"

#include "base/guid.h"

typedef struct hdx_pgo_vtable {
    uint64_t guid;
    const char *name;
} vtable;

hdx_status hdx_pgo_cursor_summary(hdx_pgo_cursor *cursor, bool is_context_sensitive,
                                  const hdx_pgo_summary **summary, hdx_error *err)
{
    const hdx_extent extent = cursor->file->container.summaries[is_context_sensitive];
    hdx_pgo_stored_summary *stored = &cursor->summaries[is_context_sensitive];
    if (!extent.start)
        return HDX_NOT_FOUND;
    if (!stored->summary.cutoffs)
        HDX_TRY(hdx_pgo_summary_read(cursor->env, &cursor->file->file, extent, stored, err));
    *summary = &stored->summary;
    return HDX_OK;
}

void hdx_pgo_known_extras_free(const hdx_env *env, hdx_pgo_known_extras *known)
{
    if (!known)
        return;
    hdx_pgo_metadata_free(env, &known->metadata);
    hdx_free(env, known->binary_ids);
    hdx_free(env, known->traces);
    hdx_free(env, (void *)known->vtable_names);
    hdx_vec_free(env, &known->vtables);
    hdx_free(env, known);
}

hdx_status hdx_pgo_list_extras(const hdx_env *env, const hdx_pgo_metadata *all,
                               hdx_pgo_known_extras *known, hdx_error *err)
{
    const uint32_t ids = hdx_set_count(&all->binary_ids), names = hdx_set_count(&all->vtable_names);
    known->binary_ids = hdx_new_array(env, hdx_build_id, ids);
    known->traces = hdx_new_array(env, hdx_pgo_trace, all->traces.kept.count);
    known->vtable_names = hdx_new_array(env, const char *, names);
    if (!known->binary_ids || !known->traces || !known->vtable_names)
        return hdx_fail_memory(err);
    for (uint32_t i = 0; i < ids; i++) {
        const hdx_bytes id = hdx_set_member(&all->binary_ids, i);
        known->binary_ids[i] = (hdx_build_id){id.data, id.size};
    }
    for (size_t i = 0; i < all->traces.kept.count; i++)
        known->traces[i] = all->traces.kept.items[i].trace;
    for (uint32_t i = 0; i < names; i++) {
        const char *name = known->vtable_names[i] =
            (const char *)hdx_set_member(&all->vtable_names, i).data;
        HDX_TRY(hdx_vec_push(env, &known->vtables, ((vtable){hdx_hash_text(name), name}), err));
    }
    hdx_vec_sort(&known->vtables, hdx_compare_u64);
    known->extras = (hdx_pgo_extras){
        known->binary_ids,   ids,  known->traces, all->traces.kept.count, all->traces.stream_size,
        known->vtable_names, names};
    return HDX_OK;
}

static hdx_status read_extras(hdx_pgo_cursor *self, hdx_error *err)
{
    hdx_pgo_known_extras *known = hdx_new(self->env, hdx_pgo_known_extras);
    if (!known)
        return hdx_fail_memory(err);
    hdx_status status = hdx_pgo_file_metadata(self->env, self->file, &known->metadata, err);
    if (status == HDX_OK)
        status = hdx_pgo_list_extras(self->env, &known->metadata, known, err);
    if (status == HDX_OK)
        self->extras = known;
    else
        hdx_pgo_known_extras_free(self->env, known);
    return status;
}

hdx_status hdx_pgo_cursor_extras(hdx_pgo_cursor *cursor, const hdx_pgo_extras **extras,
                                 hdx_error *err)
{
    if (!cursor->extras)
        HDX_TRY(read_extras(cursor, err));
    *extras = &cursor->extras->extras;
    return HDX_OK;
}

hdx_status hdx_pgo_cursor_vtable(hdx_pgo_cursor *cursor, uint64_t guid, const char **name,
                                 hdx_error *err)
{
    if (!cursor->extras)
        HDX_TRY(read_extras(cursor, err));
    const vtable *vtables = cursor->extras->vtables.items;
    const size_t count = hdx_vec_count_up_to(&cursor->extras->vtables, guid);
    if (count == 0 || vtables[count - 1].guid != guid)
        return HDX_NOT_FOUND;
    *name = vtables[count - 1].name;
    return HDX_OK;
}
