/* Filling in a caller's hdx_error, which may be NULL everywhere. */
#pragma once

#include "port/compiler.h"

#include <heapdex/core.h>

/* Returns from the calling function unless `call` gives HDX_OK. */
#define HDX_TRY(call)                                                                              \
    do {                                                                                           \
        const hdx_status try_status = (call);                                                      \
        if (try_status != HDX_OK)                                                                  \
            return try_status;                                                                     \
    } while (0)

/* Each of these fills `err` and gives the status. `file` may be NULL. They are macros so that
   static analysis sees which status comes back. */
#define hdx_fail(err, status, file, ...)                                                           \
    hdx_fail_at(err, status, file, NULL, HDX_NO_OFFSET, __VA_ARGS__)
#define hdx_fail_at(err, status, file, section, offset, ...)                                       \
    (hdx_error_set(err, status, file, section, offset, __VA_ARGS__), (hdx_status)(status))
#define hdx_fail_memory(err) hdx_fail(err, HDX_ERR_MEMORY, NULL, "out of memory")

/* "FILE: cannot ACTION: what `code`, an errno value, means". */
#define hdx_fail_system(err, code, file, action)                                                   \
    (hdx_error_set_system(err, code, file, action), (hdx_status)HDX_ERR_IO)

/* For the stand-in of a part that this build leaves out: see cmake/Parts.cmake. */
#define hdx_fail_absent(err, file, action, option)                                                 \
    hdx_fail(err, HDX_ERR_USAGE, file,                                                             \
             "this build of heapdex cannot " action                                                \
             ": that takes one configured with -DHEAPDEX_WITH_" option "=ON")

void hdx_error_set(hdx_error *err, hdx_status status, const char *file, const char *section,
                   uint64_t offset, const char *format, ...) HDX_PRINTF(6, 7);
void hdx_error_set_system(hdx_error *err, int code, const char *file, const char *action);

/* Adds the next step to an error that was just set. */
void hdx_error_hint(hdx_error *err, const char *format, ...) HDX_PRINTF(2, 3);

/* Names `file` in an error that names none yet. Gives `status` back, and does nothing more if that
   is no failure. */
hdx_status hdx_error_blame(hdx_error *err, hdx_status status, const char *file);

/* Hands `from` on to the caller, and gives its status. */
hdx_status hdx_error_copy(hdx_error *err, const hdx_error *from);

static inline bool hdx_failed(hdx_status status)
{
    return status > HDX_NOT_FOUND;
}

/* The result of a loop that ran until `status` was not HDX_OK. */
static inline hdx_status hdx_ended(hdx_status status)
{
    return status == HDX_END ? HDX_OK : status;
}
