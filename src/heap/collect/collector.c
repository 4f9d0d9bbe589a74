#include "heap/collect/collector.h"

#include "base/parallel.h"
#include "heap/collect/key.h"
#include "heap/collect/restage.h"
#include "heap/model/call_sites.h"
#include "heap/model/namesakes.h"

#define PREFETCH_DISTANCE HDX_KIB
#define CONTEXTS_AHEAD 4

/* One tape of staged contexts: a job for a thread. */
typedef struct pending_part {
    hdx_tape contexts;
    size_t input, id_map;
    bool brings_calls;
} pending_part;

struct hdx_collector {
    const hdx_env *env;
    hdx_spool *spool;
    hdx_catalog catalog;
    hdx_staged id_maps;       /* for each part, the chain that each of its ids stands for */
    hdx_staged symbols, rows; /* for each input, its hdx_claims */
    HDX_VEC(pending_part) pending_parts;
    hdx_census *census;
    hdx_u32_vec *chain_ids;
};

hdx_status hdx_collector_new(const hdx_env *env, hdx_spool *spool, hdx_collector **out,
                             hdx_error *err)
{
    *out = hdx_new(env, hdx_collector);
    if (!*out)
        return hdx_fail_memory(err);
    **out = (hdx_collector){.env = env, .spool = spool, .catalog.env = env};
    return HDX_OK;
}

void hdx_collector_free(hdx_collector *collector)
{
    if (!collector)
        return;
    for (size_t i = 0; i < collector->pending_parts.count; i++)
        hdx_tape_free(collector->spool, &collector->pending_parts.items[i].contexts);
    hdx_vec_free(collector->env, &collector->pending_parts);
    hdx_staged_free(collector->env, collector->spool, &collector->id_maps);
    hdx_staged_free(collector->env, collector->spool, &collector->symbols);
    hdx_staged_free(collector->env, collector->spool, &collector->rows);
    hdx_catalog_free(&collector->catalog);
    hdx_free(collector->env, collector);
}

hdx_catalog *hdx_collector_catalog(hdx_collector *collector)
{
    return &collector->catalog;
}

void hdx_collector_count_into(hdx_collector *collector, hdx_census *census)
{
    collector->census = census;
}

void hdx_collector_renumber_into(hdx_collector *collector, hdx_u32_vec *chain_ids)
{
    collector->chain_ids = chain_ids;
}

static hdx_status store_ids(hdx_collector *self, hdx_staged *tapes, const hdx_u32_vec *ids,
                            hdx_error *err)
{
    HDX_TRY(hdx_vec_push(self->env, tapes, (hdx_tape){0}, err));
    return hdx_ids_store(self->spool, &tapes->items[tapes->count - 1], ids, err);
}

/* Makes a pending part like `like` of each tape. */
static hdx_status add_pieces(hdx_collector *self, hdx_staged *staged, pending_part like,
                             hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(self->env, &self->pending_parts,
                            self->pending_parts.count + staged->count, err));
    for (size_t i = 0; i < staged->count; i++) {
        like.contexts = staged->items[i];
        self->pending_parts.items[self->pending_parts.count++] = like;
    }
    hdx_vec_free(self->env, staged);
    return HDX_OK;
}

static hdx_status commit(hdx_collector *self, size_t input, hdx_staged *staged,
                         const hdx_u32_vec *chains, bool brings_calls, hdx_error *err)
{
    const pending_part like = {
        .input = input, .id_map = self->id_maps.count, .brings_calls = brings_calls};
    HDX_TRY(store_ids(self, &self->id_maps, chains, err));
    return add_pieces(self, staged, like, err);
}

hdx_status hdx_collector_take_catalog(hdx_collector *collector, hdx_catalog *catalog,
                                      uint64_t weight, hdx_u32_vec *chain_ids, size_t *input,
                                      hdx_error *err)
{
    hdx_claims claims = {0};
    *input = collector->symbols.count;
    hdx_status status =
        hdx_catalog_take(&collector->catalog, catalog, weight, chain_ids, &claims, err);
    if (status == HDX_OK)
        status = store_ids(collector, &collector->symbols, &claims.symbols, err);
    if (status == HDX_OK)
        status = store_ids(collector, &collector->rows, &claims.rows, err);
    hdx_vec_free(collector->env, &claims.symbols);
    hdx_vec_free(collector->env, &claims.rows);
    return status;
}

hdx_status hdx_collector_commit(hdx_collector *collector, hdx_part *part, hdx_error *err)
{
    hdx_staged staged = {0};
    hdx_u32_vec chains = {0};
    size_t input = 0;
    hdx_status status = hdx_part_take_contexts(part, &staged, err);
    if (status == HDX_OK)
        status = hdx_collector_take_catalog(collector, hdx_part_catalog(part),
                                            hdx_part_weight(part), &chains, &input, err);
    if (status == HDX_OK)
        status = commit(collector, input, &staged, &chains, false, err);
    hdx_staged_free(collector->env, collector->spool, &staged);
    hdx_vec_free(collector->env, &chains);
    hdx_part_reset(part);
    return status;
}

hdx_status hdx_collector_commit_contexts(hdx_collector *collector, size_t input, hdx_staged *staged,
                                         const hdx_u32_vec *chains, hdx_error *err)
{
    return commit(collector, input, staged, chains, false, err);
}

hdx_status hdx_collector_commit_stacks(hdx_collector *collector, size_t input, hdx_staged *staged,
                                       const hdx_u32_vec *chains, hdx_error *err)
{
    return commit(collector, input, staged, chains, true, err);
}

hdx_status hdx_collector_spill(hdx_collector *collector, hdx_error *err)
{
    for (size_t i = 0; i < collector->pending_parts.count; i++)
        HDX_TRY(hdx_tape_spill(collector->spool, &collector->pending_parts.items[i].contexts, err));
    HDX_TRY(hdx_staged_spill(collector->spool, &collector->symbols, err));
    HDX_TRY(hdx_staged_spill(collector->spool, &collector->rows, err));
    return hdx_staged_spill(collector->spool, &collector->id_maps, err);
}

typedef struct deciding {
    hdx_collector *collector;
    hdx_contests *contests;
    hdx_claims claims;
    hdx_u32_vec chains;
    hdx_staged staged;
} deciding;

static hdx_status decide_origin(void *contests, const uint32_t *chains, size_t count,
                                uint64_t *origin, hdx_error *err)
{
    return hdx_contests_decide(contests, chains, count, origin, err);
}

/* Replaces the pending parts from `*next` on that have one map of ids by others, at the end of the
 * list.
 */
static hdx_status decide_part(deciding *self, size_t *next, size_t end, hdx_error *err)
{
    hdx_collector *all = self->collector;
    const pending_part like = all->pending_parts.items[*next];
    for (; *next < end && all->pending_parts.items[*next].id_map == like.id_map; ++*next) {
        HDX_TRY(
            hdx_vec_push(all->env, &self->staged, all->pending_parts.items[*next].contexts, err));
        all->pending_parts.items[*next].contexts = (hdx_tape){0};
    }
    HDX_TRY(
        hdx_ids_load(all->env, all->spool, &all->id_maps.items[like.id_map], &self->chains, err));
    HDX_TRY(hdx_ids_load(all->env, all->spool, &all->symbols.items[like.input],
                         &self->claims.symbols, err));
    HDX_TRY(
        hdx_ids_load(all->env, all->spool, &all->rows.items[like.input], &self->claims.rows, err));
    HDX_TRY(hdx_contests_enter(self->contests, &self->claims, err));
    const hdx_origin_giver giver = {self->chains.items, self->contests, decide_origin};
    HDX_TRY(hdx_restage(all->env, all->spool, giver, &self->staged, err));
    return add_pieces(all, &self->staged, like, err);
}

hdx_status hdx_collector_decide(hdx_collector *collector, hdx_contests *contests, hdx_error *err)
{
    deciding self = {.collector = collector, .contests = contests};
    hdx_status status = HDX_OK;
    for (size_t next = 0, end = collector->pending_parts.count; next < end && status == HDX_OK;)
        status = decide_part(&self, &next, end, err);
    hdx_staged_free(collector->env, collector->spool, &self.staged);
    hdx_vec_free(collector->env, &self.chains);
    hdx_vec_free(collector->env, &self.claims.symbols);
    hdx_vec_free(collector->env, &self.claims.rows);
    return status == HDX_OK ? hdx_contests_end(contests, err) : status;
}

/* What one thread holds while it turns pending parts into keys. */
typedef struct worker {
    char padding[64]; /* threads must not share a cache line */
    hdx_feed feed;
    hdx_u32_vec ranks;
    size_t id_map;  /* that of `ranks`, plus one */
    uint8_t *roles; /* two arrays, by rank: see keying_of() */
    uint32_t fields_present, fields_absent;
    hdx_census kept;
    uint64_t lost_contexts, lost_bytes;
} worker;

typedef struct sorting {
    hdx_collector *collector;
    hdx_u32_vec chain_ids; /* after sorting the catalog, of each chain before */
    hdx_sorter *sorter;
    worker *workers;
    unsigned worker_count;
} sorting;

static size_t rank_count(const sorting *self)
{
    return self->chain_ids.count + 1;
}

/* Stacks that bring no call sites mark a second array, which nobody reads. */
static hdx_keying keying_of(const sorting *self, const worker *me, bool brings_calls)
{
    return (hdx_keying){hdx_rank_width(&self->collector->catalog), me->ranks.items,
                        me->roles + (brings_calls ? 0 : rank_count(self))};
}

static hdx_status load_ranks(const sorting *self, worker *me, size_t id_map, hdx_error *err)
{
    if (me->id_map == id_map + 1)
        return HDX_OK;
    const hdx_collector *collector = self->collector;
    HDX_TRY(hdx_ids_load(collector->env, collector->spool, &collector->id_maps.items[id_map],
                         &me->ranks, err));
    for (size_t i = 0; i < me->ranks.count; i++) {
        const uint32_t chain = me->ranks.items[i];
        me->ranks.items[i] = chain < self->chain_ids.count
                                 ? (self->chain_ids.items[chain] + 1) | HDX_UNMET
                                 : HDX_UNMET;
    }
    me->id_map = id_map + 1;
    return HDX_OK;
}

static void count_context(worker *me, hdx_bytes packed)
{
    const uint32_t fields = hdx_census_count(&me->kept, packed);
    me->fields_present |= fields;
    me->fields_absent |= ~fields & HDX_FIELDS_EVERY;
}

/* Takes a context off `ahead`. Only a large program has ids that are wide. */
HDX_ALWAYS_INLINE void prefetch_ranks(const hdx_keying *keying, hdx_bytes *ahead)
{
    hdx_staged_context context;
    hdx_staged_next(ahead, &context);
    for (size_t i = 0; context.id_width == 4 && i < context.id_count; i++)
        __builtin_prefetch(&keying->ranks[hdx_load_u32(context.ids + 4 * i)]);
}

static hdx_status key_block(worker *me, const hdx_keying *keying, hdx_bytes block, hdx_error *err)
{
    hdx_bytes ahead = keying->rank_width == 2 ? (hdx_bytes){0} : block;
    for (unsigned i = 0; i < CONTEXTS_AHEAD && ahead.size; i++)
        prefetch_ranks(keying, &ahead);
    while (block.size) {
        hdx_staged_context context;
        if (ahead.size)
            prefetch_ranks(keying, &ahead);
        __builtin_prefetch(block.data + HDX_MIN(block.size, PREFETCH_DISTANCE));
        hdx_staged_next(&block, &context);
        if (hdx_put_key(&me->feed.items, keying, &context)) {
            count_context(me, context.counters);
            HDX_TRY(hdx_feed_end_item(&me->feed, err));
        } else {
            me->lost_contexts++;
            me->lost_bytes = hdx_saturating_add(me->lost_bytes,
                                                hdx_packed_value(context.counters, HDX_TOTAL_SIZE));
        }
    }
    return HDX_OK;
}

static hdx_status key_part(void *context, unsigned number, size_t job, hdx_error *err)
{
    const sorting *self = context;
    hdx_collector *collector = self->collector;
    worker *me = &self->workers[number];
    pending_part *next = &collector->pending_parts.items[job];
    if (number == 0)
        hdx_progress(collector->env, "sorting", job, collector->pending_parts.count);
    HDX_TRY(load_ranks(self, me, next->id_map, err));
    const hdx_keying keying = keying_of(self, me, next->brings_calls);
    hdx_tape_reader tape = hdx_tape_consume(collector->spool, &next->contexts);
    hdx_bytes block;
    hdx_status status = HDX_OK;
    while (status == HDX_OK && (status = hdx_tape_next(&tape, &block, err)) == HDX_OK)
        status = key_block(me, &keying, block, err);
    hdx_tape_reader_close(&tape);
    return hdx_ended(status);
}

static hdx_status close_feed(void *context, unsigned number, size_t job, hdx_error *err)
{
    (void)number;
    const sorting *self = context;
    return hdx_feed_close(&self->workers[job].feed, HDX_OK, err);
}

static hdx_status hire_workers(sorting *self, unsigned count, hdx_error *err)
{
    const hdx_collector *collector = self->collector;
    self->workers = hdx_new_array(collector->env, worker, count);
    if (!self->workers)
        return hdx_fail_memory(err);
    while (self->worker_count < count) {
        worker *me = &self->workers[self->worker_count++];
        me->feed = hdx_feed_open(self->sorter);
        me->kept.thresholds =
            collector->census ? collector->census->thresholds : hdx_default_thresholds();
        me->roles = hdx_new_array(collector->env, uint8_t, 2 * rank_count(self));
        if (!me->roles)
            return hdx_fail_memory(err);
    }
    return HDX_OK;
}

static void add_to(uint64_t *total, uint64_t amount)
{
    *total = hdx_saturating_add(*total, amount);
}

static void take_findings(const sorting *self, const worker *from)
{
    hdx_catalog *catalog = &self->collector->catalog;
    catalog->fields_present |= from->fields_present;
    catalog->fields_absent |= from->fields_absent;
    add_to(&catalog->traits.tallies[HDX_TALLY_UNSYMBOLIZED_CONTEXTS], from->lost_contexts);
    add_to(&catalog->traits.tallies[HDX_TALLY_UNSYMBOLIZED_BYTES], from->lost_bytes);
    hdx_census *census = self->collector->census;
    if (census) {
        add_to(&census->contexts, from->kept.contexts);
        add_to(&census->cold_contexts, from->kept.cold_contexts);
        add_to(&census->bytes, from->kept.bytes);
    }
    for (size_t rank = 0; rank < rank_count(self); rank++)
        self->workers[0].roles[rank] |= from->roles[rank];
}

static hdx_status sort_all(sorting *self, unsigned threads, hdx_error *err)
{
    hdx_collector *collector = self->collector;
    const hdx_env *env = collector->env;
    const size_t jobs = collector->pending_parts.count;
    threads = (unsigned)HDX_MAX(1, HDX_MIN(threads, jobs));
    hdx_staged_free(env, collector->spool, &collector->symbols);
    hdx_staged_free(env, collector->spool, &collector->rows);
    HDX_TRY(hdx_namesakes_complete(&collector->catalog, err));
    HDX_TRY(hdx_catalog_sort(&collector->catalog, &self->chain_ids, err));
    HDX_TRY(hdx_sorter_new(env, collector->spool, &self->sorter, err));
    HDX_TRY(hire_workers(self, threads, err));
    HDX_TRY(hdx_parallel_for(env, threads, jobs, key_part, self, err));
    HDX_TRY(hdx_parallel_for(env, threads, threads, close_feed, self, err));
    for (unsigned i = 0; i < threads; i++)
        take_findings(self, &self->workers[i]);
    return hdx_derive_call_sites(&collector->catalog, self->workers[0].roles + 1,
                                 hdx_set_count(&collector->catalog.chains), err);
}

hdx_status hdx_collector_finish(hdx_collector *collector, unsigned threads, hdx_source **out,
                                hdx_error *err)
{
    sorting self = {.collector = collector};
    *out = NULL;
    hdx_status status = sort_all(&self, threads, err);
    for (unsigned i = 0; i < self.worker_count; i++) {
        (void)hdx_feed_close(&self.workers[i].feed, status, NULL);
        hdx_vec_free(collector->env, &self.workers[i].ranks);
        hdx_free(collector->env, self.workers[i].roles);
    }
    hdx_free(collector->env, self.workers);
    if (collector->chain_ids)
        *collector->chain_ids = self.chain_ids;
    else
        hdx_vec_free(collector->env, &self.chain_ids);
    if (status == HDX_OK)
        status = hdx_key_source(self.sorter, &collector->catalog, out, err);
    if (status != HDX_OK)
        hdx_sorter_free(self.sorter);
    hdx_collector_free(collector);
    return status;
}
