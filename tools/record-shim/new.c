/* C++'s operator new and operator delete, by their linkage names.

   Each passes its call on, so that whatever replaces one of them still works. Mostly that leads to
   malloc(), which then reports the size and the caller that the operator had. An allocator that
   has operators of its own, as jemalloc does, never gets there, so for those they report. */
#include "record-shim/symbols.h"

#include <stdlib.h>

typedef struct next_operator {
    any_function function; /* NULL if the program began without a C++ library */
    bool is_allocators_own;
} next_operator;

/* What __size_returning_new() gives. */
typedef struct sized_block {
    void *block;
    size_t size;
} sized_block;

/* One operator may call another; the outer one knows the caller. */
static void begin_new(pending_new call)
{
    if (!shim_this_thread.pending.caller)
        shim_this_thread.pending = call;
}

static void *end_new(const next_operator *next, void *block)
{
    const pending_new call = shim_this_thread.pending;
    shim_this_thread.pending.caller = NULL;
    if (block && call.caller && next->is_allocators_own && !shim_this_thread.nesting)
        hdx_recorder_report_alloc((uintptr_t)block, call.size, 0, call.caller);
    return block;
}

/* Gives the operator that is to allocate, or NULL if `*block` is the result. A C++ library that
   comes with dlopen() may go again, and its blocks are those of malloc(). So only a failure needs
   the caller's own, to throw. */
static inline any_function choose_new(const next_operator *next, const char *name, pending_new call,
                                      void **block)
{
    any_function function = shim_is_ready() ? next->function : NULL;
    *block = NULL;
    if (!function) {
        begin_new(call);
        *block = call.alignment > 1 ? aligned_alloc(call.alignment, call.size)
                                    : malloc(call.size ? call.size : 1);
        function = *block ? NULL : shim_next_for(call.caller, name);
    }
    if (function)
        begin_new(call);
    return function;
}

static inline any_function choose_delete(const next_operator *next, void *block)
{
    const any_function function = shim_is_ready() ? next->function : NULL;
    if (!function)
        free(block);
    else if (block && next->is_allocators_own)
        HDX_REPORT_FREE(block);
    return function;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* Every form, after the names of the plain new and delete. `tag` is a std::nothrow_t. */
#define FORMS_OF_NEW(EACH, NEW)                                                                    \
    EACH(NEW, (size_t size), (size), 1)                                                            \
    EACH(NEW##RKSt9nothrow_t, (size_t size, void *tag), (size, tag), 1)                            \
    EACH(NEW##St11align_val_t, (size_t size, size_t align), (size, align), align)                  \
    EACH(NEW##St11align_val_tRKSt9nothrow_t, (size_t size, size_t align, void *tag),               \
         (size, align, tag), align)

#define FORMS_OF_DELETE(EACH, DELETE)                                                              \
    EACH(DELETE, (void *block), (block))                                                           \
    EACH(DELETE##m, (void *block, size_t size), (block, size))                                     \
    EACH(DELETE##RKSt9nothrow_t, (void *block, void *tag), (block, tag))                           \
    EACH(DELETE##St11align_val_t, (void *block, size_t align), (block, align))                     \
    EACH(DELETE##mSt11align_val_t, (void *block, size_t size, size_t align), (block, size, align)) \
    EACH(DELETE##St11align_val_tRKSt9nothrow_t, (void *block, size_t align, void *tag),            \
         (block, align, tag))

#define EVERY_NEW(EACH) FORMS_OF_NEW(EACH, _Znwm) FORMS_OF_NEW(EACH, _Znam)
#define EVERY_DELETE(EACH) FORMS_OF_DELETE(EACH, _ZdlPv) FORMS_OF_DELETE(EACH, _ZdaPv)

#define DEFINE_NEW(symbol, parameters, arguments, aligned_to)                                      \
    static next_operator next##symbol;                                                             \
    SHIM_EXPORT void *symbol parameters;                                                           \
    void *symbol parameters                                                                        \
    {                                                                                              \
        void *block;                                                                               \
        const any_function chosen = choose_new(                                                    \
            &next##symbol, #symbol, (pending_new){SHIM_CALLER, size, aligned_to}, &block);         \
        return chosen ? end_new(&next##symbol, ((void *(*)parameters)chosen)arguments) : block;    \
    }

#define DEFINE_DELETE(symbol, parameters, arguments)                                               \
    static next_operator next##symbol;                                                             \
    SHIM_EXPORT void symbol parameters;                                                            \
    void symbol parameters                                                                         \
    {                                                                                              \
        const any_function chosen = choose_delete(&next##symbol, block);                           \
        if (chosen)                                                                                \
            ((void(*) parameters)chosen) arguments;                                                \
    }

EVERY_NEW(DEFINE_NEW)
EVERY_DELETE(DEFINE_DELETE)

/* The forms that clang calls with a hint. As with jemalloc's functions, a program may look for
   them, so the shim only stands in for those that are there. */
#define WITH_HINT(...) (__VA_ARGS__, uint8_t hint)
#define AND_HINT(...) (__VA_ARGS__, hint)

#define DEFINE_STAND_IN(type, symbol, parameters, arguments, aligned_to, block_of_result)          \
    static next_operator next##symbol;                                                             \
    static type our##symbol parameters                                                             \
    {                                                                                              \
        begin_new((pending_new){SHIM_CALLER, size, aligned_to});                                   \
        type result = ((type(*) parameters)next##symbol.function)arguments;                        \
        (void)end_new(&next##symbol, block_of_result);                                             \
        return result;                                                                             \
    }

#define DEFINE_HINTED(symbol, parameters, arguments, aligned_to)                                   \
    DEFINE_STAND_IN(void *, symbol##12__hot_cold_t, WITH_HINT parameters, AND_HINT arguments,      \
                    aligned_to, result)

#define EVERY_SIZE_RETURNING(EACH)                                                                 \
    EACH(__size_returning_new, (size_t size), (size), 1)                                           \
    EACH(__size_returning_new_aligned, (size_t size, size_t align), (size, align), align)          \
    EACH(__size_returning_new_hot_cold, (size_t size, uint8_t hint), (size, hint), 1)              \
    EACH(__size_returning_new_aligned_hot_cold, (size_t size, size_t align, uint8_t hint),         \
         (size, align, hint), align)

#define DEFINE_SIZE_RETURNING(symbol, parameters, arguments, aligned_to)                           \
    DEFINE_STAND_IN(sized_block, symbol, parameters, arguments, aligned_to, result.block)

EVERY_NEW(DEFINE_HINTED)
EVERY_SIZE_RETURNING(DEFINE_SIZE_RETURNING)

/* These lie in allocators, if anywhere. */
static any_function next_malloc, next_hinted_new;

static next_operator find(const char *name)
{
    const any_function found = shim_next(name);
    return (next_operator){found, shim_same_module(found, next_malloc) ||
                                      shim_same_module(found, next_hinted_new)};
}

#define FIND(symbol, ...) next##symbol = find(#symbol);

void shim_find_operators(void)
{
    if (!shim_next("_Znwm"))
        return;
    next_malloc = shim_next("malloc");
    next_hinted_new = shim_next("_Znwm12__hot_cold_t");
    EVERY_NEW(FIND)
    EVERY_DELETE(FIND)
}

static void stand_in(next_operator *next, const char *name, any_function ours)
{
    *next = (next_operator){shim_beside(next_hinted_new, name), next_ZdlPv.is_allocators_own};
    shim_redirect(name, next->function, ours, true);
}

#define STAND_IN(symbol, ...) stand_in(&next##symbol, #symbol, (any_function)our##symbol);
#define STAND_IN_HINTED(symbol, ...) STAND_IN(symbol##12__hot_cold_t, )

void shim_stand_in_hinted_new(void)
{
    EVERY_NEW(STAND_IN_HINTED)
    EVERY_SIZE_RETURNING(STAND_IN)
}

/* NOLINTEND(bugprone-macro-parentheses) */
