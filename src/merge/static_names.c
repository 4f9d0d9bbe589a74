#include "merge/static_names.h"

#include "samples/model/names.h"

#include <md5.h>

/* The MD5 of the file's name as one big-endian number, in decimal. */
static void put_suffix(hdx_buffer *out, const char *file, size_t length)
{
    MD5_CTX md5;
    uint8_t number[MD5_DIGEST_LENGTH], digits[40], *first = digits + sizeof digits;
    MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)file, length);
    MD5Final(number, &md5);
    for (unsigned left = 1; left;) {
        unsigned remainder = left = 0;
        for (size_t i = 0; i < sizeof number; i++) {
            const unsigned part = remainder << 8 | number[i];
            number[i] = (uint8_t)(part / 10);
            remainder = part % 10;
            left |= number[i];
        }
        *--first = (uint8_t)('0' + remainder);
    }
    hdx_put_text(out, HDX_UNIQUE_SUFFIX);
    hdx_put_bytes(out, first, (size_t)(digits + sizeof digits - first));
}

bool hdx_name_static_as_sampled(const char *name, bool wants_suffix, hdx_buffer *out)
{
    const char *file_end = strrchr(name, ';');
    if (!file_end || !file_end[1])
        return false;
    const char *own = file_end + 1, *suffix = strstr(own, HDX_UNIQUE_SUFFIX);
    out->size = 0;
    hdx_put_bytes(out, own, suffix && !wants_suffix ? (size_t)(suffix - own) : strlen(own));
    if (wants_suffix && !suffix)
        put_suffix(out, name, (size_t)(file_end - name));
    return true;
}
