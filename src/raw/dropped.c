#include "raw/dropped.h"

#include <inttypes.h>

/* A module with addresses that were dropped. */
typedef struct loss {
    uint64_t addresses;
    const hdx_module *module;
} loss;

static int compare_losses(const void *first, const void *second)
{
    const loss *a = first, *b = second;
    if (a->addresses != b->addresses)
        return HDX_ORDER(b->addresses, a->addresses);
    return memcmp(a->module, b->module, sizeof *a->module);
}

static void tell_of_loss(const hdx_env *env, const hdx_binaries *binaries,
                         const hdx_raw_places *places, const loss *lost)
{
    const hdx_module *module = lost->module;
    const bool is_stray = module->binary == HDX_NO_BINARY && module->build_id_length == 0;
    const uint64_t count = is_stray ? places->stray_addresses : lost->addresses;
    const char *noun = count == 1 ? "address" : "addresses";
    char id[2 * HDX_RAW_BUILD_ID_SIZE + 1];
    hdx_hex(id, sizeof id, (hdx_bytes){module->build_id, module->build_id_length});
    if (module->binary != HDX_NO_BINARY)
        hdx_note(env, NULL, NULL, "dropped %" PRIu64 " %s without debug info in %s", count, noun,
                 binaries->list.items[module->binary].path);
    else if (is_stray)
        hdx_note(env, NULL, NULL, "dropped %" PRIu64 " %s in no known module", count, noun);
    else
        hdx_note(env, NULL, NULL, "dropped %" PRIu64 " %s in build id %s, which no --binary has",
                 count, noun, id);
}

hdx_status hdx_tell_of_dropped(const hdx_env *env, const hdx_binaries *binaries,
                               const hdx_raw_places *places, const bool *is_dropped, hdx_error *err)
{
    const uint32_t module_count = hdx_set_count(&places->modules);
    loss *losses = hdx_new_array(env, loss, module_count);
    if (!losses)
        return hdx_fail_memory(err);
    for (uint32_t i = 0; i < module_count; i++)
        losses[i].module = &hdx_set_array(&places->modules, hdx_module)[i];
    for (uint32_t i = 0; i < hdx_set_count(&places->places); i++)
        losses[hdx_set_array(&places->places, hdx_place)[i].module].addresses += is_dropped[i];
    hdx_sort_array(losses, module_count, sizeof *losses, compare_losses);
    for (uint32_t i = 0; i < module_count && losses[i].addresses; i++)
        tell_of_loss(env, binaries, places, &losses[i]);
    hdx_free(env, losses);

    if (places->cut_stacks)
        hdx_note(env, NULL, NULL,
                 "%" PRIu64 " of %" PRIu64 " stacks hit the depth cap of %" PRIu64
                 ", which MEMPROF_OPTIONS=malloc_context_size=N raises",
                 places->cut_stacks, places->stacks, places->cut_depth);
    return HDX_OK;
}
