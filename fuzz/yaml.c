/* A YAML profile. What is accepted must come out as YAML that reads back to the same text. */
#include "heap/yaml/yaml.h"
#include "base/sink.h"

#include <heapdex/merge.h>

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int collect(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

static hdx_status rewrite(hdx_bytes text, hdx_buffer *out)
{
    const hdx_destination destination = {sizeof destination, "output", collect, out};
    const hdx_merge_options options = {
        .size = sizeof options, .format = HDX_FORMAT_YAML, .threads = 1};
    hdx_error err;
    hdx_inputs *inputs;
    HDX_TRY(hdx_inputs_new(NULL, &inputs, &err));
    hdx_status status = hdx_inputs_add_buffer(inputs, "input", text.data, text.size, 1, &err);
    if (status == HDX_OK)
        status = hdx_merge(inputs, &destination, &options, NULL, &err);
    hdx_inputs_free(inputs);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_env env = {.size = sizeof env};
    const hdx_bytes input = {data, size};
    hdx_buffer first = {.env = &env}, second = {.env = &env};
    if (hdx_yaml_sniff(input) && rewrite(input, &first) == HDX_OK &&
        (rewrite(hdx_buffer_bytes(&first), &second) != HDX_OK ||
         hdx_bytes_compare(hdx_buffer_bytes(&first), hdx_buffer_bytes(&second)) != 0))
        abort();
    hdx_buffer_free(&first);
    hdx_buffer_free(&second);
    return 0;
}
