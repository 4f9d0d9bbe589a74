/* A few allocation contexts, with inlined frames and recursion: a profile small enough to damage
   at every byte. */
#include <stdlib.h>
#include <string.h>

static char *volatile kept;

static inline __attribute__((always_inline)) void fill(size_t size)
{
    kept = malloc(size);
    memset(kept, 1, size);
    free(kept);
}

static __attribute__((noinline)) void descend(size_t depth)
{
    fill(8 * depth + 8);
    if (depth > 0)
        descend(depth - 1);
}

int main(int argc, char **argv)
{
    fill(100);
    descend(argc > 1 ? 2 + strtoul(argv[1], NULL, 10) : 2);
    return 0;
}
