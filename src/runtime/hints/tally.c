#include "runtime/hints/tally.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool hdx_is_tallying = true;

static struct {
    uint64_t calls[UINT8_MAX + 1], bytes[UINT8_MAX + 1];
    uint64_t refusals;
} tally;

void hdx_tally_hint(uint8_t hint, size_t size, bool was_refused)
{
    __atomic_fetch_add(&tally.calls[hint], 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally.bytes[hint], size, __ATOMIC_RELAXED);
    __atomic_fetch_add(&tally.refusals, was_refused, __ATOMIC_RELAXED);
}

static void forget_parents_hints(void)
{
    memset(&tally, 0, sizeof tally);
}

__attribute__((constructor(101))) static void read_environment(void)
{
    const char *setting = secure_getenv("HEAPDEX_HINTS_REPORT");
    hdx_is_tallying = setting && setting[0] && strcmp(setting, "0") != 0;
    if (hdx_is_tallying)
        (void)pthread_atfork(NULL, NULL, forget_parents_hints);
}

/* By the values that clang passes unless told otherwise. */
static const char *name_of(unsigned hint)
{
    if (hint < 128)
        return "cold";
    if (hint == 222)
        return "ambiguous";
    return hint > 222 ? "hot" : "not cold";
}

__attribute__((destructor(101))) static void print_tally(void)
{
    bool has_any = false;
    for (unsigned hint = 0; hint <= UINT8_MAX && hdx_is_tallying; hint++) {
        const uint64_t calls = __atomic_load_n(&tally.calls[hint], __ATOMIC_RELAXED);
        if (calls)
            (void)fprintf(stderr, "heapdex-hints: %s (%u): %" PRIu64 " call%s, %" PRIu64 " bytes\n",
                          name_of(hint), hint, calls, calls == 1 ? "" : "s",
                          __atomic_load_n(&tally.bytes[hint], __ATOMIC_RELAXED));
        has_any |= calls != 0;
    }
    if (hdx_is_tallying && !has_any)
        (void)fputs("heapdex-hints: no allocation had a hint\n", stderr);
    if (hdx_is_tallying && tally.refusals)
        (void)fprintf(stderr,
                      "heapdex-hints: %" PRIu64 " cold calls got ordinary memory: another operator "
                      "delete comes before this library's, or there was no room\n",
                      tally.refusals);
}
