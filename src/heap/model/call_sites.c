#include "heap/model/call_sites.h"

static hdx_status note(hdx_roles *roles, const hdx_env *env, uint32_t chain, uint8_t role,
                       hdx_error *err)
{
    while (roles->count <= chain)
        HDX_TRY(hdx_vec_push(env, roles, 0, err));
    roles->items[chain] |= role;
    return HDX_OK;
}

static hdx_status note_pieces(hdx_roles *roles, hdx_catalog *catalog, uint32_t rest, hdx_error *err)
{
    const hdx_chain chain = hdx_catalog_chain(catalog, rest);
    /* Adding a chain moves the others. */
    uint32_t *frames = hdx_new_array(catalog->env, uint32_t, chain.length);
    if (!frames)
        return hdx_fail_memory(err);
    memcpy(frames, chain.frames, chain.length * sizeof *frames);
    hdx_status status = HDX_OK;
    for (size_t start = 0, end = 1; end <= chain.length && status == HDX_OK; end++) {
        if (end < chain.length && hdx_catalog_frame(catalog, frames[end - 1]).is_inline)
            continue;
        uint32_t piece;
        status =
            hdx_catalog_add_chain(catalog, (hdx_chain){frames + start, end - start}, &piece, err);
        if (status == HDX_OK)
            status = note(roles, catalog->env, piece, HDX_ROLE_CALLER, err);
        start = end;
    }
    hdx_free(catalog->env, frames);
    return status;
}

hdx_status hdx_roles_note(hdx_roles *roles, hdx_catalog *catalog, const hdx_stack *stack,
                          hdx_error *err)
{
    const bool is_full = stack->caller_count == HDX_MAX_CHAINS - 1;
    HDX_TRY(note(roles, catalog->env, stack->site, HDX_ROLE_SITE, err));
    for (uint32_t i = is_full; i < stack->caller_count; i++)
        HDX_TRY(note(roles, catalog->env, stack->callers[i], HDX_ROLE_CALLER, err));
    return is_full ? note_pieces(roles, catalog, stack->callers[0], err) : HDX_OK;
}

hdx_status hdx_derive_call_sites(hdx_catalog *catalog, const uint8_t *roles, size_t count,
                                 hdx_error *err)
{
    for (uint32_t id = 0; id < count; id++) {
        const hdx_chain chain = hdx_catalog_chain(catalog, id);
        for (size_t i = !(roles[id] & HDX_ROLE_CALLER); roles[id] && i < chain.length; i++) {
            const hdx_call call = {.function = hdx_catalog_frame(catalog, chain.frames[i]).function,
                                   .chain = id};
            HDX_TRY(hdx_set_append(catalog->env, &catalog->calls, &call, sizeof call, NULL, err));
        }
    }
    return hdx_catalog_sort_calls(catalog, err);
}
