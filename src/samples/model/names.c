#include "samples/model/names.h"

#include "base/digits.h"
#include "base/guid.h"
#include "base/limits.h"

#include <heapdex/samples.h>

enum {
    GUESSES = 4
};

typedef struct guid_member {
    uint8_t bytes[HDX_GUID_PREFIX_SIZE + HDX_MAX_DECIMAL_SIZE + 1];
    size_t size;
} guid_member;

static guid_member member_for(uint64_t guid)
{
    guid_member member = {0};
    hdx_store_key64(member.bytes + 1, guid);
    const uint8_t *end = hdx_store_decimal(member.bytes + HDX_GUID_PREFIX_SIZE, guid);
    member.size = (size_t)(end - member.bytes) + 1;
    return member;
}

/* No symbol begins with a digit. LLVM prints GUIDs so, and then mistakes them for names. */
static bool parse_guid(const char *text, uint64_t *guid)
{
    const char *end = text[0] == '0' && text[1] ? NULL : hdx_parse_decimal(text, guid);
    return end && *end == '\0';
}

uint64_t hdx_samples_guid(const char *name)
{
    uint64_t guid;
    return parse_guid(name, &guid) ? guid : hdx_hash_text(name);
}

uint64_t hdx_samples_guid_of(const hdx_samples_names *names, uint32_t number)
{
    if (hdx_samples_is_guid(names, number))
        return hdx_load_key64(hdx_set_member(&names->set, number).data + 1);
    return hdx_hash_name(hdx_samples_name(names, number));
}

static hdx_status add_guid(hdx_samples_names *names, uint64_t guid, uint32_t *number,
                           hdx_error *err)
{
    const guid_member member = member_for(guid);
    return hdx_set_add(names->env, &names->set, member.bytes, member.size, number, err);
}

/* `size` counts the NUL. */
static hdx_status add_text(hdx_samples_names *names, const char *text, size_t size,
                           uint32_t *number, bool *has_guids, hdx_error *err)
{
    uint64_t guid;
    if (parse_guid(text, &guid)) {
        *has_guids = true;
        return add_guid(names, guid, number, err);
    }
    if (size - 1 > HDX_MAX_NAME_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a name is longer than the limit of %d bytes",
                        HDX_MAX_NAME_LENGTH);
    return hdx_set_add(names->env, &names->set, text, size, number, err);
}

/* Name tables are sorted, so a name is most often one of those that were numbered next after the
   one before it. Comparing with those reads memory in order, which a hash table does not. */
static uint32_t guess_number(const hdx_set *set, const hdx_u32_vec *numbers, hdx_bytes text)
{
    const uint32_t first = numbers->count ? numbers->items[numbers->count - 1] + 1 : 0;
    for (uint32_t guess = first; guess < HDX_MIN(first + GUESSES, hdx_set_count(set)); guess++) {
        const hdx_bytes member = hdx_set_member(set, guess);
        if (member.size == text.size && memcmp(member.data, text.data, text.size) == 0)
            return guess;
    }
    return HDX_NO_ID;
}

static hdx_status add_texts(hdx_samples_names *names, hdx_bytes texts, hdx_u32_vec *numbers,
                            bool *has_guids, hdx_error *err)
{
    for (size_t at = 0, size; at < texts.size; at += size) {
        const char *text = (const char *)texts.data + at;
        size = strlen(text) + 1;
        uint32_t number = guess_number(&names->set, numbers, (hdx_bytes){texts.data + at, size});
        if (number == HDX_NO_ID)
            HDX_TRY(add_text(names, text, size, &number, has_guids, err));
        HDX_TRY(hdx_vec_push(names->env, numbers, number, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_number_texts(hdx_samples_names *names, hdx_bytes texts, hdx_u32_vec *numbers,
                                    bool *has_guids, hdx_error *err)
{
    (void)pthread_mutex_lock(&names->lock);
    const hdx_status status = add_texts(names, texts, numbers, has_guids, err);
    (void)pthread_mutex_unlock(&names->lock);
    return status;
}

hdx_status hdx_samples_number_guid(hdx_samples_names *names, uint64_t guid, uint32_t *number,
                                   hdx_error *err)
{
    (void)pthread_mutex_lock(&names->lock);
    const hdx_status status = add_guid(names, guid, number, err);
    (void)pthread_mutex_unlock(&names->lock);
    return status;
}

hdx_status hdx_samples_number_text(hdx_samples_names *names, const char *text, uint32_t *number,
                                   hdx_error *err)
{
    return add_text(names, text, strlen(text) + 1, number, &(bool){false}, err);
}

uint32_t hdx_samples_find_name(const hdx_samples_names *names, const char *text)
{
    const uint32_t number = hdx_set_find(&names->set, text, strlen(text) + 1);
    if (number != HDX_NO_ID)
        return number;
    const guid_member member = member_for(hdx_samples_guid(text));
    return hdx_set_find(&names->set, member.bytes, member.size);
}

hdx_status hdx_samples_sort_names(hdx_samples_names *names, hdx_u32_vec *new_numbers,
                                  hdx_error *err)
{
    return hdx_set_sort(names->env, &names->set, hdx_bytes_compare, NULL, new_numbers, err);
}
