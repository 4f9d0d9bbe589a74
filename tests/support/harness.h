/* What every unit test needs: checked calls, a counting allocator and seeded random numbers. */
#pragma once

#include "base/env.h"

#include <criterion/criterion.h>
#include <stdatomic.h>

/* Each test runs in a process of its own, so one error struct serves all. */
extern hdx_error test_error;

#define assert_status(call, expected)                                                              \
    do {                                                                                           \
        const hdx_status got_status = (call);                                                      \
        if (got_status != (expected))                                                              \
            cr_assert_fail("%s gave \"%s\": %s", #call, hdx_status_text(got_status),               \
                           test_error.message);                                                    \
    } while (0)
#define assert_ok(call) assert_status(call, HDX_OK)

/* Criterion's own assertions are too slow for a loop of millions. */
#define assert_quietly(condition)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            cr_assert_fail("%s", #condition);                                                      \
    } while (0)

/* An environment that counts what goes through its allocator and its warning hook. */
typedef struct test_env {
    hdx_env env;
    atomic_size_t live_bytes, peak_bytes, allocations;
    size_t failing_allocation; /* counted from 1; 0 for none */
    size_t warnings;
    hdx_error last_warning;
} test_env;

/* Resets `counted` and gives its `env`. */
const hdx_env *test_env_init(test_env *counted);

/* SplitMix64. */
uint64_t random_next(uint64_t *state);
uint64_t random_below(uint64_t *state, uint64_t bound);
