/* C++'s operator new and operator delete, by their linkage names.

   Each passes its call on, so that whatever replaces one of them still works. Mostly that leads to
   malloc(), which then reports the size and the caller that the operator had. An allocator that
   has operators of its own, as jemalloc does, never gets there, so for those they report. */
#include "record-shim/shim.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct next_operator {
    const char *name;
    _Atomic(any_function) function; /* NULL if the program began without a C++ library */
    atomic_bool is_allocators_own;
    atomic_bool is_known;
} next_operator;

/* A C++ library that comes with dlopen() may go again, and its blocks are those of malloc(). So
   what the first look-up found holds for all operators. */
static bool has_operators(void)
{
    static atomic_int answer;
    if (!atomic_load(&answer))
        atomic_store(&answer, shim_next("_Znwm") ? 1 : -1);
    return atomic_load(&answer) > 0;
}

__attribute__((constructor)) static void look_for_operators(void)
{
    (void)has_operators();
}

static any_function function_of(next_operator *next)
{
    if (!atomic_load(&next->is_known)) {
        const any_function found = has_operators() ? shim_next(next->name) : NULL;
        atomic_store(&next->function, found);
        atomic_store(&next->is_allocators_own,
                     found && shim_same_module(found, shim_next("malloc")));
        atomic_store(&next->is_known, true);
    }
    return atomic_load(&next->function);
}

/* One operator may call another; the outer one knows the caller. */
static void begin_new(pending_new call)
{
    if (!shim_pending_new.caller)
        shim_pending_new = call;
}

static void *end_new(const next_operator *next, void *block)
{
    const pending_new call = shim_pending_new;
    shim_pending_new.caller = NULL;
    if (call.caller && atomic_load(&next->is_allocators_own))
        shim_report(block, call.size, call.caller);
    return block;
}

/* Gives the operator that is to allocate, or NULL if `*block` is the result. Without one to pass
   the call to, only a failure needs the caller's own C++ library, to throw. */
static any_function choose_new(next_operator *next, pending_new call, void **block)
{
    any_function function = function_of(next);
    *block = NULL;
    if (!function) {
        begin_new(call);
        *block = call.alignment > 1 ? aligned_alloc(call.alignment, call.size)
                                    : malloc(call.size ? call.size : 1);
        function = *block ? NULL : shim_next_for(call.caller, next->name);
    }
    if (function)
        begin_new(call);
    return function;
}

static any_function choose_delete(next_operator *next, void *block)
{
    const any_function function = function_of(next);
    if (!function)
        free(block);
    else if (block && atomic_load(&next->is_allocators_own))
        HDX_REPORT_FREE(block);
    return function;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define DEFINE_NEW(symbol, parameters, arguments, aligned_to)                                      \
    SHIM_EXPORT void *symbol parameters;                                                           \
    void *symbol parameters                                                                        \
    {                                                                                              \
        static next_operator next = {.name = #symbol};                                             \
        void *block;                                                                               \
        const any_function chosen =                                                                \
            choose_new(&next, (pending_new){SHIM_CALLER, size, aligned_to}, &block);               \
        return chosen ? end_new(&next, ((void *(*)parameters)chosen)arguments) : block;            \
    }

#define DEFINE_DELETE(symbol, parameters, arguments)                                               \
    SHIM_EXPORT void symbol parameters;                                                            \
    void symbol parameters                                                                         \
    {                                                                                              \
        static next_operator next = {.name = #symbol};                                             \
        const any_function chosen = choose_delete(&next, block);                                   \
        if (chosen)                                                                                \
            ((void(*) parameters)chosen) arguments;                                                \
    }

/* Every form, after the names of the plain new and delete. `tag` is a std::nothrow_t. */
#define DEFINE_OPERATORS(NEW, DELETE)                                                              \
    DEFINE_NEW(NEW, (size_t size), (size), 1)                                                      \
    DEFINE_NEW(NEW##RKSt9nothrow_t, (size_t size, void *tag), (size, tag), 1)                      \
    DEFINE_NEW(NEW##St11align_val_t, (size_t size, size_t align), (size, align), align)            \
    DEFINE_NEW(NEW##St11align_val_tRKSt9nothrow_t, (size_t size, size_t align, void *tag),         \
               (size, align, tag), align)                                                          \
    DEFINE_DELETE(DELETE, (void *block), (block))                                                  \
    DEFINE_DELETE(DELETE##m, (void *block, size_t size), (block, size))                            \
    DEFINE_DELETE(DELETE##RKSt9nothrow_t, (void *block, void *tag), (block, tag))                  \
    DEFINE_DELETE(DELETE##St11align_val_t, (void *block, size_t align), (block, align))            \
    DEFINE_DELETE(DELETE##mSt11align_val_t, (void *block, size_t size, size_t align),              \
                  (block, size, align))                                                            \
    DEFINE_DELETE(DELETE##St11align_val_tRKSt9nothrow_t, (void *block, size_t align, void *tag),   \
                  (block, align, tag))

DEFINE_OPERATORS(_Znwm, _ZdlPv)
DEFINE_OPERATORS(_Znam, _ZdaPv)

/* NOLINTEND(bugprone-macro-parentheses) */
