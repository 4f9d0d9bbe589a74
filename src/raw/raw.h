/* Raw dumps (.memprofraw), versions 2 to 5. They are read once, through small windows. What stays
   of a file is its distinct addresses, and its stacks and packed counters in a part. */
#pragma once

#include "base/file.h"
#include "collect/part.h"

/* Whether a file that begins with `head` is meant to be one. */
bool hdx_raw_sniff(hdx_bytes head);
