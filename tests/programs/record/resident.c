/* Holds 100 MB in the way that its argument names. */
#define _DEFAULT_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    SIZE = 100 * 1000 * 1000,
    PAGE = 4096,
    TINY = 8,
    LEAST_CHUNK = 32
};

static void *volatile kept;

static void touch(volatile char *start)
{
    for (size_t at = 0; at < SIZE; at += PAGE)
        start[at] = 1;
}

int main(int count, char **words)
{
    const char *way = words[count - 1];
    if (strcmp(way, "malloc") == 0) {
        touch(malloc(SIZE));
    } else if (strcmp(way, "tiny") == 0) {
        for (size_t i = 0; i < SIZE / LEAST_CHUNK / 2; i++)
            kept = malloc(TINY);
    } else if (strcmp(way, "shared") == 0) {
        touch(mmap(NULL, SIZE, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
        usleep(300 * 1000);
    } else {
        touch(mmap(NULL, SIZE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    }
    kept = malloc(1);
    _exit(0);
}
