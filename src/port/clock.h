/* A clock that never goes back. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t hdx_nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* In nanoseconds. Gives false, with errno set, if there is no clock. */
static inline bool hdx_read_clock(uint64_t *now)
{
    struct timespec time = {0};
    const bool has_clock = clock_gettime(CLOCK_MONOTONIC, &time) == 0;
    *now = hdx_nanoseconds(time);
    return has_clock;
}

static inline int64_t hdx_now_ms(void)
{
    uint64_t now;
    (void)hdx_read_clock(&now);
    return (int64_t)(now / 1000000);
}
