/* Two allocation sites, whose sizes follow the number of the run. */
#include <stdlib.h>

static void *volatile kept;

__attribute__((noinline)) static void allocate(size_t size)
{
    kept = malloc(size);
    free(kept);
}

int main(int argc, char **argv)
{
    const size_t run = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    allocate(100 * run);
    kept = calloc(run, 8);
    free(kept);
    return 0;
}
