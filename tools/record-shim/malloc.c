/* The malloc family. */
#include "record-shim/shim.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#define ALLOCATOR_FUNCTIONS(EACH)                                                                  \
    EACH(malloc)                                                                                   \
    EACH(free)                                                                                     \
    EACH(calloc)                                                                                   \
    EACH(realloc)                                                                                  \
    EACH(posix_memalign)                                                                           \
    EACH(aligned_alloc)                                                                            \
    EACH(memalign)                                                                                 \
    EACH(valloc)                                                                                   \
    EACH(pvalloc)

#define DECLARE(name) __typeof__(name) *(name);
#define RESOLVE(name) next.name = (__typeof__(name) *)shim_next(#name);

static struct {
    ALLOCATOR_FUNCTIONS(DECLARE)
} next;

/* How deep this thread is in the allocator, whose functions may call each other. */
static SHIM_THREAD_LOCAL unsigned nesting;

SHIM_THREAD_LOCAL pending_new shim_pending_new;

/* The first call comes before there is a second thread, since making one allocates. It is false
   only within dlsym(), which copes with an allocation that fails. */
static bool is_resolved(void)
{
    static bool has_begun, is_done;
    if (!has_begun) {
        has_begun = true;
        ALLOCATOR_FUNCTIONS(RESOLVE)
        is_done = true;
    }
    return is_done;
}

static bool enter(void)
{
    if (!is_resolved()) {
        errno = ENOMEM;
        return false;
    }
    if (!nesting)
        shim_start();
    nesting++;
    return true;
}

/* operator new rounds a size up a little, and may allocate for other reasons too. */
static void *leave(void *block, size_t size, const void *caller)
{
    if (--nesting)
        return block;
    const pending_new pending = shim_pending_new;
    shim_pending_new.caller = NULL;
    if (pending.caller && size >= pending.size && size - pending.size <= pending.alignment)
        shim_report(block, pending.size, pending.caller);
    else
        shim_report(block, size, caller);
    return block;
}

SHIM_EXPORT void *malloc(size_t size)
{
    return enter() ? leave(next.malloc(size), size, SHIM_CALLER) : NULL;
}

SHIM_EXPORT void free(void *block)
{
    if (!block || !is_resolved())
        return;
    HDX_REPORT_FREE(block);
    next.free(block);
}

SHIM_EXPORT void *calloc(size_t count, size_t size)
{
    return enter() ? leave(next.calloc(count, size), count * size, SHIM_CALLER) : NULL;
}

/* The old block's end is reported first: afterwards, its address may be another thread's. */
static void *resize(void *block, size_t size, const void *caller)
{
    if (block)
        HDX_REPORT_FREE(block);
    return enter() ? leave(next.realloc(block, size), size, caller) : NULL;
}

SHIM_EXPORT void *realloc(void *block, size_t size)
{
    return resize(block, size, SHIM_CALLER);
}

SHIM_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    if (!__builtin_mul_overflow(count, size, &total))
        return resize(block, total, SHIM_CALLER);
    errno = ENOMEM;
    return NULL;
}

SHIM_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!enter())
        return ENOMEM;
    const int code = next.posix_memalign(block, alignment, size);
    (void)leave(code ? NULL : *block, size, SHIM_CALLER);
    return code;
}

SHIM_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    return enter() ? leave(next.aligned_alloc(alignment, size), size, SHIM_CALLER) : NULL;
}

SHIM_EXPORT void *memalign(size_t alignment, size_t size)
{
    return enter() ? leave(next.memalign(alignment, size), size, SHIM_CALLER) : NULL;
}

SHIM_EXPORT void *valloc(size_t size)
{
    return enter() ? leave(next.valloc(size), size, SHIM_CALLER) : NULL;
}

SHIM_EXPORT void *pvalloc(size_t size)
{
    return enter() ? leave(next.pvalloc(size), size, SHIM_CALLER) : NULL;
}
