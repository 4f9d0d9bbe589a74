/* Function names to GUIDs. */
#pragma once

#include "base/bytes.h"

#include <heapdex/profile.h>

/* What -funique-internal-linkage-names puts before a number. */
#define HDX_UNIQUE_SUFFIX ".__uniq."

/* The name without the suffixes that LLVM 18 and later ignore. */
hdx_bytes hdx_canonical_name(hdx_bytes name);

/* The first 8 bytes of the MD5 of exactly these bytes. */
uint64_t hdx_hash_name(hdx_bytes name);

/* The same for many names, several at a time in the lanes of vectors. */
void hdx_hash_names(const hdx_bytes *names, size_t count, uint64_t *hashes);

static inline uint64_t hdx_hash_text(const char *name)
{
    return hdx_hash_name((hdx_bytes){(const uint8_t *)name, strlen(name)});
}
