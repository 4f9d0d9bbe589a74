/* A list file, and the same text as the value of --weighted-input. */
#include "input/inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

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
    char path[64];
    const int fd = memfd_create("list", 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (hdx_write_all(fd, 0, data, size) != 0 || hdx_inputs_new(NULL, &inputs, &err) != HDX_OK)
        abort();
    if (hdx_inputs_add_list(inputs, path, &err) != HDX_OK &&
        (hdx_inputs_count(inputs) != 0 || strcmp(err.file, path) != 0))
        abort();
    (void)close(fd);

    char *text = strndup((const char *)data, size);
    const size_t count = hdx_inputs_count(inputs);
    const bool is_added = hdx_inputs_add_weighted(inputs, text, &err) == HDX_OK;
    if (hdx_inputs_count(inputs) != count + is_added)
        abort();
    free(text);
    hdx_inputs_free(inputs);
    return 0;
}
