/* The library that `heapdex record` preloads. It stands before a program's allocator, passes each
   call on, and reports it to a recorder whose session lies in a file that `heapdex record` reads.
 */
#pragma once

#include <heapdex/record.h>

#define SHIM_EXPORT __attribute__((visibility("default")))
#define SHIM_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local
#define SHIM_CALLER __builtin_return_address(0)

typedef void (*any_function)(void);

/* Starts the session unless that was tried before. The first allocation may come before the
   shim's constructor has run. */
void shim_start(void);

/* Warns on standard error that the program `what`. */
void shim_complain(const char *what, const char *why);

/* `block` may be NULL. */
void shim_report(const void *block, size_t size, const void *caller);

/* The definition of `name` that the shim hides, or NULL. */
any_function shim_next(const char *name);

/* The same among what `code`'s module has loaded, which may be outside the global scope. */
any_function shim_next_for(const void *code, const char *name);

bool shim_same_module(any_function a, any_function b);

/* A call of operator new that is waiting for the malloc() that it leads to. */
typedef struct pending_new {
    const void *caller; /* NULL if there is none */
    size_t size, alignment;
} pending_new;

extern SHIM_THREAD_LOCAL pending_new shim_pending_new;
