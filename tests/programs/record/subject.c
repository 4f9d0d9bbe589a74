/* A program to record. Its first argument names a scene, and each function whose name begins with
   site_ allocates an amount that the tests know. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void
#define REQUIRE(condition) ((condition) ? (void)0 : _exit(90))

static void *_Atomic kept;
static char **arguments;

static void use(void *block)
{
    kept = block;
    free(block);
}

SITE site_malloc(void)
{
    for (size_t size = 0; size < 100; size++)
        use(malloc(size));
}

SITE site_calloc(void)
{
    use(calloc(7, 11));
}

SITE site_realloc(void)
{
    void *block = NULL;
    for (size_t size = 1; size <= 1 << 20; size *= 2)
        block = kept = realloc(block, size);
    use(reallocarray(block, 3, 5));
}

SITE site_aligned(void)
{
    void *block;
    REQUIRE(posix_memalign(&block, 256, 1) == 0 && (uintptr_t)block % 256 == 0);
    use(block);
    use(aligned_alloc(64, 640));
    use(memalign(32, 20));
    use(valloc(3000));
    use(pvalloc(50000));
}

SITE site_failing(void)
{
    volatile size_t huge = SIZE_MAX / 2;
    void *block;
    REQUIRE(!(kept = malloc(huge)) && errno == ENOMEM);
    REQUIRE(!(kept = calloc(huge, 4)) && !(kept = reallocarray(NULL, huge, 4)));
    REQUIRE(posix_memalign(&block, 3, 8) == EINVAL);
}

SITE site_leak(size_t size)
{
    errno = EDOM;
    kept = malloc(size);
    REQUIRE(*(volatile int *)&errno == EDOM);
}

SITE site_thread(void)
{
    for (int i = 0; i < 5000; i++)
        free(atomic_exchange(&kept, realloc(malloc(10), 30)));
}

static void family(void)
{
    site_malloc();
    site_calloc();
    site_realloc();
    site_aligned();
    site_failing();
    site_leak(12345);
}

static void *run_thread(void *unused)
{
    site_thread();
    return unused;
}

static void threads(void)
{
    pthread_t all[8];
    for (int i = 0; i < 8; i++)
        REQUIRE(pthread_create(&all[i], NULL, run_thread, NULL) == 0);
    for (int i = 0; i < 8; i++)
        REQUIRE(pthread_join(all[i], NULL) == 0);
}

/* Prints where each library's function was. */
static void plugins(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        REQUIRE(library);
        void (*enter)(void) = (void (*)(void))dlsym(library, "enter");
        printf("%p\n", (void *)enter);
        enter();
        REQUIRE(dlclose(library) == 0);
    }
}

static void *visit_plugin(void *library)
{
    use(malloc(1));
    void (*enter)(void) = (void (*)(void))dlsym(library, "enter");
    printf("%p\n", (void *)enter);
    enter();
    return NULL;
}

/* The same, each from a thread that has so far allocated only in the program. */
static void plugin_threads(void)
{
    for (char **path = arguments + 2; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        pthread_t visitor;
        REQUIRE(library && pthread_create(&visitor, NULL, visit_plugin, library) == 0);
        REQUIRE(pthread_join(visitor, NULL) == 0 && dlclose(library) == 0);
    }
}

SITE site_child(void)
{
    use(malloc(7));
}

static void wait_for(pid_t child)
{
    int status;
    if (child == 0) {
        alarm(30);
        site_child();
        _exit(0);
    }
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* _Fork() runs no handlers. */
static void forks(void)
{
    site_leak(1000);
    wait_for(fork());
    wait_for(_Fork());
    const pid_t child = fork();
    if (child == 0) {
        free(kept);
        wait_for(fork());
    }
    wait_for(child);
    site_calloc();
}

static void *keep_unwinding(void *unused)
{
    for (;;) {
        use(malloc(1));
        pthread_testcancel();
    }
    return unused;
}

static void busy_forks(void)
{
    pthread_t all[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&all[i], NULL, keep_unwinding, NULL) == 0);
    for (int i = 0; i < 40; i++)
        wait_for(fork());
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_cancel(all[i]) == 0 && pthread_join(all[i], NULL) == 0);
}

static atomic_bool is_closing;

static void *close_library(void *library)
{
    is_closing = true;
    REQUIRE(dlclose(library) == 0);
    return NULL;
}

static void closing_forks(void)
{
    for (int i = 0; i < 100; i++) {
        pthread_t closer;
        REQUIRE(pthread_create(&closer, NULL, close_library, dlopen(arguments[2], RTLD_NOW)) == 0);
        while (!atomic_exchange(&is_closing, false))
            sched_yield();
        wait_for(fork());
        REQUIRE(pthread_join(closer, NULL) == 0);
    }
}

static void execs(void)
{
    site_leak(1000);
    REQUIRE(chdir("/") == 0);
    execl("/proc/self/exe", "subject", "family", NULL);
    _exit(90);
}

static void exit_handler(void)
{
    site_calloc();
}

/* The second argument is a signal to raise, or less than 0 for _exit(), or 0 for exit(). */
static void ends(void)
{
    const int number = (int)strtol(arguments[2], NULL, 10);
    site_leak(1000);
    REQUIRE(atexit(exit_handler) == 0 && usleep(50000) == 0);
    if (number < 0)
        _exit(-number);
    REQUIRE(raise(number) == 0);
    exit(3);
}

static void waits(void)
{
    site_leak(1000);
    REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6);
    for (;;)
        pause();
}

static int descend(int depth)
{
    volatile char page[5000];
    page[0] = (char)depth;
    site_child();
    return (depth ? descend(depth - 1) : 0) + page[0];
}

/* As a daemon does. Its files must stay as they are, however much is unwound. */
static void descriptors(void)
{
    site_leak(1);
    closefrom(3);
    for (int fd = 3; fd <= 4; fd++)
        REQUIRE(open(arguments[2], O_RDWR) == fd);
    (void)descend(20);
    threads();
    REQUIRE(lseek(3, 0, SEEK_CUR) == 0 && lseek(4, 0, SEEK_CUR) == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"family", family},
                  {"threads", threads},
                  {"plugins", plugins},
                  {"plugin-threads", plugin_threads},
                  {"forks", forks},
                  {"busy-forks", busy_forks},
                  {"execs", execs},
                  {"ends", ends},
                  {"waits", waits},
                  {"descriptors", descriptors},
                  {"closing-forks", closing_forks}};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
