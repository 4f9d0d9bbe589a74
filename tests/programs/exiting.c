/* A process for `gather`: its counts depend on its argument. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

#ifdef LIBRARY
void LIBRARY(int rounds)
{
    for (int i = 0; i < rounds; i++)
        sink = i;
}
#else
__attribute__((weak)) void first(int rounds);
__attribute__((weak)) void second(int rounds);

__attribute__((noinline)) void step(int i)
{
    if (i % 3)
        sink = i;
}

/* A second argument is a number of children, all of which write under their parent's id. */
int main(int argc, char **argv)
{
    const int rounds = atoi(argv[1]) % 50, children = argc > 2 ? atoi(argv[2]) : 0;
    for (int i = 0; i < children && fork() != 0; i++)
        if (i >= 4)
            (void)wait(NULL);
    for (int i = 0; i < rounds; i++)
        step(i);
    if (first && second) {
        first(rounds);
        second(2 * rounds);
    }
    while (wait(NULL) > 0)
        continue;
    return 0;
}
#endif
