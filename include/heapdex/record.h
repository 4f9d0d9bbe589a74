/* Records a heap profile from inside a running program. Link with heapdex-record.

   A process has one recorder. It is initialized once, runs any number of sessions, one at a time,
   and may be ended. Its own state is never destroyed, so each call here is safe from any thread
   and at any time, also from an exit handler and after the end. None is safe in a signal handler.

   A report uses no descriptor and no lock of the loader, leaves errno and dlerror() alone, and
   takes at most 2 kB of stack beyond what `reallocate` does.

   After fork(), the child has a new session with the same options, so nothing counts twice. */
#ifndef HEAPDEX_RECORD_H
#define HEAPDEX_RECORD_H

#include "recording.h"

#ifdef __cplusplus
extern "C" {
#endif

#define HDX_RECORDER_MAX_DEPTH 512  /* return addresses in a stack */
#define HDX_RECORDER_MAX_NESTING 64 /* annotations that one thread has pushed */
#define HDX_RECORDER_MAX_TEXT 4095  /* bytes of an annotation; the rest is cut */

typedef struct hdx_recorder_options {
    size_t size;

    /* Only `reallocate` and `temp_dir` are used. What `reallocate` reports is ignored. It must not
       need a lock that a thread holds while it reports. Default: memory comes from mmap(). */
    const hdx_env *env;

    /* Called once, by the end, after the last session has stopped. It may export that session.
       Its result is that of hdx_recorder_end(). */
    hdx_status (*on_end)(void *context, hdx_error *err);
    void *context;

    /* Ends the recorder when this process, not a child of it, calls exit(). */
    bool end_at_exit;
} hdx_recorder_options;

typedef struct hdx_session_options {
    size_t size;

    /* Records about one allocation for each this many bytes, and weighs it so that counts and
       totals are unbiased. One of this size or more is always recorded. Default: all are. */
    uint32_t sample_bytes;

    uint32_t max_depth;       /* the innermost return addresses that are kept; default: 128 */
    uint32_t max_contexts;    /* default: 1,048,576 */
    uint32_t max_annotations; /* correlation ids and distinct pushes together; default: 65,536 */

    /* Default: the recording is in the process's memory. Otherwise it is added to this file as it
       is made, and so survives a crash or a kill. The file must exist, and hold only zeros or a
       recording. Its size is a cap; holes in it cost nothing. Processes may share one. */
    const char *file;
} hdx_session_options;

/* Prepares the recorder. After a failure nothing is installed, and it may be tried again. After a
   success, another call changes nothing. `options` may be NULL. */
HDX_API hdx_status hdx_recorder_init(const hdx_recorder_options *options, hdx_error *err);

/* Stops and flushes the session, calls `on_end` and frees all memory; no session can follow. It
   does nothing unless the recorder is initialized and has not begun to end. */
HDX_API hdx_status hdx_recorder_end(hdx_error *err);

/* Discards the last session, with its annotations, and starts a new one. It does nothing if one is
   running. `options` may be NULL. */
HDX_API hdx_status hdx_recorder_start(const hdx_session_options *options, hdx_error *err);

/* Stops the session, if one is running, and keeps it for export. The lives of its blocks end here.
   If the system failed a report, the session stops all the same, and this gives the reason. */
HDX_API hdx_status hdx_recorder_stop(hdx_error *err);

/* Notes that the session has lasted until now, and syncs its file if it has one. */
HDX_API hdx_status hdx_recorder_flush(hdx_error *err);

/* Writes the recording of the running or the last session, for hdx_recording_convert(). */
HDX_API hdx_status hdx_recorder_save(const hdx_destination *destination, hdx_error *err);

/* The type of hdx_recording_convert_buffer(). */
typedef hdx_status (*hdx_recording_converter)(const void *data, size_t size,
                                              const hdx_destination *destination,
                                              const hdx_recording_options *options,
                                              hdx_recording_summary *summary, hdx_error *err);

/* Passes a copy of the running or the last session's recording to `convert`. */
HDX_API hdx_status hdx_recorder_export_with(hdx_recording_converter convert,
                                            const hdx_destination *destination,
                                            const hdx_recording_options *options,
                                            hdx_recording_summary *summary, hdx_error *err);

/* Writes the running or the last session as .hdx. Only a program that uses this must also link
   with heapdex. `options` and `summary` may be NULL. */
#define hdx_recorder_export(destination, options, summary, err)                                    \
    hdx_recorder_export_with(hdx_recording_convert_buffer, destination, options, summary, err)

/* Reports a block. `address` is any number that no other live block has: one that still seems to
   be alive there ends now. The annotation of `correlation`, unless that is 0, is a root frame. The
   stack begins at the return address `caller`, or for NULL at this call. */
HDX_API void hdx_recorder_report_alloc(uint64_t address, uint64_t size, uint64_t correlation,
                                       const void *caller);

/* Reports a block's end. Call it before another thread can be given the address. A block that this
   session did not record is ignored. */
HDX_API void hdx_recorder_report_free(uint64_t address);

/* Gives a live block another address, and changes nothing else of it. An allocator that learns
   only too late whether a block was freed, as with realloc(), first moves it to an address that no
   block has, and then frees it there or moves it back. */
HDX_API void hdx_recorder_report_move(uint64_t from, uint64_t to);

/* Reports accesses to the block that begins at `address`. A session without one such call, even
   for a count of 0, has HDX_TRAIT_NO_ACCESSES. */
HDX_API void hdx_recorder_report_access(uint64_t address, uint64_t count);

/* Gives a correlation id its annotation for this session, before or after the allocations that
   name it. The first one wins. `text` is copied. */
HDX_API void hdx_recorder_annotate(uint64_t correlation, const char *text);

/* Makes `text` a root frame of what this thread allocates, below those pushed before, until it is
   popped or the session stops. `text` is copied. */
HDX_API void hdx_recorder_push(const char *text);

/* Undoes this thread's last push of this session, if there is one. */
HDX_API void hdx_recorder_pop(void);

/* The number of the running session, or 0. Read it only through HDX_RECORDER_IS_RUNNING(). */
HDX_API extern uint64_t hdx_recorder_session;

#define HDX_RECORDER_IS_RUNNING()                                                                  \
    __builtin_expect(__atomic_load_n(&hdx_recorder_session, __ATOMIC_RELAXED) != 0, 0)

/* The reports for a hot path. With no session running, each costs one load and a branch, and its
   arguments are not evaluated. `address` may be a pointer. */
#define HDX_REPORT_ALLOC(address, size) HDX_REPORT_ALLOC_FOR(0, address, size)
#define HDX_REPORT_ALLOC_FOR(correlation, address, size)                                           \
    (HDX_RECORDER_IS_RUNNING()                                                                     \
         ? hdx_recorder_report_alloc((uint64_t)(address), size, correlation, NULL)                 \
         : (void)0)
#define HDX_REPORT_FREE(address)                                                                   \
    (HDX_RECORDER_IS_RUNNING() ? hdx_recorder_report_free((uint64_t)(address)) : (void)0)
#define HDX_REPORT_ACCESS(address, count)                                                          \
    (HDX_RECORDER_IS_RUNNING() ? hdx_recorder_report_access((uint64_t)(address), count) : (void)0)

#ifdef __cplusplus
}
#endif

#endif
