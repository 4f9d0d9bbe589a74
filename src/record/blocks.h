/* A session's live blocks. They lie in its journal, so that those of a killed process count too. */
#pragma once

#include "record/session.h"

hdx_status hdx_blocks_open(hdx_session *session, hdx_error *err);

/* Adds a block whose address is not in use, and tells whether there was room. */
bool hdx_blocks_add(hdx_session *session, const hdx_block_entry *block);

/* The block at `address`, or NULL. */
hdx_block_entry *hdx_blocks_find(const hdx_session *session, uint64_t address);

/* Moves the block at `address`, if there is one, into its context's totals. */
void hdx_blocks_end(hdx_session *session, uint64_t address, uint64_t now);
void hdx_blocks_end_all(hdx_session *session, uint64_t now);

/* The one call that needs no lock. In a sampled session, false means that no block is at `address`,
   so most frees return at once. */
bool hdx_blocks_may_hold(uint64_t address);
