/* Samples as text. */
#include "samples/text/read.h"
#include "support/samples.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_bytes input = {data, size};
    if (hdx_samples_sniff_text(input))
        samples_try(input);
    return 0;
}
