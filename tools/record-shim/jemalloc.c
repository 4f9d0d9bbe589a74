/* jemalloc's own functions. Programs look for them to learn whether they have jemalloc, so the shim
   must not define them. It stands in for those that are there. */
#include "record-shim/symbols.h"

static struct {
    void *(*mallocx)(size_t size, int flags);
    void *(*rallocx)(void *block, size_t size, int flags);
    size_t (*xallocx)(void *block, size_t size, size_t extra, int flags);
    void (*dallocx)(void *block, int flags);
    void (*sdallocx)(void *block, size_t size, int flags);
} next;

static void *our_mallocx(size_t size, int flags)
{
    return shim_enter() ? shim_leave(next.mallocx(size, flags), size, SHIM_CALLER) : NULL;
}

static void *our_rallocx(void *block, size_t size, int flags)
{
    const uintptr_t aside = shim_set_aside(block);
    (void)shim_enter();
    void *resized = next.rallocx(block, size, flags);
    shim_end_resize(aside, block, resized != NULL);
    return shim_leave(resized, size, SHIM_CALLER);
}

/* It resizes in place, and gives the size that the block then has. */
static size_t our_xallocx(void *block, size_t size, size_t extra, int flags)
{
    (void)shim_enter();
    const size_t result = next.xallocx(block, size, extra, flags);
    (void)shim_leave(result >= size ? block : NULL, result - size < extra ? result : size + extra,
                     SHIM_CALLER);
    return result;
}

static void our_dallocx(void *block, int flags)
{
    HDX_REPORT_FREE(block);
    next.dallocx(block, flags);
}

static void our_sdallocx(void *block, size_t size, int flags)
{
    HDX_REPORT_FREE(block);
    next.sdallocx(block, size, flags);
}

#define STAND_IN(name)                                                                             \
    next.name = (__typeof__(next.name))shim_beside(first, #name);                                  \
    shim_redirect(#name, (any_function)next.name, (any_function)our_##name, true)

void shim_stand_in_jemalloc(void)
{
    const any_function first = shim_next("mallocx");
    STAND_IN(mallocx);
    STAND_IN(rallocx);
    STAND_IN(xallocx);
    STAND_IN(dallocx);
    STAND_IN(sdallocx);
}
