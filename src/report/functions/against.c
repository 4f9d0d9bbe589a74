#include "report/functions/against.h"

#include "base/walk.h"
#include "binary/sections.h"
#include "input/inputs.h"

/* Gives HDX_END at the first binary. What cannot be read is left for its reader to refuse. */
static hdx_status stop_at_binary(void *context, const hdx_tree_entry *entry, hdx_error *err)
{
    (void)err;
    const hdx_env *env = context;
    hdx_file file;
    if (entry->problem || entry->info.type != HDX_REGULAR_FILE ||
        hdx_file_open(env, entry->path, &file, NULL) != HDX_OK)
        return HDX_OK;
    uint8_t head[sizeof(uint64_t)];
    const bool is_binary = hdx_file_read(&file, 0, head, sizeof head, NULL) == HDX_OK &&
                           hdx_binary_format_of((hdx_bytes){head, sizeof head}) != HDX_NO_BINARY;
    hdx_file_close(env, &file);
    return is_binary ? HDX_END : HDX_OK;
}

hdx_status hdx_against_sort_out(hdx_against *self, const hdx_env *hooks, const hdx_inputs *given,
                                hdx_error *err)
{
    HDX_TRY(hdx_inputs_new(hooks, &self->binaries, err));
    HDX_TRY(hdx_inputs_new(hooks, &self->profiles, err));
    hdx_env *env = &self->binaries->env;
    for (size_t i = 0; i < given->list.count; i++) {
        const hdx_input *input = &given->list.items[i];
        HDX_TRY(hdx_inputs_append(self->profiles, input->path, input->weight, input->data, err));
    }
    for (size_t i = 0; i < given->binaries.count; i++) {
        const char *path = given->binaries.items[i];
        const hdx_status status =
            hdx_walk_tree(env, path, HDX_TREE_WITHIN, stop_at_binary, env, err);
        HDX_TRY(hdx_ended(status));
        HDX_TRY(status == HDX_END ? hdx_inputs_add_binary(self->binaries, path, err)
                                  : hdx_inputs_add_path(self->profiles, path, 1, err));
    }
    for (size_t i = 0; i < given->debug_dirs.count; i++)
        HDX_TRY(hdx_inputs_add_debug_dir(self->binaries, given->debug_dirs.items[i], err));
    return HDX_OK;
}

hdx_status hdx_against_open(hdx_against *self, const hdx_function_source *source,
                            const hdx_inputs *given, hdx_error *err)
{
    *self = (hdx_against){.source = source};
    HDX_TRY(hdx_against_sort_out(self, source->env, given, err));
    if (self->profiles->list.count) {
        HDX_TRY(hdx_inputs_open(self->profiles, NULL, &self->fresh, err));
        if (!(hdx_reader_get_info(self->fresh)->kinds & HDX_KIND_BIT(source->kind->id)))
            return hdx_fail(err, HDX_ERR_INCOMPATIBLE, self->profiles->list.items[0].path,
                            "has no %s to check against", source->kind->name);
    } else if (self->binaries->binaries.count == 0) {
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "there is no binary or profile to check against");
    }
    return source->kind->open_build(source, self->binaries, self->fresh, &self->build, err);
}

void hdx_against_close(hdx_against *self)
{
    if (self->build) {
        hdx_set_free(self->source->env, &self->build->ids);
        self->source->kind->close_build(self->source->env, self->build);
    }
    hdx_reader_close(self->fresh);
    hdx_inputs_free(self->profiles);
    hdx_inputs_free(self->binaries);
}
