#include "heap/raw/dropped.h"

#include <inttypes.h>

enum {
    FULL_LINE = 500 /* a note that has grown this long is followed by another */
};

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

static void put_loss(hdx_buffer *out, const hdx_binaries *binaries, const hdx_raw_places *places,
                     const loss *lost)
{
    const hdx_module *module = lost->module;
    char id[2 * HDX_RAW_BUILD_ID_SIZE + 1];
    hdx_hex(id, sizeof id, (hdx_bytes){module->build_id, (size_t)module->build_id_length});
    if (module->binary != HDX_NO_BINARY)
        hdx_put_format(out, "%" PRIu64 " in %s (no debug info)", lost->addresses,
                       binaries->list.items[module->binary].path);
    else if (id[0])
        hdx_put_format(out, "%" PRIu64 " in build id %s (no hdx_inputs_add_binary())",
                       lost->addresses, id);
    else
        hdx_put_format(out, "%" PRIu64 " in no known module", places->stray_addresses);
}

static hdx_status tell_of_losses(const hdx_env *env, const hdx_binaries *binaries,
                                 const hdx_raw_places *places, const loss *losses, size_t count,
                                 hdx_error *err)
{
    hdx_buffer line = {.env = env};
    for (size_t i = 0; i < count && !line.failed; i++) {
        hdx_put_text(&line, line.size ? ", " : "addresses dropped from stacks: ");
        put_loss(&line, binaries, places, &losses[i]);
        if (i + 1 < count && line.size < FULL_LINE)
            continue;
        const char *text = hdx_buffer_text(&line);
        if (!line.failed)
            hdx_note(env, NULL, NULL, "%s", text);
        line.size = 0;
    }
    const hdx_status status = hdx_buffer_check(&line, err);
    hdx_buffer_free(&line);
    return status;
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
        losses[hdx_set_array(&places->places, hdx_address)[i].module].addresses += is_dropped[i];
    hdx_sort_array(losses, module_count, sizeof *losses, compare_losses);
    size_t count = 0;
    while (count < module_count && losses[count].addresses)
        count++;
    const hdx_status status = tell_of_losses(env, binaries, places, losses, count, err);
    hdx_free(env, losses);
    HDX_TRY(status);

    if (places->has_vanished_code)
        hdx_note(env, NULL, "if dlclose() took a library away, link it with -Wl,-z,nodelete",
                 "some stacks pass through code that was gone when the program ended");
    if (places->cut_stacks)
        hdx_note(env, NULL, NULL,
                 "%" PRIu64 " of %" PRIu64 " stacks hit the depth cap of %" PRIu64
                 ", which MEMPROF_OPTIONS=malloc_context_size=N raises",
                 places->cut_stacks, places->stacks, places->cut_depth);
    if (places->broken_stacks > places->stacks / 10)
        hdx_note(env, NULL, "build with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer",
                 "%" PRIu64 " of %" PRIu64 " stacks end early, in a function of the program that "
                 "has no frame pointer",
                 places->broken_stacks, places->stacks);
    return HDX_OK;
}
