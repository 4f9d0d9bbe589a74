/* A unified diff. Whatever is read must send the lines that it keeps to lines that it calls kept.
 */
#include "repair/patch.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const hdx_env env = {.size = sizeof env};
    hdx_patch patch = {.env = &env};
    hdx_file file;
    hdx_error err;
    if (hdx_file_wrap(&env, "input", data, size, &file, &err) != HDX_OK)
        abort();
    if (hdx_patch_read(&patch, &file, &err) == HDX_OK) {
        (void)hdx_patch_find(&patch, "/src/a.c");
        for (size_t i = 0; i < HDX_MIN(patch.files.count, (size_t)4); i++) {
            for (uint32_t line = 1; line < 40; line++) {
                const uint32_t new_line = hdx_patch_line(&patch, &patch.files.items[i], line);
                if (new_line && !hdx_patch_kept(&patch, &patch.files.items[i], new_line))
                    abort();
            }
        }
    } else if (strcmp(err.file, "input") != 0) {
        abort();
    }
    hdx_patch_free(&patch);
    hdx_file_close(&env, &file);
    return 0;
}
