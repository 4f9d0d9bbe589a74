/* Functions as bytes that this process writes and reads back, unchecked: for a sorter, and on
   tapes. A packed function is its name, a NUL and its sums; so packed ones sort by name. */
#pragma once

#include "counters/model/draft.h"
#include "counters/model/function.h"
#include "spool/spool.h"

void hdx_pgo_pack(const hdx_pgo_function *function, hdx_buffer *out);

static inline hdx_bytes hdx_pgo_packed_name(hdx_bytes packed)
{
    return (hdx_bytes){packed.data, strlen((const char *)packed.data)};
}

/* Adds the sums of a packed function to `function`, and gives it its name if that is not empty. */
hdx_status hdx_pgo_unpack(hdx_bytes packed, hdx_pgo_draft *room, hdx_pgo_function *function,
                          hdx_error *err);

/* Decodes what follows the name, if that is one sum of counters alone. Else gives HDX_NOT_FOUND. */
hdx_status hdx_pgo_unpack_plain(const hdx_env *env, hdx_bytes sums, hdx_pgo_draft *draft,
                                hdx_error *err);

/* Packed functions with their GUIDs, which are written once and then read once, in order.
   `(hdx_pgo_tape){.spool = spool, .pending.env = env}` is an empty one. */
typedef struct hdx_pgo_tape {
    hdx_spool *spool;
    hdx_tape blocks;
    hdx_buffer pending;
    uint64_t count;

    hdx_tape_reader reader;
    hdx_bytes unread; /* of the current block */
} hdx_pgo_tape;

hdx_status hdx_pgo_tape_put(hdx_pgo_tape *tape, const hdx_pgo_function *function, hdx_error *err);

/* Gives bytes that are valid until the next call, or HDX_END. What it has passed is freed. */
hdx_status hdx_pgo_tape_next(hdx_pgo_tape *tape, uint64_t *guid, hdx_bytes *packed, hdx_error *err);

/* Leaves an empty tape. Also takes one that is all zeros. */
void hdx_pgo_tape_free(hdx_pgo_tape *tape);

/* The tape's functions, which are in the order of `bucket_count` buckets, as a source. It takes the
   tape over, unless it fails. */
hdx_status hdx_pgo_tape_replay(hdx_pgo_tape *tape, uint64_t bucket_count, hdx_pgo_source **out,
                               hdx_error *err);
