#include "base/env.h"

#include "port/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t size_of_struct(const void *sized)
{
    size_t size;
    memcpy(&size, sized, sizeof size);
    return size;
}

hdx_status hdx_options_copy(void *ours, size_t our_size, const void *theirs, hdx_error *err)
{
    memset(ours, 0, our_size);
    if (theirs) {
        const size_t size = size_of_struct(theirs);
        if (size < sizeof size)
            return hdx_fail(err, HDX_ERR_USAGE, NULL, "a struct's `size` member is not set");
        for (size_t at = our_size; at < size; at++)
            if (((const uint8_t *)theirs)[at] != 0)
                return hdx_fail(err, HDX_ERR_USAGE, NULL,
                                "an option is set that heapdex " HDX_VERSION " does not know");
        memcpy(ours, theirs, size < our_size ? size : our_size);
    }
    memcpy(ours, &our_size, sizeof our_size);
    return HDX_OK;
}

void hdx_results_copy(void *theirs, const void *ours, size_t our_size)
{
    const size_t size = theirs ? size_of_struct(theirs) : 0;
    if (size < sizeof size)
        return;
    memset(theirs, 0, size);
    memcpy(theirs, ours, size < our_size ? size : our_size);
    memcpy(theirs, &size, sizeof size);
}

void *hdx_realloc(const hdx_env *env, void *block, uint64_t size)
{
    if (size > PTRDIFF_MAX)
        return NULL;
    const size_t bytes = size ? (size_t)size : 1;
    return env->reallocate ? env->reallocate(env->context, block, bytes) : realloc(block, bytes);
}

void *hdx_alloc(const hdx_env *env, uint64_t size)
{
    return hdx_realloc(env, NULL, size);
}

void *hdx_alloc_zeroed(const hdx_env *env, uint64_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        return NULL;
    void *block = hdx_alloc(env, total);
    return block ? memset(block, 0, total) : NULL;
}

void *hdx_new_table(const hdx_env *env, uint64_t count, size_t size)
{
    size_t total;
    char *block = __builtin_mul_overflow(count, size, &total) ? NULL : hdx_alloc(env, total);
    if (!block)
        return NULL;
    hdx_prefer_huge_pages(block, total);
    return memset(block, 0, total);
}

char *hdx_copy_text(const hdx_env *env, const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = hdx_alloc(env, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

void hdx_free(const hdx_env *env, void *block)
{
    if (!block)
        return;
    if (env->reallocate)
        (void)env->reallocate(env->context, block, 0);
    else
        free(block);
}

hdx_status hdx_check_cancelled(const hdx_env *env, hdx_error *err)
{
    if (env->is_cancelled && env->is_cancelled(env->context))
        return hdx_fail(err, HDX_ERR_CANCELLED, NULL, "cancelled");
    return HDX_OK;
}

void hdx_progress(const hdx_env *env, const char *step, uint64_t done, uint64_t total)
{
    if (env->on_progress)
        env->on_progress(env->context, step, done, total);
}

void hdx_tell(const hdx_env *env, void (*hook)(void *, const hdx_error *), const char *file,
              const char *hint, const char *format, ...)
{
    if (!hook)
        return;
    hdx_error news;
    char cause[sizeof news.message];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    hdx_error_set(&news, HDX_OK, file, NULL, HDX_NO_OFFSET, "%s", cause);
    if (hint)
        hdx_error_hint(&news, "%s", hint);
    hook(env->context, &news);
}

void hdx_warn_of(const hdx_env *env, const hdx_error *warning)
{
    if (env->on_warning)
        env->on_warning(env->context, warning);
}
