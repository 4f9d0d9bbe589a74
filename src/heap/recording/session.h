/* One session of a recording, between being read and being folded into the whole. */
#pragma once

#include "heap/recording/recording.h"

typedef struct hdx_session_context {
    hdx_context_entry entry; /* its label and text are the recording's numbers */
    uint32_t stack;
    uint32_t key; /* in the recording's ledger, once it is there; else HDX_NO_ID */
    uint64_t leaked_bytes;
} hdx_session_context;

typedef struct hdx_read_session {
    hdx_session_entry entry;
    bool is_version_1;
    uint64_t end; /* when its live blocks end, if later than it was last seen */
    hdx_set correlations;
    hdx_u32_vec correlation_texts;
    HDX_VEC(hdx_session_context) contexts;
    HDX_VEC(hdx_block_entry) blocks; /* the live ones */
    HDX_VEC(hdx_moment_entry) moments;
} hdx_read_session;

/* Ends the lives of the session's blocks, and adds its contexts, traits and timeline. */
hdx_status hdx_recording_fold(hdx_recording *recording, hdx_read_session *self, hdx_error *err);
