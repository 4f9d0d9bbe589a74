/* Any input as it is opened: unpacked if it is zstd, then identified or refused by name. */
#include "input/inputs.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_env env = {.size = sizeof env};
    char name[] = "input";
    const hdx_input input = {name, 1, .data = {size ? data : (const uint8_t *)"", size}};
    hdx_file file;
    hdx_format format;
    hdx_error err;
    const hdx_status status = hdx_input_open(&env, &input, &file, &format, &err);
    if (status == HDX_OK ? format == HDX_FORMAT_AUTO : strcmp(err.file, name) != 0)
        abort();
    hdx_file_close(&env, &file);
    return 0;
}
