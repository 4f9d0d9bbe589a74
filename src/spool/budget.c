#include "spool/budget.h"

#include "base/memory.h"
#include "base/parallel.h"

#include <inttypes.h>

/* A sorter's batch, or a writer's blocks, with a thread's windows and its stack. */
#define THREAD_RESERVE (6 * HDX_MIB)

/* The rest of a writer's buffers, and the code that has not run yet. */
#define FIXED_RESERVE (8 * HDX_MIB)

/* Smaller allocations are covered by the reserves. */
#define GUARDED_SIZE (HDX_MIB / 2)
#define MARGIN (2 * HDX_MIB)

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
    hdx_spool_set_budget(budget->spool, less_or_zero(budget->limit, others + reserves) / 7 * 4);
}

void hdx_budget_update(hdx_budget *budget)
{
    share_out(budget, hdx_resident_size());
}

static bool has_room_for(hdx_budget *budget, uint64_t size)
{
    if (hdx_resident_size() + size + MARGIN > budget->limit)
        hdx_release_memory();
    return hdx_resident_size() + size + MARGIN <= budget->limit;
}

static void *guard(void *context, void *block, size_t size)
{
    hdx_budget *budget = context;
    if (size == 0) {
        hdx_free(&budget->callers, block);
        return NULL;
    }
    /* What grows does so by half, and so large a block moves without being copied. */
    const uint64_t extra = block ? size / 3 : size;
    if (size >= GUARDED_SIZE && budget->is_strict) {
        if (!has_room_for(budget, extra)) {
            atomic_store(&budget->refused, hdx_resident_size() + extra);
            return NULL;
        }
        share_out(budget, hdx_resident_size() + extra);
    }
    return hdx_realloc(&budget->callers, block, size);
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
    hdx_error_hint(err, "pass --memory-limit %" PRIu64 "M or more", needed);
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
                           .limit = limit ? limit : hdx_available_memory() / 2,
                           .is_strict = limit != 0};
    const uint64_t least = resident + FIXED_RESERVE + THREAD_RESERVE;
    if (budget->is_strict && limit < least)
        return refuse(budget, least, NULL, "a merge", err);
    /* Threads beyond the first may take half of what is left. */
    const uint64_t affordable = 1 + less_or_zero(budget->limit, least) / (2 * THREAD_RESERVE);
    threads = threads ? threads : hdx_core_count();
    budget->threads = (unsigned)HDX_MIN(threads, affordable);
    HDX_TRY(hdx_spool_new(&budget->env, 0, &budget->spool, err));
    share_out(budget, resident);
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
    return refuse(budget, refused, NULL, "holding the frames, names and call sites", err);
}
