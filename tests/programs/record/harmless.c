/* A program that a recorder could harm. Its first argument names a scene. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define SITE __attribute__((noinline)) static void
#define REQUIRE(condition) ((condition) ? (void)0 : _exit(90))

static void *volatile kept;
static char **arguments;
static size_t lowest_caller = SIZE_MAX;

SITE site_small(void)
{
    const size_t here = (size_t)__builtin_frame_address(0);
    lowest_caller = here < lowest_caller ? here : lowest_caller;
    kept = malloc(7);
    kept = realloc(kept, 9);
}

SITE branch(unsigned bits, int levels)
{
    if (levels == 0)
        site_small();
    else if (bits & 1)
        branch(bits >> 1, levels - 1), kept = NULL;
    else
        branch(bits >> 1, levels - 1);
}

static void (*in_plugin)(void);

/* Every table of the recorder grows, and a module is new to it. */
static void at_the_bottom(void)
{
    in_plugin();
    for (unsigned bits = 0; bits < 20000; bits++)
        branch(bits, 15);
}

/* Prints how far below their callers the allocations have written. */
static void stack(void)
{
    enum {
        SIZE = 1 << 16
    };
    static unsigned char room[SIZE];
    static ucontext_t home, fiber;
    in_plugin = (void (*)(void))dlsym(dlopen(arguments[2], RTLD_NOW), "enter");
    memset(room, 0xa5, SIZE);
    REQUIRE(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = room, .ss_size = SIZE};
    fiber.uc_link = &home;
    makecontext(&fiber, at_the_bottom, 0);
    REQUIRE(swapcontext(&home, &fiber) == 0);
    size_t untouched = 0;
    while (room[untouched] == 0xa5)
        untouched++;
    printf("%zu\n", lowest_caller - (size_t)(room + untouched));
}

static atomic_bool is_walking, has_forked;

static int linger(struct dl_phdr_info *module, size_t size, void *unused)
{
    is_walking = true;
    while (!has_forked)
        usleep(1000);
    return 1;
}

static void *walk_modules(void *unused)
{
    dl_iterate_phdr(linger, NULL);
    return unused;
}

/* While another thread holds the loader's lock, this one and its child allocate. */
static void loader_lock(void)
{
    pthread_t walker;
    int status;
    REQUIRE(pthread_create(&walker, NULL, walk_modules, NULL) == 0);
    while (!is_walking)
        usleep(100);
    const pid_t child = fork();
    alarm(30);
    site_small();
    if (child == 0)
        _exit(0);
    has_forked = true;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0 && pthread_join(walker, NULL) == 0);
}

/* Prints what a program can see of its descriptors, its heap and the loader. */
static void visible(void)
{
    REQUIRE(!dlopen("./no-such-library.so", RTLD_NOW));
    const size_t before = mallinfo2().uordblks;
    for (unsigned bits = 0; bits < 2000; bits++)
        branch(bits, 11);
    const size_t after = mallinfo2().uordblks;
    printf("%zu %s\n", after - before, dlerror());
    printf("%d %d\n", !!dlsym(RTLD_DEFAULT, "mallocx"),
           !!dlsym(RTLD_DEFAULT, "_Znwm12__hot_cold_t"));
    for (int fd = 0; fd < 1024; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("%d ", fd);
}

SITE on_signal(int number)
{
    site_small();
    kept = NULL;
}

SITE realigned(size_t size)
{
    _Alignas(128) volatile char wide[128];
    volatile char varying[size];
    wide[0] = varying[0] = 1;
    REQUIRE(raise(SIGUSR1) == 0 && wide[0] == varying[0]);
}

/* A handler on a stack of its own, above a frame whose size varies. */
static void signals(void)
{
    static char room[1 << 16];
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = room, .ss_size = sizeof room}, NULL) == 0);
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
    realigned(strlen(arguments[1]));
}

/* It claims a frame that reaches far past the end of the stack. */
void lying(void (*callee)(void));
__asm__(".text\n.type lying, @function\nlying: .cfi_startproc\n"
        "sub $8, %rsp\n.cfi_def_cfa_offset 0x40000000\ncall *%rdi\nadd $8, %rsp\nret\n"
        ".cfi_endproc\n.size lying, . - lying");

/* Code that was made at run time has a frame pointer and no table. */
static void odd_frames(void)
{
    static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(memcpy(page, code, sizeof code), 4096, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void (*)(void)))page)(site_small);
    lying(site_small);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"stack", stack},
                  {"loader-lock", loader_lock},
                  {"visible", visible},
                  {"signals", signals},
                  {"odd-frames", odd_frames}};
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}
