/* Rust's v0 mangling is scanned, not parsed. Part of an identifier may look like a hash or a
   number, but never has the length in front of it changed, so that can hardly make two stems equal.
 */
#include "repair/stems.h"

#include "base/guid.h"
#include "samples/model/names.h"

#define BASE_62 "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    LEAST_HASH_DIGITS = 6,
    MOST_HASH_DIGITS = 11,
    MOST_IMPL_DIGITS = 2,
    MOST_OFFSET_DIGITS = 3,
    LEGACY_HASH_DIGITS = 16
};

/* The size of `tag`, from `least` to `most` digits and an underscore at the start of `text`; or 0.
 */
static size_t match_number(const char *text, const char *tag, size_t least, size_t most,
                           uint64_t *value)
{
    const size_t first = strlen(tag);
    if (strncmp(text, tag, first) != 0)
        return 0;
    size_t end = first;
    *value = 0;
    for (const char *digit; end - first < most && text[end] && (digit = strchr(BASE_62, text[end]));
         end++)
        *value = *value * 62 + (uint64_t)(digit - BASE_62);
    *value += end > first;
    return end - first >= least && text[end] == '_' ? end + 1 : 0;
}

/* Appends what stays of the part at `at`, and gives its size. */
static size_t put_v0_part(hdx_stemmer *self, const char *path, size_t at)
{
    const char *text = path + at;
    uint64_t value;
    size_t size = 0;
    hdx_put_u8(&self->stem, (uint8_t)*text);
    if (*text == 'C')
        size = match_number(text, "Cs", LEAST_HASH_DIGITS, MOST_HASH_DIGITS, &value);
    if (*text == 'M' || *text == 'X') {
        size = match_number(text, *text == 'M' ? "Ms" : "Xs", 0, MOST_IMPL_DIGITS, &value);
        size = size && text[size] && strchr("BCN", text[size]) ? size : 0; /* a path follows */
    }
    if (*text == 'B') { /* a reference to an earlier offset, which hashes of other lengths move */
        size = match_number(text, "B", 0, MOST_OFFSET_DIGITS, &value);
        size = size && value < at && self->places.items[value] != UINT32_MAX ? size : 0;
        if (size)
            hdx_put_format(&self->stem, "%u_", (unsigned)self->places.items[value]);
    }
    return size ? size : 1;
}

static hdx_status put_v0(hdx_stemmer *self, const char *path, size_t length, hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(self->stem.env, &self->places, length, err));
    for (size_t at = 0; at < length; at++)
        self->places.items[at] = UINT32_MAX;
    for (size_t at = 0; at < length; at += put_v0_part(self, path, at))
        self->places.items[at] = (uint32_t)self->stem.size;
    return HDX_OK;
}

/* As in `_ZN4core3fmt5write17h0123456789abcdefE`. Gives the length before it, or the whole. */
static size_t cut_legacy_hash(const char *name, size_t length)
{
    const size_t size = strlen("17h") + LEGACY_HASH_DIGITS + strlen("E");
    const bool has_hash =
        length > size && strncmp(name, "_ZN", strlen("_ZN")) == 0 &&
        strncmp(name + length - size, "17h", strlen("17h")) == 0 &&
        strspn(name + length - size + strlen("17h"), "0123456789abcdef") == LEGACY_HASH_DIGITS &&
        name[length - 1] == 'E';
    return has_hash ? length - size : length;
}

hdx_status hdx_find_stem(hdx_stemmer *stemmer, const char *name, hdx_error *err)
{
    const size_t whole = hdx_canonical_name((hdx_bytes){(const uint8_t *)name, strlen(name)}).size;
    const char *suffix = hdx_find_bytes(name, whole, HDX_UNIQUE_SUFFIX, strlen(HDX_UNIQUE_SUFFIX));
    const size_t length = suffix ? (size_t)(suffix - name) : whole;
    stemmer->stem.size = 0;
    if (length > strlen("_R") && strncmp(name, "_R", strlen("_R")) == 0) {
        hdx_put_text(&stemmer->stem, "_R");
        HDX_TRY(put_v0(stemmer, name + strlen("_R"), length - strlen("_R"), err));
    } else {
        hdx_put_bytes(&stemmer->stem, name, cut_legacy_hash(name, length));
    }
    if (suffix) { /* what follows it, such as `.cold`, tells of another function */
        const char *rest = suffix + strlen(HDX_UNIQUE_SUFFIX);
        rest += strspn(rest, "0123456789");
        hdx_put_bytes(&stemmer->stem, rest, whole - HDX_MIN(whole, (size_t)(rest - name)));
    }
    return hdx_buffer_check(&stemmer->stem, err);
}

void hdx_stemmer_free(hdx_stemmer *stemmer)
{
    hdx_vec_free(stemmer->stem.env, &stemmer->places);
    hdx_buffer_free(&stemmer->stem);
}
