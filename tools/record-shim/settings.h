/* What `heapdex record` tells the shim: one environment variable, which children inherit. */
#pragma once

#define SHIM_VARIABLE "HEAPDEX_RECORD"

/* From the directory of the heapdex program. */
#define SHIM_PATH "../lib/heapdex/heapdex-record-shim.so"

/* The variable holds these numbers, each followed by a colon, and then the recording's path. */
enum {
    SETTING_DEVICE, /* the path leads through a process id, which may come to be another's */
    SETTING_INODE,
    SETTING_SAMPLE_BYTES,
    SETTING_MAX_DEPTH,
    SETTING_MAX_CONTEXTS,
    SETTING_COUNT
};
