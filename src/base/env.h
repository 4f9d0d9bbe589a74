/* The caller's hooks as the library uses them. A public entry point takes its own copy with
   hdx_env_copy(); below that, `env` is never NULL and outlives whatever it is given to. */
#pragma once

#include "base/error.h"

/* Copies a caller's struct that begins with its size, or NULL, into one of this release's size.
   Members that the caller does not know become zero. Members that we do not know must be zero. */
hdx_status hdx_options_copy(void *ours, size_t our_size, const void *theirs, hdx_error *err);

/* The other way: fills as much of a caller's struct, or NULL, as its size has room for. */
void hdx_results_copy(void *theirs, const void *ours, size_t our_size);

static inline hdx_status hdx_env_copy(hdx_env *ours, const hdx_env *theirs, hdx_error *err)
{
    return hdx_options_copy(ours, sizeof *ours, theirs, err);
}

/* These give NULL only when memory runs out, also for a size of 0. Sizes have 64 bits, here and in
   buffers and vectors, so that one from a file is not cut short on a machine with 32. */
void *hdx_alloc(const hdx_env *env, uint64_t size);
void *hdx_alloc_zeroed(const hdx_env *env, uint64_t count, size_t size);
void *hdx_realloc(const hdx_env *env, void *block, uint64_t size);
char *hdx_copy_text(const hdx_env *env, const char *text);

/* As hdx_alloc_zeroed(), for a table that is read all over. A large one asks for huge pages. */
void *hdx_new_table(const hdx_env *env, uint64_t count, size_t size);

/* `env` may lie inside `block`. */
void hdx_free(const hdx_env *env, void *block);

#define hdx_new(env, type) ((type *)hdx_alloc_zeroed(env, 1, sizeof(type)))
#define hdx_new_array(env, type, count) ((type *)hdx_alloc_zeroed(env, count, sizeof(type)))

/* Fails with HDX_ERR_CANCELLED if the caller wants that. */
hdx_status hdx_check_cancelled(const hdx_env *env, hdx_error *err);

void hdx_progress(const hdx_env *env, const char *step, uint64_t done, uint64_t total);

/* `file` and `hint` may be NULL. */
#define hdx_warn(env, file, hint, ...) hdx_tell(env, (env)->on_warning, file, hint, __VA_ARGS__)
#define hdx_note(env, file, hint, ...) hdx_tell(env, (env)->on_note, file, hint, __VA_ARGS__)

void hdx_tell(const hdx_env *env, void (*hook)(void *, const hdx_error *), const char *file,
              const char *hint, const char *format, ...) HDX_PRINTF(5, 6);
void hdx_warn_of(const hdx_env *env, const hdx_error *warning);
