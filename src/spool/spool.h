/* Holds data that is written once and read back in order: in memory while a budget lasts, and then
   compressed, in one scratch file. Threads may share a spool, but not a tape that they change. */
#pragma once

#include "base/buffer.h"

typedef struct hdx_spool hdx_spool;

/* A sequence of blocks. It takes the same few bytes however much of it is on disk. All zeros is an
   empty one; copying the struct moves the ownership. */
typedef struct hdx_tape {
    struct hdx_block *first, *last;       /* in memory; these come first */
    uint64_t first_on_disk, last_on_disk; /* file offsets, or 0 */
    struct hdx_block *first_late;         /* in memory again: see hdx_spool_new_brief() */
} hdx_tape;

/* What a block should hold, unless one item needs more. */
#define HDX_BLOCK_SIZE (32 * HDX_KIB)

/* `budget` is in bytes; SIZE_MAX never spills. */
hdx_status hdx_spool_new(const hdx_env *env, size_t budget, hdx_spool **out, hdx_error *err);

/* A spool for data that is written and read once, in quick succession. The system's cache holds
   that about as cheaply as fresh memory would, and can take the room back. So beyond a few blocks
   it goes to the scratch file as it is; only if that cannot be written does it stay in memory,
   within the budget of `parent`, which must outlive it. */
hdx_status hdx_spool_new_brief(const hdx_spool *parent, hdx_spool **out, hdx_error *err);

/* Free its tapes first. */
void hdx_spool_free(hdx_spool *spool);

/* Holds for the blocks to come. */
void hdx_spool_set_budget(hdx_spool *spool, size_t budget);
size_t hdx_spool_budget(const hdx_spool *spool);

/* Bytes now in memory, and bytes ever written to disk. */
size_t hdx_spool_resident(const hdx_spool *spool);
uint64_t hdx_spool_spilled(const hdx_spool *spool);

/* Appends a copy of `block`, unless that is empty. */
hdx_status hdx_tape_append(hdx_spool *spool, hdx_tape *tape, hdx_bytes block, hdx_error *err);

/* Appends what `pending` holds and empties it. */
hdx_status hdx_tape_flush(hdx_spool *spool, hdx_tape *tape, hdx_buffer *pending, hdx_error *err);

/* Flushes if `pending` holds a block's worth. Call it between items, and none is ever split. */
static inline hdx_status hdx_tape_drain(hdx_spool *spool, hdx_tape *tape, hdx_buffer *pending,
                                        hdx_error *err)
{
    if (pending->size < HDX_BLOCK_SIZE && !pending->failed)
        return HDX_OK;
    return hdx_tape_flush(spool, tape, pending, err);
}

/* Moves the blocks that are in memory to disk. */
hdx_status hdx_tape_spill(hdx_spool *spool, hdx_tape *tape, hdx_error *err);

/* Leaves an empty tape. */
void hdx_tape_free(hdx_spool *spool, hdx_tape *tape);

typedef struct hdx_tape_reader {
    hdx_spool *spool;
    hdx_tape rest;
    bool owns_tape;
    struct hdx_block *current;
    hdx_buffer loaded;
} hdx_tape_reader;

/* Reads a tape and leaves it as it is. */
hdx_tape_reader hdx_tape_read(hdx_spool *spool, const hdx_tape *tape);

/* Takes a tape over, and frees each block once it has been read. */
hdx_tape_reader hdx_tape_consume(hdx_spool *spool, hdx_tape *tape);

/* Gives a block that is valid until the next call, or HDX_END. It has no alignment, and
   HDX_COPY_SLACK bytes after it may be read. */
hdx_status hdx_tape_next(hdx_tape_reader *reader, hdx_bytes *block, hdx_error *err);

/* Also takes a reader that is all zeros. */
void hdx_tape_reader_close(hdx_tape_reader *reader);
