#include "launch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    SHELL_SIGNAL_BASE = 128,
    MAX_INHERITED_CHILDREN = 64
};

/* In seconds. */
#define LEAST_PAUSE 0.002
#define MOST_PAUSE 0.5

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

/* A shell may leave children to what it becomes, such as that of "2> >(tee log)". */
typedef struct children {
    pid_t items[MAX_INHERITED_CHILDREN];
    size_t count;
} children;

static bool is_among(const children *known, pid_t process)
{
    for (size_t i = 0; i < known->count; i++)
        if (known->items[i] == process)
            return true;
    return false;
}

/* A running child of this process that is not among `known`, or 0. */
static pid_t find_child(const children *known)
{
    siginfo_t info;
    DIR *all = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0 ? opendir("/proc") : NULL;
    pid_t found = 0;
    for (const struct dirent *entry; all && !found && (entry = readdir(all));) {
        found = (pid_t)strtol(entry->d_name, NULL, 10);
        found = is_among(known, found) ? 0 : found;
        if (found && waitid(P_PID, (id_t)found, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
            found = 0;
    }
    if (all)
        (void)closedir(all);
    return found;
}

static double seconds_now(void)
{
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Gives a signal, or 0 or less after a tick, a look at the memory or an interruption. The looks
   become rarer as the run goes on. */
static int wait_for_signal(launch *run, const sigset_t *watched, double began, double *next_tick,
                           siginfo_t *info)
{
    const double now = seconds_now();
    if (run->interval > 0 && now >= *next_tick) {
        run->tick(run->context);
        *next_tick = seconds_now() + run->interval;
        return 0;
    }
    double left = fmin(LEAST_PAUSE + (now - began) / 8, MOST_PAUSE);
    left = run->interval > 0 ? fmin(left, *next_tick - now) : left;
    return sigtimedwait(watched, info, &(struct timespec){.tv_nsec = (long)(left * 1e9)});
}

/* Tells whether the program itself has ended by now. */
static bool reap(launch *run, const children *inherited, bool has_ended)
{
    int status;
    struct rusage usage;
    for (pid_t ended; (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        run->wait_status = ended == run->process && !has_ended ? status : run->wait_status;
        has_ended |= ended == run->process;
        const uint64_t peak = (uint64_t)usage.ru_maxrss << 10;
        if (!is_among(inherited, ended) && peak > run->memory.peak)
            run->memory.peak = peak;
    }
    return has_ended;
}

static void supervise(launch *run, const sigset_t *watched, const children *inherited)
{
    const double began = seconds_now();
    double next_tick = began + run->interval;
    for (bool has_ended = false, follows = run->follows;;) {
        has_ended = reap(run, inherited, has_ended);
        run->survivor = has_ended ? find_child(inherited) : 0;
        if (has_ended && !(follows && run->survivor))
            break;
        resident_look_at(&run->memory, has_ended ? run->survivor : run->process);
        siginfo_t info;
        const int number = wait_for_signal(run, watched, began, &next_tick, &info);
        if (number == SIGINT || number == SIGTERM || number == SIGHUP)
            follows &= !has_ended;
        if (number > 0 && !has_ended && is_to_pass_on(&info, run->process) &&
            kill(run->process, number) != 0)
            console_say("warning: cannot pass on signal %d: %s", number, strerror(errno));
    }
    /* What ended the program may have been sent to this process too, which has work left. */
    while (sigtimedwait(watched, NULL, &(struct timespec){0}) > 0)
        continue;
}

/* As a subreaper, this process becomes the parent of all that the program leaves running. */
bool launch_run(const char *path, char **argv, launch *run)
{
    const sigset_t watched = watched_signals();
    children inherited = {0};
    for (pid_t child; inherited.count < MAX_INHERITED_CHILDREN && (child = find_child(&inherited));)
        inherited.items[inherited.count++] = child;
    sigset_t mask;
    (void)sigemptyset(&mask);
    int code = signal(SIGCHLD, SIG_DFL) == SIG_ERR ||
                       sigprocmask(SIG_BLOCK, &watched, &mask) != 0 ||
                       prctl(PR_SET_CHILD_SUBREAPER, 1) != 0
                   ? errno
                   : start(path, argv, &mask, &run->process);
    if (!code)
        supervise(run, &watched, &inherited);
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
