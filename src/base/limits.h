/* The limits that hold for every format. docs/limits.md lists them for users. */
#pragma once

enum {
    HDX_MAX_FRAMES = 1 << 20,           /* in a stack or a call site */
    HDX_MAX_CHAINS = 1024,              /* in a stack: see hdx_catalog_add_stack() */
    HDX_MAX_NAME_LENGTH = 1 << 20,      /* of a function, file or symbol, in bytes */
    HDX_MAX_HISTOGRAM_LENGTH = 1 << 29, /* an entry for each 8 bytes of a 32-bit size */
    HDX_MAX_BUILD_ID_LENGTH = 64,
    HDX_OLDEST_CLANG = 16 /* that a profile can be written for */
};
