/* The scratch file behind a spool: blocks, each of which links to the next of its tape.
   Threads may share it. The file is created by the first write. */
#pragma once

#include "base/buffer.h"

typedef struct hdx_spill hdx_spill;

hdx_spill *hdx_spill_new(const hdx_env *env, bool compresses);
void hdx_spill_free(hdx_spill *spill);

uint64_t hdx_spill_size(const hdx_spill *spill);

/* The failure for data that fits neither into memory nor into the file. */
hdx_status hdx_spill_refuse(const hdx_spill *spill, hdx_error *err);

/* Stores a block without a successor. `offset`, which is never 0, receives its place. */
hdx_status hdx_spill_write(hdx_spill *spill, hdx_bytes block, uint64_t *offset, hdx_error *err);

/* Makes `next` the successor of the block at `offset`. */
hdx_status hdx_spill_link(hdx_spill *spill, uint64_t offset, uint64_t next, hdx_error *err);

/* Replaces the content of `block`, and moves `offset` to the successor, or to 0. */
hdx_status hdx_spill_read(hdx_spill *spill, uint64_t *offset, bool is_last_time, hdx_buffer *block,
                          hdx_error *err);
