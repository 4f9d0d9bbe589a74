/* The malloc family, twice: for the search of the whole program, and for a library that was opened
   with RTLD_DEEPBIND, whose search finds libc's own first. */
#include "record-shim/symbols.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* Those that give a block: each with its parameters, its arguments and the size. */
#define SIMPLE_FUNCTIONS(EACH)                                                                     \
    EACH(malloc, (size_t size), (size), size)                                                      \
    EACH(calloc, (size_t count, size_t size), (count, size), count *size)                          \
    EACH(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)                  \
    EACH(memalign, (size_t alignment, size_t size), (alignment, size), size)                       \
    EACH(valloc, (size_t size), (size), size)                                                      \
    EACH(pvalloc, (size_t size), (size), size)

#define ALL_FUNCTIONS(EACH)                                                                        \
    SIMPLE_FUNCTIONS(EACH) EACH(free, , , ) EACH(realloc, , , ) EACH(posix_memalign, , , )

#define DECLARE(name, ...) __typeof__(name) *name;

typedef struct allocator {
    ALL_FUNCTIONS(DECLARE)
} allocator;

static allocator next, libc;

static void *no_memory(void)
{
    errno = ENOMEM;
    return NULL;
}

#define DEFINE(name, parameters, arguments, bytes)                                                 \
    SHIM_EXPORT void *name parameters                                                              \
    {                                                                                              \
        return shim_enter() ? shim_leave(next.name arguments, bytes, SHIM_CALLER) : no_memory();   \
    }                                                                                              \
    static void *in_libc_##name parameters                                                         \
    {                                                                                              \
        return shim_enter() ? shim_leave(libc.name arguments, bytes, SHIM_CALLER) : no_memory();   \
    }

SIMPLE_FUNCTIONS(DEFINE)

static inline void release(const allocator *with, void *block)
{
    if (!block || !shim_is_ready())
        return;
    HDX_REPORT_FREE(block);
    with->free(block);
}

SHIM_EXPORT void free(void *block)
{
    release(&next, block);
}

static void in_libc_free(void *block)
{
    release(&libc, block);
}

/* For a size of 0, NULL means that the block was freed. */
static inline void *resize(const allocator *with, void *block, size_t size, const void *caller)
{
    const uintptr_t aside = shim_set_aside(block);
    if (!shim_enter())
        return no_memory();
    void *resized = with->realloc(block, size);
    shim_end_resize(aside, block, resized || !size);
    return shim_leave(resized, size, caller);
}

SHIM_EXPORT void *realloc(void *block, size_t size)
{
    return resize(&next, block, size, SHIM_CALLER);
}

static void *in_libc_realloc(void *block, size_t size)
{
    return resize(&libc, block, size, SHIM_CALLER);
}

/* libc's own calls realloc(). */
SHIM_EXPORT void *reallocarray(void *block, size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? no_memory()
                                                       : resize(&next, block, total, SHIM_CALLER);
}

static inline int align(const allocator *with, void **block, size_t alignment, size_t size,
                        const void *caller)
{
    if (!shim_enter())
        return ENOMEM;
    const int code = with->posix_memalign(block, alignment, size);
    (void)shim_leave(code ? NULL : *block, size, caller);
    return code;
}

SHIM_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    return align(&next, block, alignment, size, SHIM_CALLER);
}

static int in_libc_posix_memalign(void **block, size_t alignment, size_t size)
{
    return align(&libc, block, alignment, size, SHIM_CALLER);
}

#define FIND(name, ...) next.name = (__typeof__(name) *)shim_next(#name);

void shim_find_malloc(void){ALL_FUNCTIONS(FIND)}

#define STAND_IN(name, ...)                                                                        \
    libc.name = (__typeof__(name) *)shim_beside(neighbour, #name);                                 \
    shim_redirect(#name, (any_function)libc.name, (any_function)in_libc_##name, false);

void shim_stand_in_libc(void)
{
    const any_function neighbour = shim_next("gnu_get_libc_version");
    ALL_FUNCTIONS(STAND_IN)
}

/* NOLINTEND(bugprone-macro-parentheses) */
