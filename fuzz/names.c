/* The input is a function's name. However it is shown, it stays short and holds no control byte. */
#include "binary/demangle.h"
#include "report/print/text.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const hdx_env env;
    hdx_buffer symbol = {.env = &env}, name = {.env = &env}, shown = {.env = &env};
    hdx_put_bytes(&symbol, data, size);
    hdx_demangle_full(&name, hdx_buffer_text(&symbol));
    hdx_put_printable(&shown, hdx_buffer_text(&name), SIZE_MAX);
    hdx_demangle_short(&name, hdx_buffer_text(&symbol));
    hdx_put_printable(&shown, hdx_buffer_text(&name), SIZE_MAX);
    if (shown.size > 2048 * (size + 16))
        abort();
    for (size_t i = 0; i < shown.size; i++)
        if (shown.data[i] < ' ' || shown.data[i] == 0x7f)
            abort();
    hdx_buffer_free(&symbol);
    hdx_buffer_free(&name);
    hdx_buffer_free(&shown);
    return 0;
}
