/* Writes and scans runs of varints, at a fraction of the cost of taking them one by one. */
#pragma once

#include "base/scanner.h"

void hdx_put_varints(hdx_buffer *out, const uint64_t *values, size_t count);

void hdx_scan_varints(hdx_scanner *in, uint64_t *values, size_t count);

/* Does not check that the numbers fit 64 bits. */
void hdx_scan_skip_varints(hdx_scanner *in, uint64_t count);

/* A varint that must be less than `bound`; 0 after a failure. */
static inline uint64_t hdx_scan_below(hdx_scanner *in, uint64_t bound, const char *problem)
{
    const uint64_t value = hdx_scan_varint(in);
    return hdx_scan_require(in, value < bound, problem) ? value : 0;
}
