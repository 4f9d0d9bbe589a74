/* Samples in the two binary formats. */
#include "samples/binary/read.h"
#include "support/samples.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const hdx_bytes input = {data, size};
    if (hdx_samples_sniff_binary(input))
        samples_try(input);
    return 0;
}
