/* Contexts on a tape, each with its class. A reel is written once, and then read in order. */
#pragma once

#include "model/source.h"
#include "spool/spool.h"

/* All zeros but `spool` and `pending.env` is an empty one. */
typedef struct hdx_reel {
    hdx_spool *spool;
    hdx_tape tape;
    hdx_buffer pending;
    uint64_t count;
    hdx_trail trail; /* the context that was last written or read */

    hdx_tape_reader reader;
    hdx_bytes unread; /* of the current block */
} hdx_reel;

/* Works out `change` and `shared` anew, so contexts may be left out in between. */
hdx_status hdx_reel_put(hdx_reel *reel, hdx_context context, hdx_hotness hotness, hdx_error *err);

/* Starts a reading. The last one frees the tape as it goes. */
hdx_status hdx_reel_rewind(hdx_reel *reel, bool is_last, hdx_error *err);

/* Gives a context that is valid until the next call, or HDX_END. */
hdx_status hdx_reel_next(hdx_reel *reel, const hdx_context **context, hdx_hotness *hotness,
                         hdx_error *err);

void hdx_reel_free(hdx_reel *reel);
