#include "spool/budget.h"

#include "base/parallel.h"
#include "port/memory.h"

#include <inttypes.h>

/* A sorter's batch, or a writer's blocks, with a thread's windows and its stack. */
#define THREAD_RESERVE (6 * HDX_MIB)

/* The rest of a writer's buffers, and the code that has not run yet. */
#define FIXED_RESERVE (8 * HDX_MIB)

/* Smaller allocations are covered by the reserves. */
#define GUARDED_SIZE (HDX_MIB / 2)
#define MARGIN (2 * HDX_MIB)
#define PAGE (4 * HDX_KIB) /* or a part of one */

/* What a thread takes of the address space: its stack, and an arena while malloc() aligns it. */
#define THREAD_ADDRESS_SPACE (136 * HDX_MIB)

static uint64_t less_or_zero(uint64_t amount, uint64_t taken)
{
    return amount > taken ? amount - taken : 0;
}

/* The spool gets a little over half: the sorter's read buffers may add half as much again, and a
   quarter as much may have been freed but not yet handed back. */
static void share_out(hdx_budget *budget, uint64_t resident)
{
    const uint64_t others = less_or_zero(resident, hdx_spool_resident(budget->spool));
    const uint64_t reserves = FIXED_RESERVE + budget->threads * THREAD_RESERVE;
    hdx_spool_set_budget(budget->spool,
                         hdx_size_of(less_or_zero(budget->limit, others + reserves) / 7 * 4));
}

/* Threads beyond the first may take half of what is left. */
static void fit_threads(hdx_budget *budget, uint64_t resident)
{
    const uint64_t others = less_or_zero(resident, hdx_spool_resident(budget->spool));
    const uint64_t room = less_or_zero(budget->limit, others + FIXED_RESERVE + THREAD_RESERVE);
    budget->threads = (unsigned)HDX_MIN(budget->threads, 1 + room / (2 * THREAD_RESERVE));
}

void hdx_budget_update(hdx_budget *budget)
{
    const uint64_t resident = hdx_resident_size();
    fit_threads(budget, resident);
    share_out(budget, resident);
}

/* The other threads go on filling their buffers meanwhile. */
static bool has_room_for(const hdx_budget *budget, uint64_t size, uint64_t limit)
{
    const uint64_t needed = size + MARGIN + (budget->threads - 1) * HDX_MIB;
    if (hdx_resident_size() + needed > limit)
        hdx_release_memory();
    return hdx_resident_size() + needed <= limit;
}

/* The pages become resident at once, so that the next allocation is judged with them. */
static void *allocate_within(hdx_budget *budget, void *block, size_t size, bool is_for_draft)
{
    /* What grows does so by half. Whether it is copied, and so there twice, is up to the allocator.
     */
    const size_t extra = block ? size / 3 : size;
    const uint64_t spooled = hdx_spool_resident(budget->spool);
    if (is_for_draft && budget->draft_limit &&
        !has_room_for(budget, extra, HDX_MIN(budget->draft_limit + spooled, budget->limit))) {
        atomic_store(&budget->has_refused_draft, true);
        return NULL;
    }
    if (budget->is_strict && !has_room_for(budget, size, budget->limit)) {
        atomic_store(&budget->refused, hdx_resident_size() + size);
        return NULL;
    }
    volatile uint8_t *bytes = hdx_realloc(&budget->callers, block, size);
    for (size_t at = size - extra; bytes && budget->is_strict && at < size; at += PAGE)
        bytes[at] = bytes[at];
    share_out(budget, hdx_resident_size());
    return (void *)bytes;
}

static void *allocate(hdx_budget *budget, void *block, size_t size, bool is_for_draft)
{
    if (size == 0) {
        hdx_free(&budget->callers, block);
        return NULL;
    }
    if (size < GUARDED_SIZE || !budget->spool)
        return hdx_realloc(&budget->callers, block, size);
    (void)pthread_mutex_lock(&budget->guard_lock);
    block = allocate_within(budget, block, size, is_for_draft);
    (void)pthread_mutex_unlock(&budget->guard_lock);
    return block;
}

static void *guard(void *budget, void *block, size_t size)
{
    return allocate(budget, block, size, false);
}

static void *guard_draft(void *budget, void *block, size_t size)
{
    return allocate(budget, block, size, true);
}

void hdx_budget_limit_drafts(hdx_budget *budget, bool is_asked)
{
    const uint64_t resident = hdx_resident_size();
    budget->draft_limit = is_asked ? resident + less_or_zero(budget->limit, resident) / 2 : 0;
    atomic_store(&budget->has_refused_draft, false);
}

bool hdx_budget_refused_draft(const hdx_budget *budget)
{
    return atomic_load(&budget->has_refused_draft);
}

static bool is_cancelled(void *context)
{
    const hdx_budget *budget = context;
    return hdx_check_cancelled(&budget->callers, NULL) != HDX_OK;
}

static void on_progress(void *context, const char *step, uint64_t done, uint64_t total)
{
    hdx_budget *budget = context;
    (void)pthread_mutex_lock(&budget->lock);
    hdx_progress(&budget->callers, step, done, total);
    (void)pthread_mutex_unlock(&budget->lock);
}

static void tell(hdx_budget *budget, void (*hook)(void *, const hdx_error *), const hdx_error *news)
{
    (void)pthread_mutex_lock(&budget->lock);
    if (hook)
        hook(budget->callers.context, news);
    (void)pthread_mutex_unlock(&budget->lock);
}

static void on_warning(void *context, const hdx_error *warning)
{
    hdx_budget *budget = context;
    tell(budget, budget->callers.on_warning, warning);
}

static void on_note(void *context, const hdx_error *note)
{
    hdx_budget *budget = context;
    tell(budget, budget->callers.on_note, note);
}

static hdx_status refuse(const hdx_budget *budget, uint64_t total, const char *file,
                         const char *work, hdx_error *err)
{
    /* The resident size varies a little from run to run. */
    const uint64_t needed = (total + total / 16 + MARGIN) / HDX_MIB + 1;
    hdx_error_set(err, HDX_ERR_LIMIT, file, NULL, HDX_NO_OFFSET,
                  "the memory limit of %gM is too small: %s needs at least %" PRIu64 "M",
                  (double)budget->limit / HDX_MIB, work, needed);
    hdx_error_hint(err, "pass hdx_merge_options.memory_limit %" PRIu64 "M or more", needed);
    return HDX_ERR_LIMIT;
}

hdx_status hdx_budget_open(hdx_budget *budget, const hdx_env *env, uint64_t limit, unsigned threads,
                           hdx_error *err)
{
    const uint64_t resident = hdx_resident_size();
    *budget = (hdx_budget){.env = {.size = sizeof(hdx_env),
                                   .context = budget,
                                   .reallocate = guard,
                                   .is_cancelled = is_cancelled,
                                   .on_progress = on_progress,
                                   .on_warning = on_warning,
                                   .on_note = on_note,
                                   .temp_dir = env->temp_dir},
                           .callers = *env,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .guard_lock = PTHREAD_MUTEX_INITIALIZER,
                           .limit = limit ? limit : hdx_available_memory() / 2,
                           .is_strict = limit != 0};
    const uint64_t least = resident + FIXED_RESERVE + THREAD_RESERVE;
    if (budget->is_strict && limit < least)
        return refuse(budget, least, NULL, "a merge", err);
    budget->draft_env = budget->env;
    budget->draft_env.reallocate = guard_draft;
    budget->threads = (unsigned)HDX_MIN(threads ? threads : hdx_core_count(),
                                        1 + hdx_address_space_left() / 4 / THREAD_ADDRESS_SPACE);
    HDX_TRY(hdx_spool_new(&budget->env, 0, &budget->spool, err));
    hdx_budget_update(budget);
    return HDX_OK;
}

void hdx_budget_close(hdx_budget *budget)
{
    hdx_spool_free(budget->spool);
    budget->spool = NULL;
}

uint64_t hdx_budget_room(const hdx_budget *budget)
{
    return budget->is_strict ? 1 + less_or_zero(budget->limit, hdx_resident_size() + MARGIN) : 0;
}

hdx_status hdx_budget_refuse(const hdx_budget *budget, uint64_t extra, const char *file,
                             const char *work, hdx_error *err)
{
    return refuse(budget, hdx_resident_size() + extra, file, work, err);
}

hdx_status hdx_budget_explain(const hdx_budget *budget, hdx_status status, hdx_error *err)
{
    const uint64_t refused = atomic_load(&budget->refused);
    if (status != HDX_ERR_MEMORY || refused == 0)
        return status;
    return refuse(budget, refused, NULL,
                  "what cannot be spilled, such as the tables of functions and names,", err);
}
