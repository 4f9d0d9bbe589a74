/* Every form of operator delete. Each frees a cold block, and passes any other on to the operator
   that the program would have had. They are weak, so that a program's own come first. */
#include "runtime/hints/cold.h"
#include "runtime/hints/operators.h"

#include <dlfcn.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* Each with its parameters, its arguments, and what the standard makes it do by default. */
#define FORMS(EACH, DELETE, BLOCK, ALIGNED_BLOCK)                                                  \
    EACH(DELETE, (void *block), (block), BLOCK)                                                    \
    EACH(DELETE##m, (void *block, size_t size), (block, size), ((void)size, DELETE(block)))        \
    EACH(DELETE##RKSt9nothrow_t, (void *block, void *tag), (block, tag),                           \
         ((void)tag, DELETE(block)))                                                               \
    EACH(DELETE##St11align_val_t, (void *block, size_t align), (block, align), ALIGNED_BLOCK)      \
    EACH(DELETE##mSt11align_val_t, (void *block, size_t size, size_t align), (block, size, align), \
         ((void)size, DELETE##St11align_val_t(block, align)))                                      \
    EACH(DELETE##St11align_val_tRKSt9nothrow_t, (void *block, size_t align, void *tag),            \
         (block, align, tag), ((void)tag, DELETE##St11align_val_t(block, align)))

#define EVERY_DELETE(EACH)                                                                         \
    FORMS(EACH, _ZdlPv, free(block), ((void)align, free(block)))                                   \
    FORMS(EACH, _ZdaPv, _ZdlPv(block), _ZdlPvSt11align_val_t(block, align))

#define DECLARE(symbol, parameters, ...) HDX_OPERATOR __attribute__((weak)) void symbol parameters;

/* Of null pointers. */
static _Thread_local __attribute__((tls_model("initial-exec"))) unsigned arrivals;

#define DEFINE(symbol, parameters, arguments, by_default)                                          \
    static void default##symbol parameters                                                         \
    {                                                                                              \
        by_default;                                                                                \
    }                                                                                              \
    static void(*next##symbol) parameters = default##symbol;                                       \
    void symbol parameters                                                                         \
    {                                                                                              \
        if (hdx_is_cold_block(block))                                                              \
            hdx_cold_delete(block);                                                                \
        else if (__builtin_expect(!block, 0))                                                      \
            arrivals++;                                                                            \
        else                                                                                       \
            __atomic_load_n(&next##symbol, __ATOMIC_RELAXED) arguments;                            \
    }

EVERY_DELETE(DECLARE)
EVERY_DELETE(DEFINE)

void *hdx_next_operator(const char *symbol)
{
    void *found = dlsym(RTLD_NEXT, symbol);
    while (!found && dlerror())
        continue;
    return found;
}

#define FIND(symbol, parameters, ...)                                                              \
    found.data = hdx_next_operator(#symbol);                                                       \
    if (found.data)                                                                                \
        __atomic_store_n(&next##symbol, (void(*) parameters)found.function, __ATOMIC_RELAXED);

/* With a C++ library that is linked statically there are none. */
__attribute__((constructor)) void hdx_find_next_deletes(void)
{
    union {
        void *data;
        void (*function)(void);
    } found;
    EVERY_DELETE(FIND)
}

#define TRY(symbol, parameters, arguments, ...)                                                    \
    {                                                                                              \
        void(*volatile bound) parameters = symbol;                                                 \
        const unsigned before = arrivals;                                                          \
        bound arguments;                                                                           \
        all_do &= arrivals != before;                                                              \
    }

/* Any operator delete takes a null pointer. */
bool hdx_deletes_come_here(void)
{
    void *const block = NULL, *const tag = &arrivals;
    const size_t size = 1, align = 64;
    bool all_do = true;
    EVERY_DELETE(TRY)
    return all_do;
}

/* NOLINTEND(bugprone-macro-parentheses) */
