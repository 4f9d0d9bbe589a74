/* The library that `heapdex record` preloads. It stands before a program's allocator, passes each
   call on, and reports it to a recorder whose session lies in a file that `heapdex record` reads.
   It looks every function up once, at the start, so that an allocation never enters the loader. */
#pragma once

#include <heapdex/record.h>

#include <sys/single_threaded.h>

#define SHIM_EXPORT __attribute__((visibility("default")))
#define SHIM_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local
#define SHIM_CALLER __builtin_return_address(0)

typedef void (*any_function)(void);

/* A call of operator new that is waiting for the malloc() that it leads to. */
typedef struct pending_new {
    const void *caller; /* NULL if there is none */
    size_t size, alignment;
} pending_new;

typedef struct shim_thread {
    unsigned nesting; /* in the allocator, whose functions may call each other, or in the shim */
    pending_new pending;
} shim_thread;

extern SHIM_THREAD_LOCAL shim_thread shim_this_thread;
extern bool shim_has_started;

/* Looks the functions up and starts the session, unless that was done. The first allocation may
   come before the shim's constructor has run. It is false only within the look-up of malloc(),
   which copes with an allocation that fails. */
bool shim_start(void);

static inline bool shim_is_ready(void)
{
    return __builtin_expect(shim_has_started, 1) || shim_start();
}

/* Warns on standard error that the program `what`. */
void shim_complain(const char *what, const char *why);

/* Every function that allocates is wrapped in these two. `block` may be NULL, and is given back. */
static inline bool shim_enter(void)
{
    const bool is_ready = shim_is_ready();
    shim_this_thread.nesting += is_ready;
    return is_ready;
}

/* operator new rounds a size up a little, and may allocate for other reasons too. */
static inline void *shim_leave(void *block, size_t size, const void *caller)
{
    if (--shim_this_thread.nesting)
        return block;
    const pending_new pending = shim_this_thread.pending;
    shim_this_thread.pending.caller = NULL;
    const bool is_new =
        pending.caller && size >= pending.size && size - pending.size <= pending.alignment;
    if (block)
        hdx_recorder_report_alloc((uintptr_t)block, is_new ? pending.size : size, 0,
                                  is_new ? pending.caller : caller);
    return block;
}

/* Once a block is resized, its address may be another thread's. So it is first set aside if there
   is one, and then either freed or, if the allocator left it as it was, put back. This gives the
   address that the recorder has it at, or 0. */
static inline uintptr_t shim_set_aside(const void *block)
{
    if (!block || shim_this_thread.nesting)
        return 0;
    if (__libc_single_threaded)
        return (uintptr_t)block;
    hdx_recorder_report_move((uintptr_t)block, (uintptr_t)&shim_this_thread);
    return (uintptr_t)&shim_this_thread;
}

static inline void shim_end_resize(uintptr_t aside, const void *block, bool was_freed)
{
    if (aside && was_freed)
        hdx_recorder_report_free(aside);
    else if (aside && aside != (uintptr_t)block)
        hdx_recorder_report_move(aside, (uintptr_t)block);
}

/* The steps of the start. */
void shim_find_malloc(void);
void shim_find_operators(void);
void shim_stand_in_libc(void);
void shim_stand_in_jemalloc(void);
void shim_stand_in_hinted_new(void);
