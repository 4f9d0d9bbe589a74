/* One session's entries, in private memory or in a mapped file that other processes may share.
   An entry never moves. All zeros is a closed journal. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "heap/recording/layout.h"

/* A mapped part of the file, with twice as many chunks as the one before. */
typedef struct hdx_window {
    uint8_t *data; /* NULL while it moves; a child of fork() may find it so for good */
    size_t size;   /* 0 while only its first page is mapped */
} hdx_window;

typedef struct hdx_journal {
    const hdx_env *env;
    size_t file_size; /* 0 in private memory */
    hdx_window windows[48];
    size_t window_count;
    HDX_VEC(hdx_chunk_header *) chunks; /* this session's */
    size_t claimed;                     /* the offset of a chunk that could not be used yet, or 0 */
} hdx_journal;

/* `path` may be NULL. After any result, the journal is to be closed. */
hdx_status hdx_journal_open(const hdx_env *env, const char *path, hdx_journal *journal,
                            hdx_error *err);
hdx_status hdx_journal_close(hdx_journal *journal, hdx_error *err);

/* In a child of fork(): leaves the entries so far to the parent. */
void hdx_journal_disown(hdx_journal *journal);

/* Makes sure that an entry of `size` bytes fits. A full file gives HDX_ERR_LIMIT. */
hdx_status hdx_journal_reserve(hdx_journal *journal, size_t size, hdx_error *err);

/* Where the bytes of the next entry go, once it has room. */
uint8_t *hdx_journal_next(const hdx_journal *journal);

/* Adds an entry, `head` and then `tail`, in reserved room. Gives where `head` now is. */
void *hdx_journal_add(hdx_journal *journal, hdx_entry_kind kind, hdx_bytes head, hdx_bytes tail);

#define HDX_BYTES_OF(object) ((hdx_bytes){(const uint8_t *)&(object), sizeof(object)})

hdx_status hdx_journal_sync(const hdx_journal *journal, hdx_error *err);

/* Appends a recording of just this session. */
hdx_status hdx_journal_copy(const hdx_journal *journal, hdx_buffer *out, hdx_error *err);
