/* Finds each module's file, and gives every recorded address a chain. */
#include "base/buffer.h"
#include "heap/recording/recording.h"

#include <inttypes.h>

typedef struct module {
    hdx_module_entry entry;
    const char *path;
} module;

/* With the places of the module at hand. */
typedef struct lookup_state {
    const hdx_recording *recording;
    const hdx_recording_lookup *lookup;
    hdx_catalog *catalog;
    hdx_frame_owners *owners;
    module module;
    const uint32_t *places;
    const uint64_t *addresses;
    uint32_t *chains;
    size_t count;
} lookup_state;

hdx_status hdx_add_named_chain(hdx_catalog *catalog, hdx_function function, uint32_t *chain,
                               hdx_error *err)
{
    function.guid = hdx_guid(function.name);
    HDX_TRY(hdx_catalog_add_function(catalog, &function, err));
    return hdx_catalog_add_frames(catalog, &(hdx_frame){.function = function.guid}, 1, chain, err);
}

static module module_of(const hdx_recording *recording, uint64_t number)
{
    module found = {.path = ""};
    if (number) {
        const hdx_bytes member = hdx_set_member(&recording->modules, (uint32_t)number - 1);
        memcpy(&found.entry, member.data, sizeof found.entry);
        found.path = (const char *)member.data + sizeof found.entry;
    }
    return found;
}

static hdx_status look_up(const lookup_state *self, const hdx_binaries *binaries,
                          const hdx_binary *binary, hdx_error *err)
{
    const hdx_symbolize_options options = {.use_symbol_table = true,
                                           .names_internal_functions = true,
                                           .owners = self->owners,
                                           .places = self->places};
    return hdx_symbolize(binaries, binary, &options, self->addresses, self->count, self->catalog,
                         self->chains, err);
}

static bool is_unchanged(const hdx_module_entry *entry, const hdx_binary *binary,
                         const hdx_file_info *about)
{
    const hdx_bytes recorded = {entry->build_id, (size_t)entry->build_id_length};
    if (hdx_bytes_compare(recorded, (hdx_bytes){binary->build_id, binary->build_id_length}) != 0)
        return false;
    return recorded.size ||
           (entry->file_size == about->size && entry->modified_at == about->modified_at);
}

static hdx_status look_up_at_path(const lookup_state *self, char *path, hdx_error *err)
{
    hdx_file_info about;
    const int code = hdx_examine(path, &about);
    if (code)
        return hdx_fail_system(err, code, path, "open");
    if (about.type != HDX_REGULAR_FILE)
        return hdx_fail(err, HDX_ERR_SYMBOLS, path, "is not a regular file");
    const hdx_binaries *given = self->lookup->given;
    const hdx_paths paths = {.items = &path, .count = 1};
    hdx_binaries binaries;
    hdx_status status = hdx_binaries_open(given->env, &paths, given->debug_dirs, &binaries, err);
    if (status == HDX_OK && binaries.list.count == 1 &&
        is_unchanged(&self->module.entry, binaries.list.items, &about))
        status = look_up(self, &binaries, binaries.list.items, err);
    else if (status == HDX_OK)
        status = hdx_fail(err, HDX_ERR_SYMBOLS, path, "has changed since it was recorded");
    hdx_binaries_close(&binaries);
    return status;
}

/* A debug file serves even where the module itself is gone. */
static hdx_status look_up_in_debug_dirs(const lookup_state *self, hdx_error *err)
{
    const hdx_module_entry *entry = &self->module.entry;
    const hdx_paths *dirs = self->lookup->given->debug_dirs;
    hdx_buffer path = {.env = self->catalog->env};
    hdx_status status = HDX_NOT_FOUND;
    for (size_t i = 0; entry->build_id_length && i < dirs->count && status == HDX_NOT_FOUND; i++) {
        path.size = 0;
        hdx_put_format(&path, "%s/.build-id/", dirs->items[i]);
        for (size_t at = 0; at < entry->build_id_length; at++)
            hdx_put_format(&path, "%02x%s", entry->build_id[at], at ? "" : "/");
        hdx_put_text(&path, ".debug");
        char *text = (char *)hdx_buffer_text(&path);
        if (path.failed)
            status = hdx_fail_memory(err);
        else if (hdx_exists(text))
            status = look_up_at_path(self, text, err);
    }
    hdx_buffer_free(&path);
    return status;
}

/* What has no absolute path never was a file: the vDSO, or code outside all modules. */
static hdx_status look_up_anywhere(const lookup_state *self, hdx_error *err)
{
    const hdx_binaries *given = self->lookup->given;
    const hdx_module_entry *entry = &self->module.entry;
    const hdx_binary *binary =
        hdx_binaries_find(given, entry->build_id, (size_t)entry->build_id_length);
    if (binary)
        return look_up(self, given, binary, err);
    char *path = (char *)self->module.path;
    if (!self->lookup->follows_paths || path[0] != '/')
        return HDX_NOT_FOUND;
    const hdx_status status = look_up_in_debug_dirs(self, err);
    return status == HDX_NOT_FOUND ? look_up_at_path(self, path, err) : status;
}

static hdx_status name_by_address(const lookup_state *self, size_t index, hdx_buffer *name,
                                  hdx_error *err)
{
    const module *owner = &self->module;
    const char *slash = strrchr(owner->path, '/');
    name->size = 0;
    hdx_put_format(name, "%s%s0x%" PRIx64, slash ? slash + 1 : owner->path,
                   owner->path[0] ? "+" : "", self->addresses[index]);
    const hdx_function function = {
        .name = hdx_buffer_text(name),
        .file = owner->path,
        .build_id = {owner->entry.build_id, (size_t)owner->entry.build_id_length}};
    HDX_TRY(hdx_buffer_check(name, err));
    return hdx_add_named_chain(self->catalog, function, &self->chains[index], err);
}

static hdx_status answer(void *context, const hdx_question *question, hdx_error *err)
{
    lookup_state *self = context;
    self->module = module_of(self->recording, question->module);
    self->addresses = question->addresses;
    self->places = question->places;
    self->chains = question->chains;
    self->count = question->count;
    const hdx_env *env = self->catalog->env;
    hdx_error problem;
    const hdx_status looked_up = look_up_anywhere(self, &problem);
    if (looked_up == HDX_ERR_MEMORY || looked_up == HDX_ERR_CANCELLED)
        return hdx_error_copy(err, &problem);
    if (hdx_failed(looked_up)) {
        hdx_error_hint(
            &problem,
            "its frames are named by their addresses; hdx_inputs_add_binary() takes a copy "
            "with the same build id");
        hdx_warn_of(env, &problem);
    }
    hdx_buffer name = {.env = env};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < self->count && status == HDX_OK; i++)
        if (looked_up != HDX_OK || self->chains[i] >= HDX_CHAIN_IN_RUNTIME)
            status = name_by_address(self, i, &name, err);
    hdx_buffer_free(&name);
    return status;
}

hdx_status hdx_recording_symbolize(const hdx_recording *recording,
                                   const hdx_recording_lookup *lookup, hdx_catalog *catalog,
                                   hdx_frame_owners *owners, uint32_t *chains, hdx_error *err)
{
    lookup_state self = {
        .recording = recording, .lookup = lookup, .catalog = catalog, .owners = owners};
    return hdx_resolve_places(recording->env, &recording->places, NULL, answer, &self, chains, err);
}
