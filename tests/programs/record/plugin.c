/* A library. Builds with another NAME and SIZE have the same addresses, but other stack frames. */
#include <stdlib.h>

#ifndef NAME
#define NAME site_plugin
#define SIZE 1000
#endif

static void *volatile kept;

__attribute__((noinline)) static void NAME(void)
{
    volatile char frame[SIZE];
    frame[0] = 0;
    kept = malloc(SIZE);
    frame[1] = frame[0];
}

void enter(void)
{
    NAME();
    free(kept);
}
