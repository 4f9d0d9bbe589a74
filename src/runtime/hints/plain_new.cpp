// The forms of operator new without a hint, for the static library alone. A link that took them
// from jemalloc's archive would get its operator delete too, which does not know a cold block.
// They are weak, and pass each call on to a shared library's operator if there is one.
extern "C" {
#include "runtime/hints/operators.h"
}

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

namespace
{

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

template <class Attempt> void *insist(Attempt attempt)
{
    for (;;) {
        if (void *block = attempt())
            return block;
        const std::new_handler handler = std::get_new_handler();
        if (!handler)
            throw std::bad_alloc();
        handler();
    }
}

void *allocate(size_t size)
{
    return insist([=] { return std::malloc(std::max<size_t>(size, 1)); });
}

void *allocate(size_t size, align_val_t align)
{
    return insist([=] {
        void *block = nullptr;
        const size_t alignment = std::max(static_cast<size_t>(align), sizeof block);
        return posix_memalign(&block, alignment, std::max<size_t>(size, 1)) == 0 ? block : nullptr;
    });
}

template <class... Arguments> void *allocate_array(Arguments... arguments)
{
    return operator new(arguments...);
}

template <bool is_array, class... Arguments> void *or_null(Arguments... arguments)
{
    try {
        return is_array ? operator new[](arguments...) : operator new(arguments...);
    } catch (...) {
        return nullptr;
    }
}

template <bool is_array> void *attempt(size_t size, const nothrow_t &)
{
    return or_null<is_array>(size);
}

template <bool is_array> void *attempt(size_t size, align_val_t align, const nothrow_t &)
{
    return or_null<is_array>(size, align);
}

// Each looks its successor up at its first call, which may come before any constructor here.
template <class... Arguments> struct Form {
    using Function = void *(*)(Arguments...);

    template <Function by_default> static void *call(const char *symbol, Arguments... arguments)
    {
        static std::atomic<Function> next;
        Function function = next.load(std::memory_order_relaxed);
        if (!function) {
            hdx_find_next_deletes();
            function = reinterpret_cast<Function>(hdx_next_operator(symbol));
            function = function ? function : by_default;
            next.store(function, std::memory_order_relaxed);
        }
        return function(arguments...);
    }
};

using Plain = Form<size_t>;
using Aligned = Form<size_t, align_val_t>;
using Quiet = Form<size_t, const nothrow_t &>;
using QuietAligned = Form<size_t, align_val_t, const nothrow_t &>;

} // namespace

#define REPLACEABLE HDX_OPERATOR __attribute__((weak))

// NOLINTBEGIN(misc-new-delete-overloads, cert-dcl54-cpp): delete.c has the other halves

REPLACEABLE void *operator new(size_t size)
{
    return Plain::call<allocate>("_Znwm", size);
}

REPLACEABLE void *operator new[](size_t size)
{
    return Plain::call<allocate_array>("_Znam", size);
}

REPLACEABLE void *operator new(size_t size, align_val_t align)
{
    return Aligned::call<allocate>("_ZnwmSt11align_val_t", size, align);
}

REPLACEABLE void *operator new[](size_t size, align_val_t align)
{
    return Aligned::call<allocate_array>("_ZnamSt11align_val_t", size, align);
}

REPLACEABLE void *operator new(size_t size, const nothrow_t &tag) noexcept
{
    return Quiet::call<attempt<false>>("_ZnwmRKSt9nothrow_t", size, tag);
}

REPLACEABLE void *operator new[](size_t size, const nothrow_t &tag) noexcept
{
    return Quiet::call<attempt<true>>("_ZnamRKSt9nothrow_t", size, tag);
}

REPLACEABLE void *operator new(size_t size, align_val_t align, const nothrow_t &tag) noexcept
{
    return QuietAligned::call<attempt<false>>("_ZnwmSt11align_val_tRKSt9nothrow_t", size, align,
                                              tag);
}

REPLACEABLE void *operator new[](size_t size, align_val_t align, const nothrow_t &tag) noexcept
{
    return QuietAligned::call<attempt<true>>("_ZnamSt11align_val_tRKSt9nothrow_t", size, align,
                                             tag);
}

// NOLINTEND(misc-new-delete-overloads, cert-dcl54-cpp)
