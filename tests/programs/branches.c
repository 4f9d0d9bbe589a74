/* Allocates through many distinct stacks. Usage: branches SEED [PATHS [DUMPS]] */
#include <stdlib.h>
#include <string.h>

int __memprof_profile_dump(void); /* NOLINT(bugprone-reserved-identifier): the runtime's name */

static char *volatile last;

static inline __attribute__((always_inline)) void fill(size_t size)
{
    last = malloc(size);
    for (size_t i = 0; i < size; i += 3)
        last[i] = (char)i;
    free(last);
}

__attribute__((noinline)) static void descend(unsigned long path, int depth);

__attribute__((noinline)) static void left(unsigned long path, int depth)
{
    descend(path, depth);
}

__attribute__((noinline)) static void right(unsigned long path, int depth)
{
    descend(path, depth);
    last = NULL;
}

static void descend(unsigned long path, int depth)
{
    if (depth == 0)
        fill(8 + path % 90);
    else if (path % 3 == 0)
        left(path / 3, depth - 1);
    else if (path % 3 == 1)
        right(path / 3, depth - 1);
    else
        descend(path / 3, depth - 1);
}

int main(int argc, char **argv)
{
    unsigned long random = strtoul(argv[1], NULL, 10);
    const unsigned long paths = argc > 2 ? strtoul(argv[2], NULL, 10) : 60;
    unsigned long dumps = argc > 3 ? strtoul(argv[3], NULL, 10) : 1;
    for (;;) {
        for (unsigned long i = 0; i < paths; i++) {
            random = random * 6364136223846793005UL + 1442695040888963407UL;
            descend(random >> 20, paths > 1000 ? 13 : 4);
        }
        if (--dumps == 0)
            return 0;
        __memprof_profile_dump();
    }
}
