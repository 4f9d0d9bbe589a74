/* The libraries that binaries need, as far as this machine has them. They only serve to put a name
   to a build id, so what cannot be found or read is passed over. */
#pragma once

#include "binary/binaries.h"

/* Fills `needed` with paths and build ids. After any result, it is to be closed. */
hdx_status hdx_find_needed(const hdx_binaries *binaries, hdx_binaries *needed, hdx_error *err);
