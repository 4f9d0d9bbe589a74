/* A DWARF line table, to its last row. */
#include "symbolize/lines.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_env env = {.size = sizeof env};
    hdx_lines lines;
    hdx_line_row row;
    hdx_error err;
    hdx_status status =
        hdx_lines_open(&env, hdx_scan_bytes((hdx_bytes){data, size}, "input", 0), &lines, &err);
    while (status == HDX_OK)
        status = hdx_lines_next(&lines, &row, &err);
    if (status != HDX_END && strcmp(err.file, "input") != 0)
        abort();
    hdx_lines_close(&lines);
    return 0;
}
