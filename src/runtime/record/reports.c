/* The calls that allocators make. None of them fails: what is lost is counted in the recording, or
   reported by the stop. */
#include "runtime/record/heap.h"
#include "runtime/record/state.h"

#include <errno.h>

static hdx_recorder *const recorder = &hdx_the_recorder;
static hdx_session *const session = &hdx_the_recorder.session;

enum {
    FRESH_TICKS = 1 << 15 /* some 10 microseconds */
};

/* Lifetimes count in milliseconds, and the processor's counter is quicker to read than the clock.
 */
static inline uint64_t now(void)
{
    hdx_thread *thread = &hdx_this_thread;
#ifdef __x86_64__
    const uint64_t ticks = __builtin_ia32_rdtsc();
    if (ticks - thread->ticks < FRESH_TICKS)
        return thread->time;
    thread->ticks = ticks;
#endif
    if (!hdx_read_clock(&thread->time)) {
        hdx_note_failure(errno, "read the clock");
        thread->ticks = 0;
    }
    return thread->time;
}

__attribute__((noinline)) static void begin_thread(uint64_t number)
{
    const uint64_t ordinal = ++recorder->thread_count;
    hdx_this_thread = (hdx_thread){.session = number, .number = (uint32_t)ordinal << 1 | 1};
    hdx_this_thread.random = now() ^ ordinal << 40;
}

/* The number of the session that this thread's report goes to, or 0. */
static inline uint64_t join_session(void)
{
    if (hdx_this_thread.is_inside || !HDX_RECORDER_IS_RUNNING())
        return 0;
    hdx_own_recorder();
    const uint64_t number = __atomic_load_n(&hdx_recorder_session, __ATOMIC_ACQUIRE);
    if (number && hdx_this_thread.session != number)
        begin_thread(number);
    return number;
}

/* A report in progress. */
typedef struct visit {
    hdx_lock *lock;
    int saved_errno;
} visit;

static inline visit begin_visit(void)
{
    hdx_this_thread.is_inside = true;
    return (visit){.saved_errno = errno};
}

static inline void end_visit(visit made)
{
    hdx_unlock(made.lock);
    errno = made.saved_errno;
    hdx_this_thread.is_inside = false;
}

static inline hdx_lane *take_lane(visit *made)
{
    unsigned *lane = &hdx_this_thread.lane;
    for (unsigned tries = 1; !hdx_try_lock(&recorder->lanes[*lane].lock); tries++) {
        *lane = (*lane + 1) % HDX_COUNT_OF(recorder->lanes);
        if (tries % HDX_COUNT_OF(recorder->lanes) == 0)
            hdx_pause(tries);
    }
    made->lock = &recorder->lanes[*lane].lock;
    return &recorder->lanes[*lane];
}

static inline hdx_shard *take_shard(uint64_t address)
{
    hdx_shard *shard = &recorder->shards[hdx_shard_of(address)];
    hdx_take_lock(&shard->lock);
    return shard;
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

static inline void add_live(hdx_context_entry *context, uint64_t bytes)
{
    if (__libc_single_threaded)
        context->heap.live += bytes;
    else
        __atomic_fetch_add(&context->heap.live, bytes, __ATOMIC_RELAXED);
}

/* Puts `entry` into a ring, and gives what it displaces. */
static inline hdx_block_entry *pass_through(hdx_block_entry **ring, unsigned size, unsigned *turn,
                                            hdx_block_entry *entry)
{
    hdx_block_entry **slot = &ring[(*turn)++ % size], *oldest = *slot;
    *slot = entry;
    return oldest;
}

/* Blocks often end in the order of their births, and in a large heap their entries are not in the
   cache by then. So each tells which to fetch next. That is only a hint, and may be wrong. An entry
   that has had time to arrive tells its bucket, unless another thread may be changing the shard. */
static inline void expect_follower(hdx_block_entry *block)
{
    hdx_thread *thread = &hdx_this_thread;
    const intptr_t distance = __atomic_load_n(&block->follower, __ATOMIC_RELAXED);
    if (!distance)
        return;
    hdx_block_entry *follower = (hdx_block_entry *)((intptr_t)block + distance * HDX_CACHE_LINE);
    __builtin_prefetch(follower, 1);
    const hdx_block_entry *arrived = pass_through(thread->expected, HDX_COUNT_OF(thread->expected),
                                                  &thread->expected_turn, follower);
    if (arrived && __libc_single_threaded)
        hdx_shard_prefetch(&recorder->shards[hdx_shard_of(arrived->address)], arrived->address);
}

/* Moves a block that was unlinked from `shard` into its context's totals. */
static inline void end_block(hdx_shard *shard, hdx_block_entry *block, uint64_t time)
{
    expect_follower(block);
    hdx_context_entry *context = *hdx_context_place(&session->index.contexts, block->context);
    const uint64_t bytes = hdx_block_bytes(block), peak = hdx_heap_shrink(session, bytes);
    const bool has_accesses = atomic_load_explicit(&recorder->has_accesses, memory_order_relaxed);
    hdx_take_lock(&context->heap.lock);
    add_live(context, -bytes);
    hdx_count_at_peak(&context->heap, block, peak);
    if (__atomic_load_n(&block->latest_of, __ATOMIC_RELAXED)) {
        context->heap.temporaries += block->weight;
        __atomic_store_n(&block->latest_of, 0, __ATOMIC_RELAXED);
    }
    hdx_totals_add_block(&context->totals, block, time, has_accesses);
    hdx_unlock(&context->heap.lock);
    block->context = 0;
    hdx_shard_return_spare(shard, session, block);
}

/* Tells whether there is room for a block at `address`. One that still seems to be there ends. */
static inline bool vacate(hdx_shard *shard, uint64_t address, uint64_t time)
{
    hdx_block_entry *old = hdx_shard_unlink(shard, session, address);
    if (old)
        end_block(shard, old, time);
    return hdx_shard_reserve(shard, session);
}

static inline void note_survivor(hdx_block_entry *entry)
{
    hdx_thread *thread = &hdx_this_thread;
    hdx_block_entry *elder = pass_through(thread->survivors, HDX_COUNT_OF(thread->survivors),
                                          &thread->survivor_turn, entry);
    const intptr_t distance = ((intptr_t)entry - (intptr_t)elder) / HDX_CACHE_LINE;
    if (elder && distance == (int32_t)distance)
        __atomic_store_n(&elder->follower, (int32_t)distance, __ATOMIC_RELAXED);
}

/* Another thread may have freed this thread's last block, and be using the entry. */
static inline void retire_latest(void)
{
    hdx_block_entry *latest = hdx_this_thread.latest;
    uint32_t ours = hdx_this_thread.number;
    hdx_this_thread.latest = NULL;
    if (!latest || __atomic_load_n(&latest->latest_of, __ATOMIC_RELAXED) != ours)
        return;
    if (__libc_single_threaded)
        latest->latest_of = 0;
    else
        (void)__atomic_compare_exchange_n(&latest->latest_of, &ours, 0, false, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED);
    note_survivor(latest);
}

static uint32_t find_context(hdx_lane *lane, uint64_t correlation, const void *caller)
{
    if (!lane->unwinder) {
        hdx_session_lock(session);
        lane->unwinder = hdx_unwinder_new(session);
        hdx_session_unlock(session);
    }
    if (!lane->unwinder)
        return 0;
    hdx_context_identity identity = {.label = hdx_this_thread.pushes.label};
    if (correlation) {
        hdx_session_lock(session);
        hdx_annotations_resolve(session, correlation, &identity);
        hdx_session_unlock(session);
    }
    return hdx_context_here(lane->unwinder, caller, &identity);
}

static void count_as_dropped(const hdx_block_entry *block)
{
    hdx_session_entry *entry = session->entry;
    hdx_session_lock(session);
    entry->dropped_allocations += block->weight;
    entry->dropped_bytes = hdx_saturating_add(entry->dropped_bytes, hdx_block_bytes(block));
    hdx_session_unlock(session);
}

/* The context makes the entry count, so it comes last. */
static inline void fill_entry(hdx_block_entry *entry, const hdx_block_entry *block)
{
    const uint64_t bytes = hdx_block_bytes(block);
    entry->weight = block->weight;
    entry->size = block->size;
    entry->born_at = block->born_at;
    entry->accesses = 0;
    __atomic_store_n(&entry->follower, 0, __ATOMIC_RELAXED);
    entry->address = block->address;
    entry->peak_before = hdx_heap_grow(session, bytes, block->born_at);
    __atomic_store_n(&entry->latest_of, hdx_this_thread.number, __ATOMIC_RELAXED);
    __atomic_store_n(&entry->context, block->context, __ATOMIC_RELEASE);
    add_live(*hdx_context_place(&session->index.contexts, block->context), bytes);
    hdx_this_thread.latest = entry;
}

static inline void store_block(const hdx_block_entry *block)
{
    hdx_heap_watch(session, block->born_at);
    hdx_shard *shard = take_shard(block->address);
    const bool may_store = vacate(shard, block->address, block->born_at) && block->context;
    hdx_block_entry *entry = may_store ? hdx_shard_take_spare(shard, session) : NULL;
    if (entry) {
        fill_entry(entry, block);
        hdx_shard_link(shard, session, entry);
    } else {
        count_as_dropped(block);
    }
    hdx_unlock(&shard->lock);
}

void hdx_recorder_report_alloc(uint64_t address, uint64_t size, uint64_t correlation,
                               const void *caller)
{
    const uint64_t number = join_session();
    const uint32_t weight = number ? draw_weight(size) : 0;
    if (!number || (!weight && !hdx_this_thread.latest))
        return;
    visit made = begin_visit();
    hdx_lane *lane = take_lane(&made);
    if (hdx_is_running(number)) {
        retire_latest();
        if (weight) {
            hdx_block_entry block = {.weight = weight, .size = size, .address = address};
            block.born_at = now();
            block.context =
                find_context(lane, correlation, caller ? caller : __builtin_return_address(0));
            store_block(&block);
        }
    }
    end_visit(made);
}

static bool may_be_recorded(uint64_t address)
{
    return !atomic_load_explicit(&recorder->sample_bytes, memory_order_relaxed) ||
           hdx_blocks_may_hold(address);
}

void hdx_recorder_report_free(uint64_t address)
{
    const uint64_t number = may_be_recorded(address) ? join_session() : 0;
    if (!number)
        return;
    visit made = begin_visit();
    hdx_shard *shard = take_shard(address);
    hdx_shard_prefetch(shard, address);
    const uint64_t time = now();
    made.lock = &shard->lock;
    if (hdx_is_running(number)) {
        hdx_heap_watch(session, time);
        hdx_block_entry *block = hdx_shard_unlink(shard, session, address);
        if (block)
            end_block(shard, block, time);
    }
    end_visit(made);
}

/* If there is no room for it at its new address, the block ends. */
static void move_block(uint64_t from, uint64_t to)
{
    hdx_shard *shard = take_shard(from);
    hdx_block_entry *block = hdx_shard_unlink(shard, session, from);
    hdx_unlock(&shard->lock);
    if (!block)
        return;
    shard = take_shard(to);
    block->address = to;
    if (vacate(shard, to, hdx_shard_find(shard, to) ? now() : 0))
        hdx_shard_link(shard, session, block);
    else
        end_block(shard, block, now());
    hdx_unlock(&shard->lock);
}

void hdx_recorder_report_move(uint64_t from, uint64_t to)
{
    const uint64_t number = may_be_recorded(from) ? join_session() : 0;
    if (!number)
        return;
    visit made = begin_visit();
    (void)take_lane(&made);
    if (hdx_is_running(number))
        move_block(from, to);
    end_visit(made);
}

static void note_accesses(void)
{
    hdx_session_lock(session);
    session->entry->flags |= HDX_SESSION_HAS_ACCESSES;
    atomic_store_explicit(&recorder->has_accesses, true, memory_order_relaxed);
    hdx_session_unlock(session);
}

void hdx_recorder_report_access(uint64_t address, uint64_t count)
{
    const uint64_t number = join_session();
    if (!number || (!may_be_recorded(address) && atomic_load(&recorder->has_accesses)))
        return;
    visit made = begin_visit();
    hdx_shard *shard = take_shard(address);
    made.lock = &shard->lock;
    if (hdx_is_running(number)) {
        if (!atomic_load(&recorder->has_accesses))
            note_accesses();
        hdx_block_entry *block = hdx_shard_find(shard, address);
        if (block)
            block->accesses = hdx_saturating_add(block->accesses, count);
    }
    end_visit(made);
}

/* Tells whether a session is running, which is then locked for an annotation. */
static bool begin_annotating(visit *made)
{
    const uint64_t number = join_session();
    if (!number)
        return false;
    *made = begin_visit();
    (void)take_lane(made);
    if (!hdx_is_running(number)) {
        end_visit(*made);
        return false;
    }
    hdx_session_lock(session);
    return true;
}

static void end_annotating(visit made)
{
    hdx_session_unlock(session);
    end_visit(made);
}

void hdx_recorder_annotate(uint64_t correlation, const char *text)
{
    visit made;
    if (!begin_annotating(&made))
        return;
    hdx_annotations_add(session, correlation, text ? text : "");
    end_annotating(made);
}

void hdx_recorder_push(const char *text)
{
    visit made;
    if (!begin_annotating(&made))
        return;
    hdx_annotations_push(session, &hdx_this_thread.pushes, text ? text : "");
    end_annotating(made);
}

void hdx_recorder_pop(void)
{
    visit made;
    if (!begin_annotating(&made))
        return;
    hdx_annotations_pop(session, &hdx_this_thread.pushes);
    end_annotating(made);
}
