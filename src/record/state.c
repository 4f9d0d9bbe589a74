#include "record/state.h"

#include "record/unwind.h"

#include <errno.h>
#include <sys/mman.h>

uint64_t hdx_recorder_session;
/* The lock is held for less time than it takes to fall asleep, so a thread spins first. */
hdx_recorder hdx_the_recorder = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
HDX_THREAD_LOCAL hdx_thread hdx_this_thread;

static hdx_recorder *const recorder = &hdx_the_recorder;

bool hdx_succeeded(int code, const char *action)
{
    const char *none = NULL;
    if (code != 0 && atomic_compare_exchange_strong(&recorder->failed_action, &none, action))
        atomic_store(&recorder->failure, code);
    return code == 0;
}

bool hdx_enter(hdx_visit *visit)
{
    if (hdx_this_thread.is_inside)
        return false;
    visit->saved_errno = errno;
    hdx_this_thread.is_inside =
        hdx_succeeded(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit->cancel_state),
                      "hold off cancellation");
    return hdx_this_thread.is_inside;
}

void hdx_leave(const hdx_visit *visit)
{
    hdx_this_thread.is_inside = false;
    errno = visit->saved_errno;
    int ours;
    (void)hdx_succeeded(pthread_setcancelstate(visit->cancel_state, &ours), "allow cancellation");
}

bool hdx_lock(void)
{
    return hdx_succeeded(pthread_mutex_lock(&recorder->lock), "take the recorder's lock");
}

void hdx_unlock(void)
{
    (void)hdx_succeeded(pthread_mutex_unlock(&recorder->lock), "release the recorder's lock");
}

bool hdx_lock_session(uint64_t number)
{
    if (!number || !hdx_lock())
        return false;
    if (__atomic_load_n(&hdx_recorder_session, __ATOMIC_RELAXED) == number)
        return true;
    hdx_unlock();
    return false;
}

void hdx_publish_session(void)
{
    atomic_store(&recorder->sample_bytes, recorder->session.options.sample_bytes);
    atomic_store(&recorder->max_depth, recorder->session.options.max_depth);
    atomic_store(&recorder->has_accesses, false);
    atomic_store(&recorder->modules_seen, 0);
    __atomic_store_n(&hdx_recorder_session, ++recorder->session_count, __ATOMIC_RELEASE);
    atomic_store(recorder->is_own, 1);
}

static void renew_session(void)
{
    const hdx_status status = hdx_session_renew(&recorder->session, NULL);
    if (hdx_succeeded(status == HDX_OK ? 0 : ENOMEM, "start a session after fork()"))
        hdx_publish_session();
    else
        __atomic_store_n(&hdx_recorder_session, 0, __ATOMIC_RELEASE);
}

static void renew_in_child(uint64_t inherited)
{
    hdx_visit visit;
    const bool has_entered = hdx_enter(&visit);
    if (hdx_lock_session(inherited)) {
        if (!atomic_load(recorder->is_own))
            renew_session();
        hdx_unlock();
    }
    if (has_entered)
        hdx_leave(&visit);
}

uint64_t hdx_running_session(void)
{
    const uint64_t number = __atomic_load_n(&hdx_recorder_session, __ATOMIC_ACQUIRE);
    if (number && !atomic_load(recorder->is_own))
        renew_in_child(number);
    return number ? __atomic_load_n(&hdx_recorder_session, __ATOMIC_ACQUIRE) : 0;
}

/* Other handlers may allocate while this thread holds the lock, so it counts as inside. */
static void before_fork(void)
{
    hdx_thread *thread = &hdx_this_thread;
    if (thread->is_inside)
        return;
    thread->holds_gate = hdx_gate_enter_alone();
    thread->is_inside = thread->holds_lock = hdx_lock();
}

static void after_fork(void)
{
    hdx_thread *thread = &hdx_this_thread;
    if (thread->holds_lock) {
        hdx_unlock();
        thread->is_inside = false;
    }
    if (thread->holds_gate)
        (void)hdx_succeeded(hdx_gate_leave(), "open the gate");
    thread->holds_gate = thread->holds_lock = false;
}

/* The child's session begins with its first report: most children only call exec(). */
static void after_fork_in_child(void)
{
    atomic_store(recorder->is_own, 0);
    hdx_gate_reset_in_child();
    hdx_this_thread.holds_gate = false;
    after_fork();
}

static hdx_status map_mark(hdx_error *err)
{
    const size_t size = sizeof *recorder->is_own;
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return hdx_fail_system(err, errno, NULL, "map a page");
    recorder->is_own = page;
    return HDX_OK;
}

hdx_status hdx_watch_forks(hdx_error *err)
{
    static bool has_handlers;
    if (has_handlers)
        return HDX_OK;
    if (!recorder->is_own)
        HDX_TRY(map_mark(err));
    if (madvise(recorder->is_own, sizeof *recorder->is_own, MADV_WIPEONFORK) != 0 &&
        errno != EINVAL)
        return hdx_fail_system(err, errno, NULL, "mark a page for fork()");
    const int code = pthread_atfork(before_fork, after_fork, after_fork_in_child);
    has_handlers = code == 0;
    return code ? hdx_fail_system(err, code, NULL, "install fork handlers") : HDX_OK;
}
