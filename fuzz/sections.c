/* An ELF, PE or Mach-O file. */
#include "binary/sections.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_env env = {.size = sizeof env};
    hdx_file file;
    hdx_error err;
    if (hdx_file_wrap(&env, "binary", data, size, &file, &err) != HDX_OK)
        abort();
    hdx_sections sections;
    if (hdx_sections_adopt(&env, &file, &sections, &err) == HDX_OK) {
        /* What was opened lies within the file. */
        hdx_buffer bytes = {.env = &env};
        const hdx_binary_section *section = hdx_sections_find(&sections, "__llvm_prf_cnts");
        if (hdx_sections_read(&sections, section, &bytes, &err) == HDX_ERR_CORRUPT)
            abort();
        hdx_buffer_free(&bytes);
    } else if (!err.file[0]) {
        abort();
    }
    hdx_sections_close(&sections);
    return 0;
}
