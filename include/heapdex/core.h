/* What every part of the API shares: statuses, errors, the caller's hooks and destinations.

   Ownership. A handle from a `_new` or `_open` function belongs to the caller, who passes it to the
   matching `_free` or `_close` function; those accept NULL. Arguments are borrowed for the call
   unless a comment says otherwise. Any other pointer that the library hands out is borrowed from
   the handle that gave it.

   Growth. A struct that begins with `size` may gain members in later releases. Zero it, set `size`
   to its sizeof, and fill in what you need: zero always means the default. */
#ifndef HEAPDEX_CORE_H
#define HEAPDEX_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define HDX_VERSION "0.1.0"

#if defined(__GNUC__) && !defined(HDX_API)
#define HDX_API __attribute__((visibility("default")))
#elif !defined(HDX_API)
#define HDX_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hdx_status {
    HDX_OK = 0,
    HDX_END = 1,               /* no failure: an iteration has no more items */
    HDX_NOT_FOUND = 2,         /* no failure: a look-up found nothing */
    HDX_ERR_USAGE = 3,         /* an argument or option makes no sense */
    HDX_ERR_MEMORY = 4,        /* an allocation failed */
    HDX_ERR_IO = 5,            /* the system refused a call */
    HDX_ERR_FORMAT = 6,        /* the file is not of the kind that was asked for */
    HDX_ERR_CORRUPT = 7,       /* the file is truncated or damaged */
    HDX_ERR_VERSION = 8,       /* the file needs another release of heapdex */
    HDX_ERR_SYMBOLS = 9,       /* a binary or its debug info is missing or wrong */
    HDX_ERR_INCOMPATIBLE = 10, /* the inputs do not fit each other or the output */
    HDX_ERR_LIMIT = 11,        /* a stated limit was passed */
    HDX_ERR_CANCELLED = 12
} hdx_status;

#define HDX_NO_OFFSET UINT64_MAX

/* A failure or a warning in words. The caller owns it; a function fills it only when it returns an
   HDX_ERR_ status, and accepts NULL in its place. Text that does not fit is cut. */
typedef struct hdx_error {
    hdx_status status;
    int system_error;   /* the errno value behind an HDX_ERR_IO, or 0 */
    uint64_t offset;    /* where in the file, or HDX_NO_OFFSET */
    char section[64];   /* which part of the file, or empty */
    char file[1024];    /* or empty */
    char message[2048]; /* one whole line: the file, the cause and the place */
    char hint[1024];    /* the next step, or empty */
} hdx_error;

/* The caller's hooks. Each is optional, and so is the struct. A handle keeps a copy of it.
   `reallocate` and `is_cancelled` may be called from several threads at once; within one call into
   the library, the `on_` hooks never are. */
typedef struct hdx_env {
    size_t size;
    void *context; /* the first argument of each hook */

    /* Like realloc(), but a size of 0 frees `block`. It serves heapdex's own allocations; the
       libraries that heapdex calls keep to malloc(). */
    void *(*reallocate)(void *context, void *block, size_t size);

    /* Polled during long work, which then fails with HDX_ERR_CANCELLED. */
    bool (*is_cancelled)(void *context);

    /* `total` is 0 when it is not known. */
    void (*on_progress)(void *context, const char *step, uint64_t done, uint64_t total);

    /* A warning tells of something that the user should act on, a note of what is to be expected
       but good to know. */
    void (*on_warning)(void *context, const hdx_error *warning);
    void (*on_note)(void *context, const hdx_error *note);

    /* Where nameless scratch files go. Borrowed for as long as the copy lives.
       Default: $TMPDIR, else /tmp. */
    const char *temp_dir;
} hdx_env;

/* Where output goes: to the file `path`, or else to `write`. A regular file is replaced in one
   step, once its successor is whole and synced. A device or a pipe is written through. */
typedef struct hdx_destination {
    size_t size;
    const char *path; /* with `write`, only a name for messages */

    /* Takes all `size` bytes and returns 0, or returns an errno value. */
    int (*write)(void *context, const void *data, size_t size);
    void *context;
} hdx_destination;

/* The release of the library in use; HDX_VERSION is that of the headers. */
HDX_API const char *hdx_version(void);

/* A few words for a status, such as "out of memory". */
HDX_API const char *hdx_status_text(hdx_status status);

#ifdef __cplusplus
}
#endif

#endif
