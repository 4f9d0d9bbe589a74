#include "runtime/record/state.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t hdx_recorder_session;
hdx_recorder hdx_the_recorder;
HDX_THREAD_LOCAL hdx_thread hdx_this_thread;

static hdx_recorder *const recorder = &hdx_the_recorder;

#define LANES HDX_COUNT_OF(recorder->lanes)
#define REPORT_LOCKS (LANES + HDX_COUNT_OF(recorder->shards))

static hdx_lock *report_lock(size_t index)
{
    return index < LANES ? &recorder->lanes[index].lock : &recorder->shards[index - LANES].lock;
}

void hdx_note_failure(int code, const char *action)
{
    const char *none = NULL;
    if (atomic_compare_exchange_strong(&recorder->failed_action, &none, action))
        atomic_store(&recorder->failure, code);
}

void hdx_hold_reports(void)
{
    for (size_t i = 0; i < REPORT_LOCKS; i++)
        hdx_take_lock(report_lock(i));
}

void hdx_admit_reports(void)
{
    for (size_t i = REPORT_LOCKS; i-- > 0;)
        hdx_unlock(report_lock(i));
}

void hdx_publish_session(void)
{
    if (recorder->session.options.sample_bytes)
        hdx_blocks_reset_census();
    atomic_store(&recorder->sample_bytes, recorder->session.options.sample_bytes);
    atomic_store(&recorder->has_accesses, false);
    recorder->process = getpid();
    __atomic_store_n(&hdx_recorder_session, ++recorder->session_count, __ATOMIC_RELEASE);
}

/* It leaves the locks, which a late report may be waiting for. */
static void empty_lanes_and_shards(bool can_free)
{
    for (hdx_lane *lane = recorder->lanes; lane < recorder->lanes + LANES; lane++) {
        hdx_unwinder_free(can_free ? lane->unwinder : NULL);
        lane->unwinder = NULL;
    }
    for (size_t i = 0; i < HDX_COUNT_OF(recorder->shards); i++) {
        hdx_shard *shard = &recorder->shards[i];
        hdx_free(&recorder->env, can_free ? (void *)shard->buckets : NULL);
        memset((void *)&shard->buckets, 0, sizeof *shard - offsetof(hdx_shard, buckets));
    }
}

void hdx_withdraw_session(void)
{
    __atomic_store_n(&hdx_recorder_session, 0, __ATOMIC_RELEASE);
    empty_lanes_and_shards(true);
    hdx_session_stop(&recorder->session);
}

/* Tells whether none was held: only then is nothing half changed. */
static bool free_locks(void)
{
    bool was_idle = !recorder->control;
    recorder->control = 0;
    for (size_t i = 0; i < REPORT_LOCKS; i++) {
        was_idle &= !*report_lock(i);
        *report_lock(i) = 0;
    }
    return was_idle;
}

/* The child's session begins with its first report: most children only call exec(). */
static void renew(void)
{
    const bool is_whole = free_locks();
    empty_lanes_and_shards(is_whole);
    if (!HDX_RECORDER_IS_RUNNING()) {
        if (!is_whole)
            memset(&recorder->session, 0, sizeof recorder->session);
    } else if (hdx_session_renew(&recorder->session, is_whole) == HDX_OK) {
        hdx_publish_session();
    } else {
        hdx_note_failure(ENOMEM, "start a session after fork()");
        __atomic_store_n(&hdx_recorder_session, 0, __ATOMIC_RELEASE);
    }
}

void hdx_take_over(void)
{
    atomic_int *owner = atomic_load(&recorder->owner);
    int expected = HDX_OWNED_BY_PARENT;
    if (atomic_compare_exchange_strong(owner, &expected, HDX_BEING_TAKEN_OVER)) {
        const int saved_errno = errno;
        const bool was_inside = hdx_this_thread.is_inside;
        hdx_this_thread.is_inside = true;
        renew();
        hdx_this_thread.is_inside = was_inside;
        errno = saved_errno;
        atomic_store(owner, HDX_OWNED);
    }
    for (unsigned turns = 0; atomic_load(owner) != HDX_OWNED; turns++)
        hdx_pause(turns);
}

/* An earlier handler may have allocated, and so have begun the child's session already. */
static void after_fork_in_child(void)
{
    if (!HDX_RECORDER_IS_RUNNING() || recorder->process != getpid())
        atomic_store(atomic_load(&recorder->owner), HDX_OWNED_BY_PARENT);
}

static hdx_status map_owner(hdx_error *err)
{
    atomic_int *owner =
        mmap(NULL, sizeof *owner, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (owner == MAP_FAILED)
        return hdx_fail_system(err, errno, NULL, "map a page");
    atomic_store(owner, HDX_OWNED);
    atomic_store(&recorder->owner, owner);
    return HDX_OK;
}

hdx_status hdx_watch_forks(hdx_error *err)
{
    static bool has_handler;
    if (has_handler)
        return HDX_OK;
    if (!atomic_load(&recorder->owner))
        HDX_TRY(map_owner(err));
    if (madvise(atomic_load(&recorder->owner), sizeof(atomic_int), MADV_WIPEONFORK) != 0 &&
        errno != EINVAL)
        return hdx_fail_system(err, errno, NULL, "mark a page for fork()");
    const int code = pthread_atfork(NULL, NULL, after_fork_in_child);
    has_handler = code == 0;
    return code ? hdx_fail_system(err, code, NULL, "install a fork handler") : HDX_OK;
}
