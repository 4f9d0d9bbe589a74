/* Contexts on a tape, each with a byte of the caller's. They are written once, and then read in
 * order. */
#pragma once

#include "heap/model/source.h"
#include "spool/spool.h"

/* All zeros but `spool` and `pending.env` is an empty one. */
typedef struct hdx_context_tape {
    hdx_spool *spool;
    hdx_tape blocks;
    hdx_buffer pending;
    uint64_t count;
    hdx_trail trail; /* the context that was last written or read */

    hdx_tape_reader reader;
    hdx_bytes unread; /* of the current block */
} hdx_context_tape;

/* Works out `change` and `shared` anew, so contexts may be left out in between. */
hdx_status hdx_context_tape_put(hdx_context_tape *tape, hdx_context context, uint8_t mark,
                                hdx_error *err);

/* Starts a reading. The last one frees the tape as it goes. */
hdx_status hdx_context_tape_rewind(hdx_context_tape *tape, bool is_last, hdx_error *err);

/* Gives a context that is valid until the next call, or HDX_END. */
hdx_status hdx_context_tape_next(hdx_context_tape *tape, const hdx_context **context, uint8_t *mark,
                                 hdx_error *err);

void hdx_context_tape_free(hdx_context_tape *tape);

/* Copies the rest of a source to a tape that is empty. */
hdx_status hdx_tape_record(hdx_source *source, const hdx_env *env, hdx_spool *spool, hdx_tape *tape,
                           hdx_error *err);

/* The reverse: a source that borrows `catalog`. Takes the tape over, unless it fails. */
hdx_status hdx_tape_replay(const hdx_catalog *catalog, hdx_spool *spool, hdx_tape *tape,
                           hdx_source **out, hdx_error *err);
