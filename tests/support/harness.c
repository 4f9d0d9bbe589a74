#include "support/harness.h"

#include <malloc.h>
#include <stdlib.h>

hdx_error test_error;

static void *reallocate(void *context, void *block, size_t size)
{
    test_env *counted = context;
    if (size && ++counted->allocations == counted->failing_allocation)
        return NULL;
    counted->live_bytes -= malloc_usable_size(block);
    if (size == 0) {
        free(block);
        return NULL;
    }
    void *moved = realloc(block, size);
    if (!moved)
        abort();
    const size_t live = counted->live_bytes += malloc_usable_size(moved);
    if (live > counted->peak_bytes)
        counted->peak_bytes = live;
    return moved;
}

static void on_warning(void *context, const hdx_error *warning)
{
    test_env *counted = context;
    counted->warnings++;
    counted->last_warning = *warning;
}

const hdx_env *test_env_init(test_env *counted)
{
    *counted = (test_env){.env = {.size = sizeof(hdx_env),
                                  .context = counted,
                                  .reallocate = reallocate,
                                  .on_warning = on_warning}};
    return &counted->env;
}

uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return random_next(state) % bound;
}
