/* A unified diff. Whatever is read must keep the lines that it leaves alone in their order. */
#include "repair/patch.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_lines(const hdx_line_map *lines)
{
    for (uint32_t line = 1, last = 0; line < 40; line++) {
        const uint32_t new_line = hdx_line_after(lines, line);
        if (new_line && new_line <= last)
            abort();
        last = new_line ? new_line : last;
        if (hdx_kinship_of(lines, line, last + 1) != HDX_LINES_UNKNOWN && new_line)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const hdx_env env = {.size = sizeof env};
    hdx_patch patch = {.env = &env};
    hdx_file file;
    hdx_error err;
    if (hdx_file_wrap(&env, "input", data, size, &file, &err) != HDX_OK)
        abort();
    if (hdx_patch_read(&patch, &file, &err) == HDX_OK) {
        for (size_t i = 0; i < HDX_MIN(patch.files.count, (size_t)4); i++)
            check_lines(&patch.files.items[i].lines);
    } else if (strcmp(err.file, "input") != 0) {
        abort();
    }
    hdx_patch_free(&patch);
    hdx_file_close(&env, &file);
    return 0;
}
