#include "base/guid.h"

#include <md5.h>

/* Cuts `marker`, such as ".llvm.", and what follows, if that holds no dot. */
static hdx_bytes cut_suffix(hdx_bytes name, const char *marker)
{
    const uint8_t *last_dot = name.size ? hdx_find_last_byte(name.data, name.size, '.') : NULL;
    const size_t end = last_dot ? (size_t)(last_dot - name.data) + 1 : 0;
    const size_t length = strlen(marker);
    if (end >= length && memcmp(name.data + end - length, marker, length) == 0)
        name.size = end - length;
    return name;
}

hdx_bytes hdx_canonical_name(hdx_bytes name)
{
    return cut_suffix(cut_suffix(name, ".llvm."), ".part.");
}

uint64_t hdx_hash_name(hdx_bytes name)
{
    MD5_CTX md5;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&md5);
    MD5Update(&md5, name.data, name.size);
    MD5Final(digest, &md5);
    return hdx_load_u64(digest);
}

uint64_t hdx_guid(const char *name)
{
    return hdx_hash_name(hdx_canonical_name((hdx_bytes){(const uint8_t *)name, strlen(name)}));
}
