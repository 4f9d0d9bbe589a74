/* One session's entries, in private memory or in a mapped file that other processes may share.
   The bytes move as they grow, so entries are known by their offsets. All zeros is a closed one. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "recording/layout.h"

typedef struct hdx_journal {
    const hdx_env *env;
    uint8_t *data;
    size_t size;        /* of `data` */
    size_t file_size;   /* 0 in private memory */
    hdx_u64_vec chunks; /* the offsets of this session's */
    size_t end, limit;  /* of the entries, and of the last chunk */
    size_t claimed;     /* the offset of a chunk that could not be used yet, or 0 */
} hdx_journal;

/* `path` may be NULL. After any result, the journal is to be closed. */
hdx_status hdx_journal_open(const hdx_env *env, const char *path, hdx_journal *journal,
                            hdx_error *err);
hdx_status hdx_journal_close(hdx_journal *journal, hdx_error *err);

/* In a child of fork(): leaves the entries so far to the parent. */
void hdx_journal_disown(hdx_journal *journal);

/* Makes sure that entries of `size` bytes in all, with their headers and padding, fit. */
hdx_status hdx_journal_reserve(hdx_journal *journal, size_t size, hdx_error *err);

static inline size_t hdx_entry_room(size_t size)
{
    return sizeof(hdx_entry_header) + size + hdx_entry_padding(size);
}

/* Adds an entry, `head` and then `tail`, in reserved room. Gives the offset of `head`. */
size_t hdx_journal_add(hdx_journal *journal, hdx_entry_kind kind, hdx_bytes head, hdx_bytes tail);

#define HDX_BYTES_OF(object) ((hdx_bytes){(const uint8_t *)&(object), sizeof(object)})

/* Valid until the next reservation. */
static inline void *hdx_journal_at(const hdx_journal *journal, size_t offset)
{
    return journal->data + offset;
}

hdx_status hdx_journal_sync(const hdx_journal *journal, hdx_error *err);

/* Appends a recording of just this session. */
hdx_status hdx_journal_copy(const hdx_journal *journal, hdx_buffer *out, hdx_error *err);
