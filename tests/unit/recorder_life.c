/* The recorder's life: failing to initialize, ending, exit handlers, threads, fork and files. */
#include "support/recorded.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The linker sends these calls here, and the one that is named in `failing` fails. A sanitizer's
   runtime makes some of them too, before it is ready for instrumented code. */
static const char *failing;
static int exit_handlers;

#ifdef __clang__
#define UNWATCHED __attribute__((disable_sanitizer_instrumentation))
#else
#define UNWATCHED
#endif

#define FAILS(name) (failing && strcmp(failing, #name) == 0 && (errno = EIO))
#define WRAP(type, name, parameters, arguments, failure)                                           \
    type __real_##name parameters;                                                                 \
    UNWATCHED type __wrap_##name parameters                                                        \
    {                                                                                              \
        return FAILS(name) ? (failure) : __real_##name arguments;                                  \
    }

/* clang-format off */
WRAP(int, clock_gettime, (clockid_t clock, struct timespec *time), (clock, time), -1)
WRAP(int, madvise, (void *at, size_t size, int advice), (at, size, advice), -1)
WRAP(void *, mmap64, (void *at, size_t size, int access, int flags, int fd, off_t offset),
     (at, size, access, flags, fd, offset), MAP_FAILED)
WRAP(int, pthread_atfork, (void (*a)(void), void (*b)(void), void (*c)(void)), (a, b, c), ENOMEM)
/* clang-format on */

int __real_atexit(void (*handler)(void));
UNWATCHED int __wrap_atexit(void (*handler)(void))
{
    if (FAILS(atexit))
        return -1;
    exit_handlers++;
    return __real_atexit(handler);
}

static test_env counted;
static atomic_int ends;
static char path[64];

static hdx_status count_end(void *context, hdx_error *err)
{
    (void)context, (void)err;
    ends++;
    return HDX_OK;
}

static hdx_status init_with(hdx_status (*on_end)(void *, hdx_error *), bool end_at_exit)
{
    const hdx_recorder_options options = {.size = sizeof options,
                                          .env = test_env_init(&counted),
                                          .on_end = on_end,
                                          .end_at_exit = end_at_exit};
    return hdx_recorder_init(&options, &test_error);
}

/* A file without a name, which `path` leads to in this process and its children. */
static int make_file(off_t size)
{
    const int fd = memfd_create("recording", 0);
    cr_assert(fd >= 0 && ftruncate(fd, size) == 0);
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return fd;
}

static hdx_status start_in_file(void)
{
    return hdx_recorder_start(
        &(hdx_session_options){.size = sizeof(hdx_session_options), .file = path}, &test_error);
}

static uint64_t bytes_in(recorded profile)
{
    const uint64_t bytes = recorded_sum(&profile, "*", HDX_TOTAL_SIZE);
    recorded_free(&profile);
    return bytes;
}

static int status_of_child(void (*work)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        work();
        _exit(0);
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

static void make_every_call(void)
{
    hdx_recorder_push("late");
    hdx_recorder_annotate(1, "late");
    hdx_recorder_report_alloc(99, 1000, 1, NULL);
    hdx_recorder_report_access(99, 1);
    hdx_recorder_report_free(99);
    hdx_recorder_pop();
}

Test(recorder_life, installs_no_finalizer_when_a_step_of_initialization_fails)
{
    const char *const steps[] = {"clock_gettime", "mmap64", "madvise", "pthread_atfork", "atexit"};
    exit_handlers = 0;
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        failing = steps[i];
        const hdx_status status = init_with(count_end, true);
        failing = NULL;
        cr_assert(hdx_failed(status) && strstr(test_error.message, "cannot"), "%s", steps[i]);
        assert_status(hdx_recorder_start(NULL, &test_error), HDX_ERR_USAGE);
        make_every_call();
        assert_ok(hdx_recorder_end(&test_error));
        cr_assert(ends == 0 && exit_handlers == 0 && counted.live_bytes == 0, "%s", steps[i]);
    }
    assert_ok(init_with(count_end, true));
    assert_ok(init_with(NULL, true));
    assert_ok(hdx_recorder_end(&test_error));
    cr_assert(ends == 1 && exit_handlers == 1);
}

Test(recorder_life, keeps_the_last_session_when_a_step_of_starting_fails)
{
    assert_ok(init_with(NULL, false));
    assert_ok(hdx_recorder_start(NULL, &test_error));
    HDX_REPORT_ALLOC(1, 42);
    assert_ok(hdx_recorder_stop(&test_error));
    const size_t before = counted.live_bytes;
    for (size_t nth = 1; nth <= 2; nth++) {
        counted.failing_allocation = counted.allocations + nth;
        assert_status(hdx_recorder_start(NULL, &test_error), HDX_ERR_MEMORY);
    }
    const int fd = make_file(1 << 20);
    const char *const steps[] = {"mmap64", "madvise", "clock_gettime"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        failing = steps[i];
        const hdx_status status = start_in_file();
        failing = NULL;
        cr_assert_eq(status, HDX_ERR_IO, "%s", steps[i]);
    }
    cr_assert_eq(pwrite(fd, "a letter", 8, 0), 8);
    assert_status(start_in_file(), HDX_ERR_FORMAT);
    cr_assert_eq(ftruncate(fd, 0), 0);
    assert_status(start_in_file(), HDX_ERR_USAGE);
    cr_assert(!HDX_RECORDER_IS_RUNNING() && counted.live_bytes == before);
    cr_assert_eq(bytes_in(recorded_export(NULL)), 42);
}

Test(recorder_life, reports_at_the_stop_what_failed_in_a_report)
{
    assert_ok(init_with(NULL, false));
    assert_ok(hdx_recorder_start(NULL, &test_error));
    failing = "clock_gettime";
    HDX_REPORT_ALLOC(1, 2);
    failing = NULL;
    HDX_REPORT_ALLOC(2, 3);
    assert_status(hdx_recorder_stop(&test_error), HDX_ERR_IO);
    cr_assert(strstr(test_error.message, "clock"));
    assert_ok(hdx_recorder_stop(&test_error));
    cr_assert_eq(bytes_in(recorded_export(NULL)), 5);
}

static hdx_status fail_to_end(void *context, hdx_error *err)
{
    (void)count_end(context, err);
    return hdx_fail(err, HDX_ERR_IO, NULL, "the disk is full");
}

Test(recorder_life, ends_once_and_is_safe_afterwards)
{
    assert_ok(init_with(fail_to_end, false));
    assert_ok(hdx_recorder_start(NULL, &test_error));
    make_every_call();
    assert_status(hdx_recorder_end(&test_error), HDX_ERR_IO);
    cr_assert_str_eq(test_error.message, "the disk is full");
    assert_ok(hdx_recorder_end(&test_error));
    make_every_call();
    assert_ok(hdx_recorder_stop(&test_error));
    assert_ok(hdx_recorder_flush(&test_error));
    assert_status(hdx_recorder_start(NULL, &test_error), HDX_ERR_USAGE);
    assert_status(hdx_recorder_init(NULL, &test_error), HDX_ERR_USAGE);
    assert_status(hdx_recorder_export(NULL, NULL, NULL, &test_error), HDX_ERR_USAGE);
    cr_assert(ends == 1 && counted.live_bytes == 0);
}

static int saved_fd;

static int write_saved(void *context, const void *data, size_t size)
{
    (void)context;
    return write(saved_fd, data, size) == (ssize_t)size ? 0 : EIO;
}

static hdx_status save(void *context, hdx_error *err)
{
    (void)count_end(context, err);
    return hdx_recorder_save(&(hdx_destination){sizeof(hdx_destination), .write = write_saved},
                             err);
}

static void before_the_end(void)
{
    HDX_REPORT_ALLOC(2, 20);
}

static void after_the_end(void)
{
    make_every_call();
    _exit(hdx_recorder_end(NULL) == HDX_OK && ends == 1 && counted.live_bytes == 0 ? 0 : 1);
}

/* Exit handlers run in the opposite order. */
static void exit_with_handlers(void)
{
    if (atexit(after_the_end) == 0 && init_with(save, true) == HDX_OK &&
        atexit(before_the_end) == 0 && hdx_recorder_start(NULL, NULL) == HDX_OK)
        HDX_REPORT_ALLOC(1, 1);
    exit(2);
}

Test(recorder_life, records_from_an_exit_handler_and_ignores_a_later_one)
{
    saved_fd = make_file(0);
    cr_assert_eq(status_of_child(exit_with_handlers), 0);
    cr_assert_eq(bytes_in(recorded_convert(path)), 21);
}

static void allocate_and_die(void)
{
    HDX_REPORT_FREE(1);
    for (uint64_t address = 10; address < 5010; address++)
        HDX_REPORT_ALLOC(address, 2);
    (void)raise(SIGKILL);
}

Test(recorder_life, shares_a_file_with_a_child_that_is_killed)
{
    make_file(1 << 30);
    assert_ok(init_with(NULL, false));
    assert_ok(start_in_file());
    HDX_REPORT_ALLOC(1, 1);
    cr_assert_eq(WTERMSIG(status_of_child(allocate_and_die)), SIGKILL);
    HDX_REPORT_ALLOC(2, 100000);
    cr_assert_eq(bytes_in(recorded_export(NULL)), 100001);
    assert_ok(hdx_recorder_end(&test_error));
    cr_assert_eq(bytes_in(recorded_convert(path)), 110001);
}

static void allocate_and_save(void)
{
    HDX_REPORT_ALLOC(2, 20);
    _exit(save(NULL, NULL));
}

Test(recorder_life, gives_a_child_a_session_of_its_own)
{
    saved_fd = make_file(0);
    assert_ok(init_with(NULL, false));
    assert_ok(hdx_recorder_start(NULL, &test_error));
    HDX_REPORT_ALLOC(1, 1);
    cr_assert_eq(status_of_child(allocate_and_save), 0);
    cr_assert_eq(bytes_in(recorded_convert(path)), 20);
    cr_assert_eq(bytes_in(recorded_export(NULL)), 1);
}

Test(recorder_life, counts_what_a_full_file_drops)
{
    make_file(200000);
    assert_ok(init_with(NULL, false));
    assert_ok(start_in_file());
    for (uint64_t address = 1; address <= 10000; address++)
        HDX_REPORT_ALLOC(address, 1);
    const recorded profile = recorded_convert(path);
    const uint64_t dropped = profile.traits.tallies[HDX_TALLY_DROPPED_BYTES];
    cr_assert_gt(dropped, 0);
    cr_assert_eq(bytes_in(profile) + dropped, 10000);
}

Test(recorder_life, refuses_a_recording_that_was_cut_short)
{
    const hdx_destination nowhere = {.size = sizeof nowhere, .path = "/dev/null"};
    saved_fd = make_file(0);
    assert_ok(init_with(save, false));
    assert_ok(hdx_recorder_start(NULL, &test_error));
    for (uint64_t address = 1; address <= 3000; address++)
        HDX_REPORT_ALLOC(address, 1);
    assert_ok(hdx_recorder_end(&test_error));
    for (off_t size = lseek(saved_fd, 0, SEEK_END) - 1; size > 0; size -= 4099) {
        cr_assert_eq(ftruncate(saved_fd, size), 0);
        assert_status(hdx_recording_convert(path, &nowhere, NULL, NULL, &test_error),
                      HDX_ERR_CORRUPT);
        cr_assert_str_eq(test_error.file, path);
    }
}

enum {
    THREADS = 4
};

static atomic_bool is_over;
static _Atomic uint64_t rounds;

/* Each block of 8 bytes has one access, and an annotation unless the session began in between. */
static void *keep_allocating(void *unused)
{
    while (!is_over) {
        const uint64_t address = ++rounds;
        hdx_recorder_push("worker");
        hdx_recorder_annotate(address, "round");
        HDX_REPORT_ALLOC_FOR(address, address, 8);
        HDX_REPORT_ACCESS(address, 1);
        HDX_REPORT_FREE(address - 2);
        hdx_recorder_pop();
        sched_yield();
    }
    return unused;
}

static void *keep_switching(void *failures)
{
    for (uint32_t i = 0; i < 50; i++) {
        const hdx_session_options options = {.size = sizeof options, .sample_bytes = i % 2 * 16};
        *(atomic_int *)failures += hdx_recorder_start(&options, NULL) != HDX_OK;
        for (const uint64_t until = rounds + 20; rounds < until;)
            sched_yield();
        *(atomic_int *)failures += hdx_recorder_stop(NULL) != HDX_OK;
    }
    return NULL;
}

static void *end_recorder(void *failures)
{
    *(atomic_int *)failures += hdx_recorder_end(NULL) != HDX_OK;
    return NULL;
}

static void run_threads(pthread_t *threads, size_t count, void *(*work)(void *), void *argument)
{
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, work, argument), 0);
}

static void join_threads(const pthread_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        cr_assert_eq(pthread_join(threads[i], NULL), 0);
}

Test(recorder_life, starts_stops_exports_and_ends_while_threads_allocate)
{
    pthread_t workers[THREADS], controllers[2];
    atomic_int failures = 0;
    assert_ok(init_with(count_end, false));
    run_threads(workers, THREADS, keep_allocating, NULL);
    run_threads(controllers, 2, keep_switching, &failures);
    join_threads(controllers, 2);

    assert_ok(hdx_recorder_start(NULL, &test_error));
    for (const uint64_t until = rounds + 100; rounds < until;)
        sched_yield();
    recorded profile = recorded_export(NULL);
    const uint64_t count = recorded_sum(&profile, "*", HDX_ALLOC_COUNT);
    cr_assert_geq(count, 100 - THREADS);
    cr_assert_geq(recorded_sum(&profile, "worker;round;*", HDX_ALLOC_COUNT), count - THREADS);
    cr_assert_eq(bytes_in(profile), 8 * count);

    run_threads(controllers, 2, end_recorder, &failures);
    join_threads(controllers, 2);
    is_over = true;
    join_threads(workers, THREADS);
    cr_assert(failures == 0 && ends == 1 && counted.live_bytes == 0);
}
