/* An .hdx file, with its checksums in force. */
#include "support/hdx_walk.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    walk_hdx(data, size);
    return 0;
}
