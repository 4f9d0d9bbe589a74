/* A linkage name, of which a repair of samples takes the stem. */
#include "repair/stems.h"
#include "support/sketch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hdx_buffer name = {.env = &sketch_env};
    hdx_stemmer stemmer = {.stem.env = &sketch_env};
    hdx_put_bytes(&name, data, size);
    sketch_check(hdx_find_stem(&stemmer, hdx_buffer_text(&name), &sketch_error));
    hdx_stemmer_free(&stemmer);
    hdx_buffer_free(&name);
    return 0;
}
