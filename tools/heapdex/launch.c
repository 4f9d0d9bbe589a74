#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SHELL_SIGNAL_BASE = 128
};

/* Those that this process treats otherwise than it was told to, and of them the ones that it was
   told to ignore. */
static const int altered_signals[] = {SIGPIPE, SIGXFSZ, SIGCHLD};
static sigset_t ignored_at_start;

#define ALTERED_COUNT (sizeof altered_signals / sizeof *altered_signals)

/* It must run before console_start(). */
__attribute__((constructor)) static void note_ignored_signals(void)
{
    (void)sigemptyset(&ignored_at_start);
    for (size_t i = 0; i < ALTERED_COUNT; i++) {
        struct sigaction action;
        if (sigaction(altered_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            (void)sigaddset(&ignored_at_start, altered_signals[i]);
    }
}

/* Gives 0 or an errno value. */
static int check_runnable(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(about.st_mode) ? EISDIR : 0;
}

static bool search_path(const char *name, char path[PATH_MAX])
{
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/bin:/usr/bin";; folder++) {
        const int length = (int)strcspn(folder, ":");
        if (snprintf(path, PATH_MAX, "%.*s%s/%s", length, folder, length ? "" : ".", name) <
                PATH_MAX &&
            check_runnable(path) == 0)
            return true;
        folder += length;
        if (!*folder)
            return false;
    }
}

bool launch_find(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/')) {
        const bool fits = snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
        const int code = fits ? check_runnable(path) : ENAMETOOLONG;
        if (code)
            console_say("%s: cannot run: %s", name, strerror(code));
        return code == 0;
    }
    if (search_path(name, path))
        return true;
    console_say("%s: cannot run: not found in PATH", name);
    return false;
}

static bool lacks_interpreter(int fd)
{
    ElfW(Ehdr) header;
    if (pread(fd, &header, sizeof header, 0) != (ssize_t)sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof(ElfW(Phdr)))
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        ElfW(Phdr) segment;
        const off_t offset = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != (ssize_t)sizeof segment ||
            segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

bool launch_is_static(const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool is_static = lacks_interpreter(fd);
    (void)close(fd);
    return is_static;
}

/* All but those that stop a job, which must stop this process too. */
static sigset_t watched_signals(void)
{
    sigset_t set;
    (void)sigfillset(&set);
    (void)sigdelset(&set, SIGTSTP);
    (void)sigdelset(&set, SIGTTIN);
    (void)sigdelset(&set, SIGTTOU);
    return set;
}

/* In the child. It gives up the handlers before the mask, and returns only with errno set. */
static void become_program(const char *path, char **argv, const sigset_t *mask)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            (void)signal(number, SIG_DFL);
    }
    for (size_t i = 0; i < ALTERED_COUNT; i++) {
        const int number = altered_signals[i];
        if (signal(number, sigismember(&ignored_at_start, number) ? SIG_IGN : SIG_DFL) == SIG_ERR)
            return;
    }
    /* SIGKILL is the one signal that only the kernel can pass on. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && sigprocmask(SIG_SETMASK, mask, NULL) == 0)
        (void)execvp(path, argv);
}

/* Gives 0 or an errno value. The pipe closes unwritten if exec() succeeds. */
static int start(const char *path, char **argv, const sigset_t *mask, pid_t *process)
{
    int pipe_ends[2], code = 0;
    if (pipe2(pipe_ends, O_CLOEXEC) != 0)
        return errno;
    *process = fork();
    if (*process == 0) {
        become_program(path, argv, mask);
        code = errno;
        _exit(write(pipe_ends[1], &code, sizeof code) > 0 ? EXIT_FAILED : EXIT_USAGE);
    }
    code = *process < 0 ? errno : 0;
    (void)close(pipe_ends[1]);
    if (!code && read(pipe_ends[0], &code, sizeof code) > 0)
        (void)waitpid(*process, NULL, 0);
    (void)close(pipe_ends[0]);
    return code;
}

/* A terminal signals the whole job, so the program has those already; but it tells only the leader
   of a session that it has hung up. */
static bool is_to_pass_on(const siginfo_t *info, pid_t process)
{
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_code <= 0 && info->si_pid != process;
}

/* Gives 0 or an errno value. */
static int supervise(pid_t process, const sigset_t *watched, int *wait_status)
{
    for (pid_t ended; (ended = waitpid(process, wait_status, WNOHANG)) != process;) {
        siginfo_t info;
        if (ended < 0)
            return errno;
        if (sigwaitinfo(watched, &info) > 0 && is_to_pass_on(&info, process) &&
            kill(process, info.si_signo) != 0)
            console_say("warning: cannot pass on signal %d: %s", info.si_signo, strerror(errno));
    }
    /* What ended the program may have been sent to this process too, which has work left. */
    while (sigtimedwait(watched, NULL, &(struct timespec){0}) > 0)
        continue;
    return 0;
}

bool launch_run(const char *path, char **argv, pid_t *process, int *wait_status)
{
    const sigset_t watched = watched_signals();
    sigset_t mask;
    (void)sigemptyset(&mask);
    int code = signal(SIGCHLD, SIG_DFL) == SIG_ERR || sigprocmask(SIG_BLOCK, &watched, &mask) != 0
                   ? errno
                   : start(path, argv, &mask, process);
    if (!code)
        code = supervise(*process, &watched, wait_status);
    if (sigprocmask(SIG_SETMASK, &mask, NULL) != 0 && !code)
        code = errno;
    if (code)
        console_say("%s: cannot run: %s", argv[0], strerror(code));
    return code == 0;
}

int launch_pass_on(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    const int number = WTERMSIG(wait_status);
    sigset_t only;
    (void)sigemptyset(&only);
    (void)sigaddset(&only, number);
    (void)signal(number, SIG_DFL);
    /* A core of this process would replace the program's. */
    if (prctl(PR_SET_DUMPABLE, 0) == 0 && sigprocmask(SIG_UNBLOCK, &only, NULL) == 0)
        (void)raise(number);
    return SHELL_SIGNAL_BASE + number;
}
