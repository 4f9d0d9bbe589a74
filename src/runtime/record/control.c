/* The recorder's life: initializing, sessions, export and the end. */
#include "base/output.h"
#include "runtime/record/pages.h"
#include "runtime/record/state.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static hdx_recorder *const recorder = &hdx_the_recorder;

typedef hdx_status (*locked_step)(void *argument, hdx_error *err);

static hdx_status take_failure(hdx_error *err)
{
    const char *action = atomic_exchange(&recorder->failed_action, NULL);
    return action ? hdx_fail_system(err, atomic_load(&recorder->failure), NULL, action) : HDX_OK;
}

/* Meanwhile the thread cannot be cancelled, and what it allocates is not recorded. */
static hdx_status under_lock(locked_step step, void *argument, hdx_error *err)
{
    if (hdx_this_thread.is_inside)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "the recorder was called from within itself");
    const int saved_errno = errno;
    int cancel_state;
    (void)pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    hdx_this_thread.is_inside = true;
    hdx_own_recorder();
    hdx_take_lock(&recorder->control);
    const hdx_status status = step(argument, err);
    hdx_unlock(&recorder->control);
    hdx_this_thread.is_inside = false;
    (void)pthread_setcancelstate(cancel_state, &cancel_state);
    errno = saved_errno;
    return status;
}

static bool is_running(void)
{
    return HDX_RECORDER_IS_RUNNING();
}

static hdx_status refuse_if_ended(hdx_error *err)
{
    if (recorder->phase != HDX_PHASE_ENDED)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_USAGE, NULL, "the recorder has ended");
}

/* Nobody is left to hear of a failure but `on_end` itself. */
static void end_at_exit(void)
{
    if (getpid() == recorder->first_process)
        (void)hdx_recorder_end(NULL);
}

/* The exit handler comes last, since it cannot be taken back. */
static hdx_status initialize(void *options, hdx_error *err)
{
    if (recorder->phase != HDX_PHASE_NEW)
        return refuse_if_ended(err);
    HDX_TRY(hdx_options_copy(&recorder->options, sizeof recorder->options, options, err));
    HDX_TRY(hdx_env_copy(&recorder->env, recorder->options.env, err));
    recorder->env.is_cancelled = NULL;
    if (!recorder->env.reallocate)
        recorder->env.reallocate = hdx_reallocate_pages;
    uint64_t now;
    if (!hdx_read_clock(&now))
        return hdx_fail_system(err, errno, NULL, "read the clock");
    HDX_TRY(hdx_watch_forks(err));
    recorder->first_process = getpid();
    if (recorder->options.end_at_exit && atexit(end_at_exit) != 0)
        return hdx_fail(err, HDX_ERR_MEMORY, NULL, "cannot install an exit handler");
    recorder->phase = HDX_PHASE_READY;
    return HDX_OK;
}

hdx_status hdx_recorder_init(const hdx_recorder_options *options, hdx_error *err)
{
    if (!HDX_CAN_UNWIND)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "cannot walk the stacks of this processor");
    return under_lock(initialize, (void *)options, err);
}

/* If the new session cannot be opened, the last one can still be exported. */
static hdx_status start(void *options, hdx_error *err)
{
    HDX_TRY(refuse_if_ended(err));
    if (recorder->phase == HDX_PHASE_NEW)
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "call hdx_recorder_init() before a session");
    if (is_running())
        return HDX_OK;
    hdx_session fresh;
    hdx_status status = hdx_session_open(&recorder->env, options, &fresh, err);
    if (status == HDX_OK)
        status = hdx_session_close(&recorder->session, err);
    if (status != HDX_OK) {
        (void)hdx_session_close(&fresh, NULL);
        return status;
    }
    recorder->session = fresh;
    hdx_publish_session();
    return HDX_OK;
}

hdx_status hdx_recorder_start(const hdx_session_options *options, hdx_error *err)
{
    return under_lock(start, (void *)options, err);
}

/* With reports held. */
static void mark_time(void)
{
    uint64_t now;
    if (hdx_read_clock(&now))
        recorder->session.entry->last_seen_at = now;
    else
        hdx_note_failure(errno, "read the clock");
}

static hdx_status stop(void *unused, hdx_error *err)
{
    (void)unused;
    if (is_running()) {
        hdx_hold_reports();
        mark_time();
        recorder->session.entry->flags |= HDX_SESSION_STOPPED;
        hdx_withdraw_session();
        hdx_admit_reports();
    }
    return take_failure(err);
}

hdx_status hdx_recorder_stop(hdx_error *err)
{
    return under_lock(stop, NULL, err);
}

static hdx_status flush(void *unused, hdx_error *err)
{
    (void)unused;
    if (is_running()) {
        hdx_hold_reports();
        mark_time();
        hdx_admit_reports();
    }
    return hdx_journal_sync(&recorder->session.journal, err);
}

hdx_status hdx_recorder_flush(hdx_error *err)
{
    return under_lock(flush, NULL, err);
}

static hdx_status begin_to_end(void *is_first, hdx_error *err)
{
    if (recorder->phase != HDX_PHASE_READY)
        return HDX_OK;
    recorder->phase = HDX_PHASE_ENDED;
    *(bool *)is_first = true;
    const hdx_status stopped = stop(NULL, err);
    const hdx_status flushed = flush(NULL, stopped == HDX_OK ? err : NULL);
    return stopped == HDX_OK ? flushed : stopped;
}

static hdx_status release(void *unused, hdx_error *err)
{
    (void)unused;
    return hdx_session_close(&recorder->session, err);
}

/* Each step is taken whatever came of those before, and the first failure is the result. */
hdx_status hdx_recorder_end(hdx_error *err)
{
    bool is_first = false;
    hdx_status status = under_lock(begin_to_end, &is_first, err);
    if (!is_first)
        return status;
    hdx_error problem = {0};
    const hdx_recorder_options *options = &recorder->options;
    problem.status = options->on_end ? options->on_end(options->context, &problem) : HDX_OK;
    if (status == HDX_OK && problem.status != HDX_OK)
        status = hdx_error_copy(err, &problem);
    const hdx_status released = under_lock(release, NULL, status == HDX_OK ? err : NULL);
    return status == HDX_OK ? released : status;
}

static hdx_status copy_recording(void *copy, hdx_error *err)
{
    if (!recorder->session.entry) {
        HDX_TRY(refuse_if_ended(err));
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "no session has been recorded");
    }
    hdx_hold_reports();
    if (is_running())
        mark_time();
    const hdx_status status = hdx_journal_copy(&recorder->session.journal, copy, err);
    hdx_admit_reports();
    return status;
}

/* Converting takes long, so it works on a copy while the session goes on. */
hdx_status hdx_recorder_export_with(hdx_recording_converter convert,
                                    const hdx_destination *destination,
                                    const hdx_recording_options *options,
                                    hdx_recording_summary *summary, hdx_error *err)
{
    hdx_buffer copy = {.env = &recorder->env};
    hdx_status status = under_lock(copy_recording, &copy, err);
    if (status == HDX_OK)
        status = convert(copy.data, copy.size, destination, options, summary, err);
    hdx_buffer_free(&copy);
    return status;
}

static hdx_status write_as_it_is(const void *data, size_t size, const hdx_destination *destination,
                                 const hdx_recording_options *options,
                                 hdx_recording_summary *summary, hdx_error *err)
{
    (void)options, (void)summary;
    hdx_output *output = NULL;
    HDX_TRY(hdx_output_open(&recorder->env, destination, HDX_OUTPUT_STREAM, &output, err));
    const hdx_status status = hdx_sink_write(hdx_output_sink(output), (hdx_bytes){data, size}, err);
    return hdx_output_close(output, status, err);
}

hdx_status hdx_recorder_save(const hdx_destination *destination, hdx_error *err)
{
    return hdx_recorder_export_with(write_as_it_is, destination, NULL, NULL, err);
}
