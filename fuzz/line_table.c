/* A DWARF line table, to its last row. */
#include "binary/dwarf/line_table.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_env env = {.size = sizeof env};
    hdx_line_table table;
    hdx_line_span span;
    hdx_error err;
    hdx_status status = hdx_line_table_open(
        &env, hdx_scan_bytes((hdx_bytes){data, size}, "input", 0), &table, &err);
    while (status == HDX_OK)
        status = hdx_line_table_next(&table, 0, &span, &err);
    if (status != HDX_END && strcmp(err.file, "input") != 0)
        abort();
    hdx_line_table_close(&table);
    return 0;
}
