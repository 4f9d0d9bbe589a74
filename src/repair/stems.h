/* The *stem* of a linkage name is what stays of it when its program is built again: all but the
   hashes and the numbers of `impl` blocks in a Rust name, and a unique suffix. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* `(hdx_stemmer){.stem.env = env}` is a new one. */
typedef struct hdx_stemmer {
    hdx_buffer stem;
    hdx_u32_vec places; /* where each byte of the name has gone */
} hdx_stemmer;

/* Replaces `stem`. It takes time in proportion to the name. */
hdx_status hdx_find_stem(hdx_stemmer *stemmer, const char *name, hdx_error *err);

void hdx_stemmer_free(hdx_stemmer *stemmer);
