#include "input/inputs.h"

#include "input/plain.h"

hdx_status hdx_inputs_new(const hdx_env *env, hdx_inputs **out, hdx_error *err)
{
    *out = NULL;
    hdx_env ours;
    HDX_TRY(hdx_env_copy(&ours, env, err));
    *out = hdx_new(&ours, hdx_inputs);
    if (!*out)
        return hdx_fail_memory(err);
    (*out)->env = ours;
    return HDX_OK;
}

static void shorten(hdx_inputs *inputs, size_t count)
{
    while (inputs->list.count > count)
        hdx_free(&inputs->env, inputs->list.items[--inputs->list.count].path);
}

void hdx_input_paths_free(const hdx_env *env, hdx_paths *paths)
{
    for (size_t i = 0; i < paths->count; i++)
        hdx_free(env, paths->items[i]);
    hdx_vec_free(env, paths);
}

hdx_status hdx_input_paths_add(const hdx_env *env, hdx_paths *paths, const char *path,
                               hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, paths, paths->count + 1, err));
    char *copy = hdx_copy_text(env, path);
    if (!copy)
        return hdx_fail_memory(err);
    paths->items[paths->count++] = copy;
    return HDX_OK;
}

void hdx_inputs_free(hdx_inputs *inputs)
{
    if (!inputs)
        return;
    shorten(inputs, 0);
    hdx_vec_free(&inputs->env, &inputs->list);
    hdx_input_paths_free(&inputs->env, &inputs->binaries);
    hdx_input_paths_free(&inputs->env, &inputs->debug_dirs);
    for (size_t i = 0; i < inputs->protected_files.count; i++) {
        hdx_free(&inputs->env, inputs->protected_files.items[i].path);
        hdx_free(&inputs->env, inputs->protected_files.items[i].role);
    }
    hdx_vec_free(&inputs->env, &inputs->protected_files);
    hdx_free(&inputs->env, inputs);
}

hdx_status hdx_inputs_roll_back(hdx_inputs *inputs, size_t count, hdx_status status)
{
    if (status != HDX_OK)
        shorten(inputs, count);
    return status;
}

hdx_status hdx_inputs_append(hdx_inputs *inputs, const char *path, uint64_t weight, hdx_bytes data,
                             hdx_error *err)
{
    if (weight == 0)
        return hdx_fail(err, HDX_ERR_USAGE, path, "the weight must be at least 1");
    HDX_TRY(hdx_vec_reserve(&inputs->env, &inputs->list, inputs->list.count + 1, err));
    char *copy = hdx_copy_text(&inputs->env, path);
    if (!copy)
        return hdx_fail_memory(err);
    inputs->list.items[inputs->list.count++] = (hdx_input){copy, weight, data, false};
    return HDX_OK;
}

hdx_status hdx_inputs_claim(hdx_inputs *inputs, const char *path, hdx_error *err)
{
    if (!hdx_is_standard_input(path))
        return HDX_OK;
    if (inputs->reads_standard_input)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "standard input can be read only once");
    inputs->reads_standard_input = true;
    return HDX_OK;
}

hdx_status hdx_inputs_add_path(hdx_inputs *inputs, const char *path, uint64_t weight,
                               hdx_error *err)
{
    if (!path || !path[0])
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "an input's path is empty");
    HDX_TRY(hdx_inputs_claim(inputs, path, err));
    if (hdx_is_standard_input(path))
        return hdx_inputs_append(inputs, path, weight, (hdx_bytes){0}, err);
    const size_t count = inputs->list.count;
    HDX_TRY(hdx_inputs_roll_back(inputs, count, hdx_inputs_append_tree(inputs, path, weight, err)));
    if (inputs->list.count == count)
        hdx_warn(&inputs->env, path, NULL, "the directory holds no files");
    return HDX_OK;
}

hdx_status hdx_inputs_add_buffer(hdx_inputs *inputs, const char *name, const void *data,
                                 size_t size, uint64_t weight, hdx_error *err)
{
    name = name ? name : "buffer";
    if (!data && size)
        return hdx_fail(err, HDX_ERR_USAGE, name, "the data is NULL");
    return hdx_inputs_append(inputs, name, weight, (hdx_bytes){size ? data : "", size}, err);
}

hdx_status hdx_inputs_add_binary(hdx_inputs *inputs, const char *path, hdx_error *err)
{
    if (!path || !path[0])
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a binary's path is empty");
    return hdx_input_paths_add(&inputs->env, &inputs->binaries, path, err);
}

hdx_status hdx_inputs_add_debug_dir(hdx_inputs *inputs, const char *path, hdx_error *err)
{
    if (!path || !path[0])
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a debug directory's path is empty");
    return hdx_input_paths_add(&inputs->env, &inputs->debug_dirs, path, err);
}

hdx_status hdx_inputs_protect(hdx_inputs *inputs, const char *path, const char *role,
                              hdx_error *err)
{
    if (!path || !role)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "a protected file needs a path and a role");
    const hdx_env *env = &inputs->env;
    HDX_TRY(hdx_vec_reserve(env, &inputs->protected_files, inputs->protected_files.count + 1, err));
    const hdx_protected file = {hdx_copy_text(env, path), hdx_copy_text(env, role)};
    if (file.path && file.role) {
        inputs->protected_files.items[inputs->protected_files.count++] = file;
        return HDX_OK;
    }
    hdx_free(env, file.path);
    hdx_free(env, file.role);
    return hdx_fail_memory(err);
}

size_t hdx_inputs_count(const hdx_inputs *inputs)
{
    return inputs->list.count;
}

const char *hdx_inputs_get(const hdx_inputs *inputs, size_t index, uint64_t *weight)
{
    if (index >= inputs->list.count)
        return NULL;
    if (weight)
        *weight = inputs->list.items[index].weight;
    return inputs->list.items[index].path;
}
