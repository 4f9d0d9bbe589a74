/* The names of a profile, numbered. A name is text, or only its GUID. In order, the GUIDs ascend
   and come before the text, as in LLVM. */
#pragma once

#include "base/buffer.h"
#include "base/guid.h"
#include "base/set.h"
#include "port/thread.h"

/* A member is text and a NUL; or a NUL, a big-endian GUID, that in decimal, and a NUL. */
typedef struct hdx_samples_names {
    const hdx_env *env;
    hdx_set set;
    pthread_mutex_t lock;
} hdx_samples_names;

enum {
    HDX_GUID_PREFIX_SIZE = 1 + sizeof(uint64_t)
};

static inline hdx_samples_names hdx_samples_no_names(const hdx_env *env)
{
    return (hdx_samples_names){env, {.order = hdx_bytes_compare}, PTHREAD_MUTEX_INITIALIZER};
}

static inline void hdx_samples_names_free(hdx_samples_names *names)
{
    hdx_set_free(names->env, &names->set);
}

/* Appends the number of each name in `texts`, where each ends with a NUL. One that is a number is
   taken as a GUID, and sets `*has_guids`. Threads may call this and the next at once. */
hdx_status hdx_samples_number_texts(hdx_samples_names *names, hdx_bytes texts, hdx_u32_vec *numbers,
                                    bool *has_guids, hdx_error *err);
hdx_status hdx_samples_number_guid(hdx_samples_names *names, uint64_t guid, uint32_t *number,
                                   hdx_error *err);

/* The same for one name, which may not lie in `names`. */
hdx_status hdx_samples_number_text(hdx_samples_names *names, const char *text, uint32_t *number,
                                   hdx_error *err);

/* The number of that text, or else of its GUID; or HDX_NO_ID. */
uint32_t hdx_samples_find_name(const hdx_samples_names *names, const char *text);

/* Puts the names in order, and gives the new number of each old one. */
hdx_status hdx_samples_sort_names(hdx_samples_names *names, hdx_u32_vec *new_numbers,
                                  hdx_error *err);

static inline uint32_t hdx_samples_name_count(const hdx_samples_names *names)
{
    return hdx_set_count(&names->set);
}

static inline bool hdx_samples_is_guid(const hdx_samples_names *names, uint32_t number)
{
    const hdx_bytes member = hdx_set_member(&names->set, number);
    return member.size > 1 && member.data[0] == '\0';
}

/* A NUL follows it. Adding a name moves it. */
static inline hdx_bytes hdx_samples_name(const hdx_samples_names *names, uint32_t number)
{
    const hdx_bytes member = hdx_set_member(&names->set, number);
    const size_t prefix = hdx_samples_is_guid(names, number) ? HDX_GUID_PREFIX_SIZE : 0;
    return (hdx_bytes){member.data + prefix, member.size - prefix - 1};
}

static inline const char *hdx_samples_text(const hdx_samples_names *names, uint32_t number)
{
    return (const char *)hdx_samples_name(names, number).data;
}

uint64_t hdx_samples_guid_of(const hdx_samples_names *names, uint32_t number);
