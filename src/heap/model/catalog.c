#include "heap/model/catalog.h"

void hdx_catalog_free(hdx_catalog *catalog)
{
    hdx_set *const sets[] = {&catalog->frames,    &catalog->chains,       &catalog->strings,
                             &catalog->calls,     &catalog->bare_records, &catalog->symbols,
                             &catalog->build_ids, &catalog->data,         &catalog->data_locations,
                             &catalog->timeline,  &catalog->namesakes,    &catalog->module_paths};
    for (size_t i = 0; i < HDX_COUNT_OF(sets); i++)
        hdx_set_free(catalog->env, sets[i]);
    hdx_vec_free(catalog->env, &catalog->data_counts);
    hdx_vec_free(catalog->env, &catalog->described);
    *catalog = (hdx_catalog){.env = catalog->env};
}

static hdx_status check_depth(size_t frame_count, hdx_error *err)
{
    if (frame_count <= HDX_MAX_FRAMES)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a stack of %zu frames passes the limit of %d",
                    frame_count, HDX_MAX_FRAMES);
}

hdx_status hdx_catalog_add_frame(hdx_catalog *catalog, hdx_frame frame, uint32_t *id,
                                 hdx_error *err)
{
    const hdx_frame_key key = {frame.function, frame.line_offset, frame.column, frame.is_inline};
    return hdx_set_add(catalog->env, &catalog->frames, &key, sizeof key, id, err);
}

hdx_status hdx_catalog_add_chain(hdx_catalog *catalog, hdx_chain chain, uint32_t *id,
                                 hdx_error *err)
{
    HDX_TRY(check_depth(chain.length, err));
    return hdx_set_add(catalog->env, &catalog->chains, chain.frames,
                       chain.length * sizeof *chain.frames, id, err);
}

hdx_status hdx_catalog_add_frames(hdx_catalog *catalog, const hdx_frame *frames, size_t count,
                                  uint32_t *chain, hdx_error *err)
{
    HDX_TRY(check_depth(count, err));
    uint32_t few[64];
    uint32_t *ids = count <= HDX_COUNT_OF(few) ? few : hdx_new_array(catalog->env, uint32_t, count);
    if (!ids)
        return hdx_fail_memory(err);
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < count && status == HDX_OK; i++)
        status = hdx_catalog_add_frame(catalog, frames[i], &ids[i], err);
    if (status == HDX_OK)
        status = hdx_catalog_add_chain(catalog, (hdx_chain){ids, count}, chain, err);
    if (ids != few)
        hdx_free(catalog->env, ids);
    return status;
}

static size_t first_chain_length(const hdx_frame *frames, size_t count)
{
    size_t length = 0;
    while (length < count && frames[length].is_inline)
        length++;
    return HDX_MIN(length + 1, count);
}

hdx_status hdx_catalog_add_stack(hdx_catalog *catalog, const hdx_frame *frames, size_t count,
                                 uint32_t room[HDX_MAX_CHAINS], hdx_stack *stack, hdx_error *err)
{
    HDX_TRY(check_depth(count, err));
    size_t done = first_chain_length(frames, count);
    HDX_TRY(hdx_catalog_add_frames(catalog, frames, done, &stack->site, err));
    uint32_t root = HDX_MAX_CHAINS;
    while (done < count) {
        root--;
        const size_t length =
            root == 1 ? count - done : first_chain_length(frames + done, count - done);
        HDX_TRY(hdx_catalog_add_frames(catalog, frames + done, length, &room[root], err));
        done += length;
    }
    stack->callers = room + root;
    stack->caller_count = HDX_MAX_CHAINS - root;
    return HDX_OK;
}

hdx_status hdx_catalog_add_string(hdx_catalog *catalog, const char *text, uint32_t *id,
                                  hdx_error *err)
{
    text = text ? text : "";
    const size_t length = strlen(text);
    if (length > HDX_MAX_NAME_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a name of %zu bytes passes the limit of %d",
                        length, HDX_MAX_NAME_LENGTH);
    return hdx_set_add(catalog->env, &catalog->strings, text, length + 1, id, err);
}

hdx_status hdx_catalog_add_call_site(hdx_catalog *catalog, uint64_t function, uint32_t chain,
                                     const uint64_t *callees, size_t callee_count, hdx_error *err)
{
    hdx_call call = {.function = function, .chain = chain};
    HDX_TRY(hdx_set_add(catalog->env, &catalog->calls, &call, sizeof call, NULL, err));
    call.has_callee = true;
    for (size_t i = 0; i < callee_count; i++) {
        call.callee = callees[i];
        HDX_TRY(hdx_set_add(catalog->env, &catalog->calls, &call, sizeof call, NULL, err));
    }
    return HDX_OK;
}

hdx_status hdx_catalog_functions_of(const hdx_catalog *catalog, uint32_t chain,
                                    hdx_u64_vec *functions, hdx_error *err)
{
    const hdx_chain frames = hdx_catalog_chain(catalog, chain);
    HDX_TRY(hdx_vec_reserve(catalog->env, functions, frames.length, err));
    functions->count = frames.length;
    for (size_t i = 0; i < frames.length; i++)
        functions->items[i] = hdx_catalog_frame(catalog, frames.frames[i]).function;
    hdx_vec_sort(functions, hdx_compare_u64);
    return HDX_OK;
}

hdx_status hdx_catalog_add_bare_record(hdx_catalog *catalog, uint64_t guid, hdx_error *err)
{
    return hdx_set_add(catalog->env, &catalog->bare_records, &guid, sizeof guid, NULL, err);
}

hdx_status hdx_catalog_add_build_id(hdx_catalog *catalog, hdx_build_id build_id, uint32_t *string,
                                    hdx_error *err)
{
    if (build_id.length > HDX_MAX_BUILD_ID_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a build id of %zu bytes passes the limit of %d",
                        build_id.length, HDX_MAX_BUILD_ID_LENGTH);
    char text[2 * HDX_MAX_BUILD_ID_LENGTH + 1];
    hdx_hex(text, sizeof text, (hdx_bytes){build_id.bytes, build_id.length});
    uint32_t id;
    HDX_TRY(hdx_catalog_add_string(catalog, text, &id, err));
    if (string)
        *string = id;
    if (build_id.length == 0)
        return HDX_OK;
    return hdx_set_add(catalog->env, &catalog->build_ids, &id, sizeof id, NULL, err);
}

hdx_status hdx_catalog_add_function(hdx_catalog *catalog, const hdx_function *function,
                                    hdx_error *err)
{
    hdx_symbol symbol = {.guid = function->guid, .line = function->line};
    HDX_TRY(hdx_catalog_add_build_id(catalog, function->build_id, &symbol.build_id, err));
    HDX_TRY(hdx_catalog_add_string(catalog, function->name, &symbol.name, err));
    HDX_TRY(hdx_catalog_add_string(catalog, function->file, &symbol.file, err));
    return hdx_set_add(catalog->env, &catalog->symbols, &symbol, sizeof symbol, NULL, err);
}

hdx_status hdx_catalog_add_datum(hdx_catalog *catalog, hdx_datum datum, uint64_t access_count,
                                 uint32_t *id, hdx_error *err)
{
    hdx_u64_vec *counts = &catalog->data_counts;
    HDX_TRY(hdx_vec_reserve(catalog->env, counts, counts->count + 1, err));
    HDX_TRY(hdx_set_add(catalog->env, &catalog->data, &datum, sizeof datum, id, err));
    if (*id == counts->count)
        counts->items[counts->count++] = 0;
    counts->items[*id] = hdx_saturating_add(counts->items[*id], access_count);
    return HDX_OK;
}

hdx_status hdx_catalog_add_data_entry(hdx_catalog *catalog, const hdx_data_entry *entry,
                                      hdx_error *err)
{
    if ((unsigned)entry->kind > HDX_DATA_COLD_SYMBOL)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "unknown kind of data-access entry");
    hdx_datum datum = {entry->kind, entry->hash};
    if (hdx_datum_is_symbol(&datum)) {
        uint32_t symbol;
        HDX_TRY(hdx_catalog_add_string(catalog, entry->symbol, &symbol, err));
        datum.subject = symbol;
    }
    const bool is_sampled = entry->kind <= HDX_DATA_SAMPLED_SYMBOL;
    hdx_datum_location location;
    HDX_TRY(hdx_catalog_add_datum(catalog, datum, is_sampled ? entry->access_count : 0,
                                  &location.datum, err));
    for (size_t i = 0; is_sampled && i < entry->location_count; i++) {
        location.line = entry->locations[i].line;
        HDX_TRY(hdx_catalog_add_string(catalog, entry->locations[i].file, &location.file, err));
        HDX_TRY(hdx_set_add(catalog->env, &catalog->data_locations, &location, sizeof location,
                            NULL, err));
    }
    return HDX_OK;
}

bool hdx_catalog_has_callees(const hdx_catalog *catalog)
{
    for (uint32_t i = 0; i < hdx_set_count(&catalog->calls); i++)
        if (hdx_set_array(&catalog->calls, hdx_call)[i].has_callee)
            return true;
    return false;
}

hdx_status hdx_catalog_add_heap_sample(hdx_catalog *catalog, hdx_heap_sample sample, hdx_error *err)
{
    hdx_heap_sample *all = hdx_set_array(&catalog->timeline, hdx_heap_sample);
    for (uint32_t i = hdx_set_count(&catalog->timeline); sample.has_chain && i-- > 0;) {
        if (all[i].process != sample.process || all[i].time != sample.time)
            break;
        if (all[i].has_chain && all[i].chain == sample.chain) {
            all[i].bytes = hdx_saturating_add(all[i].bytes, sample.bytes);
            return HDX_OK;
        }
    }
    return hdx_set_append(catalog->env, &catalog->timeline, &sample, sizeof sample, NULL, err);
}
