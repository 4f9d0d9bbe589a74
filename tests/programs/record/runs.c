/* Allocates in runs from one call at one depth, by two ways that differ only far up the stack. */
#include <stdlib.h>

#define APART __attribute__((noinline))

static void *volatile kept;

APART void descend(int depth, size_t size)
{
    if (depth)
        descend(depth - 1, size);
    else
        free(kept = malloc(size));
}

APART void left(int depth)
{
    descend(depth, 1);
}

APART void right(int depth)
{
    descend(depth, 1000);
}

int main(void)
{
    for (int depth = 0; depth < 100; depth += 11)
        for (int turn = 0; turn < 100; turn++)
            (turn / 10 % 2 ? left : right)(depth);
    return 0;
}
