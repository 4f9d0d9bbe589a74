#include "counters/summary.h"

#include "heap/llvm/layout.h"

__extension__ typedef unsigned __int128 wide;

/* The words, in the order of the file. Sums wrap, as in LLVM. */
enum {
    FUNCTIONS,
    COUNTERS,
    MAX_ENTRY_COUNT,
    MAX_COUNT,
    MAX_INNER_COUNT,
    TOTAL_COUNT,
    TOTALS
};

enum {
    CONTEXT_SENSITIVE_BIT = 60, /* of a function's hash */
    PARTS_PER_WHOLE = 1000000
};

typedef struct frequency {
    uint64_t count, counters;
} frequency;

typedef struct census {
    uint64_t totals[TOTALS];
    hdx_set counts;                 /* uint64_t: those that are not 0 */
    HDX_VEC(frequency) frequencies; /* numbered as `counts`, until they are sorted */
} census;

static hdx_status add_function(const hdx_env *env, census *self, const uint64_t *counters,
                               size_t count, hdx_error *err)
{
    uint64_t *totals = self->totals;
    totals[FUNCTIONS]++;
    totals[COUNTERS] += count;
    for (size_t i = 0; i < count; i++) {
        if (counters[i] == 0)
            continue;
        uint64_t *most = &totals[i ? MAX_INNER_COUNT : MAX_ENTRY_COUNT];
        *most = HDX_MAX(*most, counters[i]);
        totals[TOTAL_COUNT] += counters[i];
        uint32_t id;
        HDX_TRY(hdx_set_add(env, &self->counts, &counters[i], sizeof *counters, &id, err));
        if (id == self->frequencies.count)
            HDX_TRY(hdx_vec_push(env, &self->frequencies, ((frequency){counters[i], 0}), err));
        self->frequencies.items[id].counters++;
    }
    totals[MAX_COUNT] = HDX_MAX(totals[MAX_ENTRY_COUNT], totals[MAX_INNER_COUNT]);
    return HDX_OK;
}

/* For each share of the total: how many of the largest counters make it up, and their least. */
static void put_cutoffs(census *self, hdx_buffer *out)
{
    hdx_vec_sort(&self->frequencies, hdx_compare_u64);
    uint64_t sum = 0, least = 0, counters = 0;
    for (size_t i = 0, left = self->frequencies.count; i < HDX_LLVM_CUTOFF_COUNT; i++) {
        const wide wanted = (wide)self->totals[TOTAL_COUNT] * hdx_llvm_cutoffs[i] / PARTS_PER_WHOLE;
        while (sum < wanted && left) {
            const frequency next = self->frequencies.items[--left];
            least = next.count;
            sum += next.count * next.counters;
            counters += next.counters;
        }
        hdx_put_u64(out, hdx_llvm_cutoffs[i]);
        hdx_put_u64(out, least);
        hdx_put_u64(out, counters);
    }
}

hdx_status hdx_pgo_put_summary(const hdx_pgo_result *result, bool is_context_sensitive,
                               hdx_buffer *out, hdx_error *err)
{
    const hdx_pgo_store *store = result->store;
    census self = {0};
    hdx_status status = HDX_OK;
    for (size_t i = 0; i < result->order.count && status == HDX_OK; i++) {
        const hdx_pgo_key *key = hdx_pgo_key_of(store, result->order.items[i]);
        if (!key->is_mark && (key->hash >> CONTEXT_SENSITIVE_BIT & 1) == is_context_sensitive)
            status = add_function(store->env, &self,
                                  store->functions.items[result->order.items[i]].counters,
                                  key->counter_count, err);
    }
    hdx_put_u64(out, TOTALS);
    hdx_put_u64(out, HDX_LLVM_CUTOFF_COUNT);
    for (size_t i = 0; i < TOTALS; i++)
        hdx_put_u64(out, self.totals[i]);
    put_cutoffs(&self, out);
    hdx_set_free(store->env, &self.counts);
    hdx_vec_free(store->env, &self.frequencies);
    return status;
}
