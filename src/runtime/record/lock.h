/* A lock for work that takes less time than falling asleep does. All zeros is a free one. It is a
   plain word, so that a child of fork() can see that it was taken, and free it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/single_threaded.h>

#define HDX_CACHE_LINE 64

typedef uint64_t hdx_lock;

static inline bool hdx_is_locked(const hdx_lock *lock)
{
    return __atomic_load_n(lock, __ATOMIC_RELAXED) != 0;
}

static inline bool hdx_try_lock(hdx_lock *lock)
{
    if (!__libc_single_threaded)
        return !__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE);
    __atomic_store_n(lock, 1, __ATOMIC_RELAXED);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

/* One turn of a wait that has lasted `turns`. It is no point of cancellation, and keeps errno. */
void hdx_pause(unsigned turns);

static inline void hdx_take_lock(hdx_lock *lock)
{
    for (unsigned turns = 0; __builtin_expect(!hdx_try_lock(lock), 0);)
        while (hdx_is_locked(lock))
            hdx_pause(turns++);
}

static inline void hdx_unlock(hdx_lock *lock)
{
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}
