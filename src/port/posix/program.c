#include "port/program.h"

#include "port/posix/unix.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 2,
    SHELL_SIGNAL_BASE = 128,
    WAIT_STEP_MS = 2
};

extern char **environ; /* NOLINT(readability-redundant-declaration): only glibc and musl do */

static atomic_int interrupted_by, child;
static sigset_t newly_ignored;

void hdx_die_of_interrupt(void)
{
    const int number = atomic_load(&interrupted_by);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void on_alarm(int number)
{
    (void)number;
    hdx_die_of_interrupt();
}

/* A terminal signals the whole job, so the child has those already. Work that is stuck in a read or
   a write never asks whether it is interrupted: the alarm ends it. */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
    (void)context;
    const int running = atomic_load(&child), code = errno;
    if (running && (info->si_pid || number != SIGINT))
        (void)kill(running, number);
    if (!running) {
        atomic_store(&interrupted_by, number);
        (void)signal(SIGALRM, on_alarm);
        (void)alarm(GRACE_SECONDS);
    }
    errno = code;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void hdx_program_start(void)
{
    /* A file that took the number of a closed stream would get our messages. */
    for (int fd = 0; fd < HDX_STANDARD_STREAMS; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            hdx_unix_plug_stream(fd);

    static const int unwanted[] = {SIGPIPE, SIGXFSZ}, interrupts[] = {SIGINT, SIGTERM, SIGHUP};
    (void)sigemptyset(&newly_ignored);
    for (size_t i = 0; i < sizeof unwanted / sizeof *unwanted; i++)
        if (signal(unwanted[i], SIG_IGN) != SIG_IGN)
            (void)sigaddset(&newly_ignored, unwanted[i]);
    const struct sigaction action = {.sa_sigaction = on_interrupt,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < sizeof interrupts / sizeof *interrupts; i++)
        if (!is_ignored(interrupts[i])) /* as nohup asks */
            (void)sigaction(interrupts[i], &action, NULL);
}

bool hdx_is_interrupted(void)
{
    return atomic_load(&interrupted_by) != 0;
}

void hdx_ignore_interrupts(void)
{
    (void)signal(SIGINT, SIG_IGN);
    (void)signal(SIGTERM, SIG_IGN);
}

bool hdx_is_terminal(int fd)
{
    return isatty(fd);
}

unsigned hdx_terminal_width(int fd)
{
    struct winsize window;
    return ioctl(fd, TIOCGWINSZ, &window) == 0 ? window.ws_col : 0;
}

int hdx_make_private_directory(const char *parent, char path[HDX_MAX_PATH])
{
    if (snprintf(path, HDX_MAX_PATH, "%s/heapdex-XXXXXX", parent) >= HDX_MAX_PATH)
        return ENAMETOOLONG;
    return mkdtemp(path) ? 0 : errno;
}

int hdx_remove_directory(const char *path)
{
    return rmdir(path) == 0 ? 0 : errno;
}

/* The child gets the signals as this process got them. Until its id is known, they wait. */
static int spawn(char *const *argv, posix_spawnattr_t *how)
{
    sigset_t all, mask;
    (void)sigfillset(&all);
    (void)sigprocmask(SIG_BLOCK, &all, &mask);
    (void)posix_spawnattr_setsigmask(how, &mask);
    (void)posix_spawnattr_setsigdefault(how, &newly_ignored);
    (void)posix_spawnattr_setflags(how, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    pid_t process;
    const int code = posix_spawnp(&process, argv[0], NULL, how, argv, environ);
    atomic_store(&child, code ? 0 : process);
    (void)sigprocmask(SIG_SETMASK, &mask, NULL);
    return code;
}

int hdx_start_child(char *const *argv, const char *name, const char *value)
{
    if (setenv(name, value, true) != 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR)
        return errno;
    posix_spawnattr_t how;
    int code = posix_spawnattr_init(&how);
    if (code == 0) {
        code = spawn(argv, &how);
        (void)posix_spawnattr_destroy(&how);
    }
    return code;
}

bool hdx_wait_for_child(unsigned milliseconds, int *exit_status)
{
    const int64_t deadline = hdx_now_ms() + milliseconds;
    int status = 0;
    while (waitpid(atomic_load(&child), &status, WNOHANG) == 0) {
        if (hdx_now_ms() >= deadline)
            return false;
        hdx_sleep_ms(WAIT_STEP_MS);
    }
    atomic_store(&child, 0);
    *exit_status = WIFSIGNALED(status) ? SHELL_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

void hdx_sleep_ms(unsigned milliseconds)
{
    (void)poll(NULL, 0, (int)milliseconds);
}
