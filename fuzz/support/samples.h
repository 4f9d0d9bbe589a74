/* What is accepted as samples must come out as a file that verifies and merges to itself, go
   through the transforms, and read alike as a stream and by look-ups. */
#pragma once

#include "base/bytes.h"

void samples_try(hdx_bytes input);
