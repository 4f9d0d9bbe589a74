/* A list file. */
#include "io/inputs.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Stands in for the walk, so that a line such as "/" does not list this machine's files. */
hdx_status hdx_inputs_append_tree(hdx_inputs *inputs, const char *path, uint64_t weight,
                                  hdx_error *err)
{
    if (!path[0] || weight == 0)
        abort();
    return hdx_inputs_append(inputs, path, weight, (hdx_bytes){0}, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_error err;
    hdx_inputs *inputs;
    hdx_file file;
    if (hdx_inputs_new(NULL, &inputs, &err) != HDX_OK ||
        hdx_file_wrap(&inputs->env, "list", data, size, &file, &err) != HDX_OK)
        abort();
    if (hdx_inputs_read_list(inputs, &file, &err) != HDX_OK &&
        (hdx_inputs_count(inputs) != 0 || strcmp(err.file, "list") != 0))
        abort();
    hdx_file_close(&inputs->env, &file);
    hdx_inputs_free(inputs);
    return 0;
}
