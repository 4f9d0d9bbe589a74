/* C has no linkage names, and its library calls back into the program. */
#include <stdlib.h>
#include <string.h>

static void *volatile kept;

static inline __attribute__((always_inline)) void take(size_t size)
{
    kept = malloc(size);
}

static int compare(const void *a, const void *b)
{
    take(8);
    return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) void descend(int depth)
{
    take((size_t)depth);
    if (depth > 0)
        descend(depth - 1);
    kept = calloc(1, 4);
}

int main(int count, char **words)
{
    int numbers[] = {3, count, 2};
    qsort(numbers, 3, sizeof *numbers, compare);
    descend(count + 2);
    kept = strdup(words[0]);
    return 0;
}
