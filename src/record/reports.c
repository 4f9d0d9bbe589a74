/* The calls that allocators make. None of them fails: what is lost is counted in the recording, or
   reported by the stop. */
#include "record/blocks.h"
#include "record/state.h"
#include "record/unwind.h"

#include <errno.h>
#include <sys/single_threaded.h>

static hdx_recorder *const recorder = &hdx_the_recorder;

static uint64_t now(void)
{
    uint64_t time;
    if (!hdx_recording_now(&time))
        (void)hdx_succeeded(errno, "read the clock");
    return time;
}

/* The number of the session that this thread's report goes to, or 0. */
static uint64_t join_session(void)
{
    hdx_thread *thread = &hdx_this_thread;
    const uint64_t number = thread->is_inside ? 0 : hdx_running_session();
    if (number && thread->session != number)
        *thread = (hdx_thread){.session = number, .random = now() ^ (uintptr_t)thread << 20};
    return number;
}

/* Enters the recorder and takes its lock, if session `number` is still running. */
static hdx_session *open_session(uint64_t number, hdx_visit *visit)
{
    if (!number || !hdx_enter(visit))
        return NULL;
    if (hdx_lock_session(number))
        return &recorder->session;
    hdx_leave(visit);
    return NULL;
}

static void close_session(const hdx_visit *visit)
{
    hdx_unlock();
    hdx_leave(visit);
}

/* SplitMix64. */
static uint64_t next_random(void)
{
    uint64_t bits = hdx_this_thread.random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Gives a whole number W with probability 1/W, and otherwise 0. So each allocation counts once on
   average, whatever came before it, and no counter is ever rounded. */
static uint32_t draw_weight(uint64_t size)
{
    const uint32_t interval = atomic_load_explicit(&recorder->sample_bytes, memory_order_relaxed);
    if (size >= interval)
        return 1;
    const uint32_t weight = interval / HDX_MAX((uint32_t)size, 1);
    uint64_t product;
    return __builtin_mul_overflow(next_random(), weight, &product) ? 0 : weight;
}

typedef struct module_survey {
    uint64_t session;
    uint64_t changes; /* 0 if the map was up to date */
    size_t rank;
    bool has_failed;
} module_survey;

static int note_module(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    module_survey *survey = context;
    const uint64_t changes = module->dlpi_adds + module->dlpi_subs;
    if (changes == atomic_load_explicit(&recorder->modules_seen, memory_order_acquire) ||
        !hdx_lock_session(survey->session))
        return 1;
    survey->changes = changes;
    if (hdx_modules_note(&recorder->modules, &recorder->session, survey->session, module,
                         survey->rank++) != HDX_OK)
        survey->has_failed = true;
    hdx_unlock();
    return 0;
}

/* Only the loader's count tells that a library has taken another's place. */
static void update_modules(uint64_t number)
{
    module_survey survey = {.session = number};
    if (dl_iterate_phdr(note_module, &survey) != 0 || !survey.changes)
        return;
    hdx_unwind_forget();
    if (!survey.has_failed && hdx_lock_session(number)) {
        atomic_store(&recorder->modules_seen, survey.changes);
        hdx_unlock();
    }
}

/* Gives the number of frames, with the lock held; or 0 if the session has stopped.

   Asking the loader takes a lock of the whole process, so a thread begins with that only once one
   of its stacks has passed through a library that can be closed. */
static size_t capture_frames(uint64_t number, const void *caller, uint64_t *frames)
{
    const size_t max_depth = atomic_load_explicit(&recorder->max_depth, memory_order_relaxed);
    hdx_thread *thread = &hdx_this_thread;
    hdx_trace trace;
    for (hdx_code expected = thread->expected_code;; expected++) {
        if (expected == HDX_CODE_CLOSABLE)
            update_modules(number);
        if (expected == HDX_CODE_SUCCESSOR)
            hdx_unwind_afresh(&trace, caller, max_depth);
        else
            hdx_unwind(&trace, caller, max_depth);
        if (!hdx_lock_session(number))
            return 0;
        const hdx_code met =
            hdx_modules_translate(&recorder->modules, number, trace.addresses, trace.depth, frames);
        if (met <= expected) {
            if (met != HDX_CODE_PERMANENT)
                thread->expected_code = HDX_CODE_CLOSABLE;
            return trace.depth;
        }
        hdx_unlock();
    }
}

static void store_block(hdx_session *session, const hdx_block_entry *block)
{
    hdx_blocks_end(session, block->address, block->born_at);
    const bool is_stored = block->context && hdx_blocks_add(session, block);
    hdx_session_entry *entry = hdx_session_entry_of(session);
    entry->last_seen_at = block->born_at;
    if (is_stored)
        return;
    entry->dropped_allocations += block->weight;
    entry->dropped_bytes = hdx_saturating_add(entry->dropped_bytes,
                                              hdx_saturating_multiply(block->size, block->weight));
}

/* Not inlined, so that an allocation that is not sampled does not pay for this frame. */
__attribute__((noinline)) static void record_block(uint64_t number, hdx_block_entry block,
                                                   uint64_t correlation, const void *caller)
{
    hdx_visit visit;
    if (!hdx_enter(&visit))
        return;
    const bool holds_gate = !__libc_single_threaded && hdx_gate_enter();
    block.born_at = now();
    hdx_context_key key;
    const size_t depth = capture_frames(number, caller, key.frames);
    if (depth) {
        key.label = hdx_this_thread.pushes.label;
        hdx_annotations_resolve(&recorder->session, correlation, &key);
        block.context = hdx_session_find_context(&recorder->session, &key, depth);
        store_block(&recorder->session, &block);
        hdx_unlock();
    }
    if (holds_gate)
        (void)hdx_succeeded(hdx_gate_leave(), "leave the gate");
    hdx_leave(&visit);
}

void hdx_recorder_report_alloc(uint64_t address, uint64_t size, uint64_t correlation,
                               const void *caller)
{
    const uint64_t number = join_session();
    const uint32_t weight = number ? draw_weight(size) : 0;
    if (weight)
        record_block(number, (hdx_block_entry){.weight = weight, .size = size, .address = address},
                     correlation, caller ? caller : __builtin_return_address(0));
}

static bool may_be_recorded(uint64_t address)
{
    return !atomic_load_explicit(&recorder->sample_bytes, memory_order_relaxed) ||
           hdx_blocks_may_hold(address);
}

/* It neither allocates nor can be cancelled, so it does without the cost of hdx_enter(). */
void hdx_recorder_report_free(uint64_t address)
{
    const uint64_t number = may_be_recorded(address) ? join_session() : 0;
    if (!number)
        return;
    const uint64_t time = now();
    hdx_this_thread.is_inside = true;
    if (hdx_lock_session(number)) {
        hdx_blocks_end(&recorder->session, address, time);
        hdx_session_entry_of(&recorder->session)->last_seen_at = time;
        hdx_unlock();
    }
    hdx_this_thread.is_inside = false;
}

void hdx_recorder_report_access(uint64_t address, uint64_t count)
{
    const uint64_t number = join_session();
    if (!may_be_recorded(address) && atomic_load(&recorder->has_accesses))
        return;
    hdx_visit visit;
    hdx_session *session = open_session(number, &visit);
    if (!session)
        return;
    hdx_block_entry *block = hdx_blocks_find(session, address);
    if (block)
        block->accesses = hdx_saturating_add(block->accesses, count);
    hdx_session_entry_of(session)->flags |= HDX_SESSION_HAS_ACCESSES;
    atomic_store_explicit(&recorder->has_accesses, true, memory_order_relaxed);
    close_session(&visit);
}

void hdx_recorder_annotate(uint64_t correlation, const char *text)
{
    hdx_visit visit;
    hdx_session *session = open_session(join_session(), &visit);
    if (!session)
        return;
    hdx_annotations_add(session, correlation, text ? text : "");
    close_session(&visit);
}

void hdx_recorder_push(const char *text)
{
    hdx_visit visit;
    hdx_session *session = open_session(join_session(), &visit);
    if (!session)
        return;
    hdx_annotations_push(session, &hdx_this_thread.pushes, text ? text : "");
    close_session(&visit);
}

void hdx_recorder_pop(void)
{
    hdx_visit visit;
    hdx_session *session = open_session(join_session(), &visit);
    if (!session)
        return;
    hdx_annotations_pop(session, &hdx_this_thread.pushes);
    close_session(&visit);
}
