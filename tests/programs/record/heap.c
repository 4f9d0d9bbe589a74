/* A program whose heap the tests know at every moment. Its first argument names a scene. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : _exit(90))
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_SITE(name)                                                                          \
    __attribute__((noipa)) static void *name(size_t size)                                          \
    {                                                                                              \
        return kept = malloc(size);                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static _Thread_local void *volatile kept;
static char **arguments;

DEFINE_SITE(site_early)
DEFINE_SITE(site_table)
DEFINE_SITE(site_spike)
DEFINE_SITE(site_brief)
DEFINE_SITE(site_leak)

/* 5 MB, then 3 MB with a spike to 7 MB, and 1,000 bytes at the end. */
static void phases(void)
{
    void *early = site_early(5000000);
    usleep(100000);
    for (int i = 0; i < 10; i++)
        free(site_brief(100));
    free(early);
    void *table = site_table(3000000);
    site_leak(400);
    usleep(100000);
    free(site_spike(4000000));
    site_leak(600);
    usleep(100000);
    free(table);
}

static void forks(void)
{
    site_leak(1);
    const pid_t child = fork();
    free(site_spike(child ? 1000 : 2000));
    REQUIRE(!child || waitpid(child, NULL, 0) == child);
}

enum {
    THREADS = 4,
    BLOCKS = 20000
};

static pthread_barrier_t all_are_full;

static void *fill(void *blocks)
{
    for (int i = 0; i < BLOCKS; i++) {
        free(site_brief(8));
        ((void **)blocks)[i] = site_table(24);
    }
    site_leak(0);
    pthread_barrier_wait(&all_are_full);
    for (int i = 0; i < BLOCKS; i++)
        free(((void **)blocks)[i]);
    return NULL;
}

static void threads(void)
{
    static void *blocks[THREADS][BLOCKS];
    pthread_t all[THREADS];
    REQUIRE(pthread_barrier_init(&all_are_full, NULL, THREADS) == 0);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&all[i], NULL, fill, blocks[i]) == 0);
    for (int i = 0; i < THREADS; i++)
        REQUIRE(pthread_join(all[i], NULL) == 0);
}

static void failed_realloc(void)
{
    const volatile size_t huge = SIZE_MAX / 4;
    REQUIRE(!(kept = realloc(site_leak(12345), huge)));
    REQUIRE(!(kept = realloc(site_brief(99), 0)));
}

static void many_blocks(void)
{
    for (int i = 0; i < 100000; i++)
        site_leak(1);
}

__attribute__((noipa)) static void descend(int levels)
{
    if (levels)
        descend(levels - 1);
    else
        site_leak(1000);
    kept = NULL;
}

static void deep(void)
{
    descend(200);
    descend(20);
}

/* It allocates once for each line of its input, and answers. */
static void serve(void)
{
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1;) {
        site_leak(1000);
        REQUIRE(write(STDOUT_FILENO, &byte, 1) == 1);
    }
}

static void detach(void)
{
    REQUIRE(daemon(1, 1) == 0);
    serve();
}

/* It opens a library with the flags that it is given, and calls it from another directory. */
static void plugin(void)
{
    void *library = dlopen(arguments[2], (int)strtol(arguments[3], NULL, 10));
    REQUIRE(library && chdir("/") == 0);
    ((void (*)(void))dlsym(library, "enter"))();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"phases", phases},   {"forks", forks},
                  {"threads", threads}, {"failed-realloc", failed_realloc},
                  {"deep", deep},       {"many-blocks", many_blocks},
                  {"serve", serve},     {"detach", detach},
                  {"plugin", plugin}};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
