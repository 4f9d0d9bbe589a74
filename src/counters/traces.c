#include "counters/traces.h"

#include <xxhash.h>

static void keep_first(const hdx_env *env, hdx_pgo_traces *traces, size_t count)
{
    while (traces->kept.count > count)
        hdx_free(env, traces->kept.items[--traces->kept.count].functions);
}

void hdx_pgo_traces_free(const hdx_env *env, hdx_pgo_traces *traces)
{
    keep_first(env, traces, 0);
    hdx_vec_free(env, &traces->kept);
    hdx_set_free(env, &traces->seen);
    hdx_vec_free(env, &traces->repeats);
    *traces = (hdx_pgo_traces){.most = traces->most, .longest = traces->longest};
}

void hdx_pgo_traces_settle(const hdx_env *env, hdx_pgo_traces *traces)
{
    hdx_vec_sort(&traces->kept, hdx_compare_u64);
    if (traces->most)
        keep_first(env, traces, traces->most);
}

/* Equal traces get different ranks, or they would be kept or dropped all together. */
static hdx_status rank_trace(const hdx_env *env, hdx_pgo_traces *traces, hdx_pgo_trace *trace,
                             const uint64_t *functions, hdx_error *err)
{
    const uint64_t hash =
        XXH3_64bits_withSeed(functions, trace->length * sizeof *functions, trace->weight);
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &traces->seen, &hash, sizeof hash, &id, err));
    if (id == traces->repeats.count)
        HDX_TRY(hdx_vec_push(env, &traces->repeats, 0, err));
    trace->rank = XXH3_64bits_withSeed(&hash, sizeof hash, traces->repeats.items[id]++);
    return HDX_OK;
}

hdx_status hdx_pgo_traces_add(const hdx_env *env, hdx_pgo_traces *traces, uint64_t weight,
                              const uint64_t *functions, size_t length, hdx_error *err)
{
    if (length == 0)
        return HDX_OK;
    hdx_pgo_trace trace = {.weight = weight,
                           .length = traces->longest ? HDX_MIN(length, traces->longest) : length};
    traces->was_cut |= trace.length < length;
    HDX_TRY(rank_trace(env, traces, &trace, functions, err));
    HDX_TRY(hdx_vec_reserve(env, &traces->kept, traces->kept.count + 1, err));
    trace.functions = hdx_new_array(env, uint64_t, trace.length);
    if (!trace.functions)
        return hdx_fail_memory(err);
    memcpy(trace.functions, functions, trace.length * sizeof *functions);
    traces->kept.items[traces->kept.count++] = trace;
    if (traces->most && traces->kept.count / 2 >= traces->most)
        hdx_pgo_traces_settle(env, traces);
    return HDX_OK;
}

hdx_status hdx_pgo_traces_absorb(const hdx_env *env, hdx_pgo_traces *traces,
                                 const hdx_pgo_traces *other, hdx_error *err)
{
    for (size_t i = 0; i < other->kept.count; i++) {
        const hdx_pgo_trace *trace = &other->kept.items[i];
        HDX_TRY(
            hdx_pgo_traces_add(env, traces, trace->weight, trace->functions, trace->length, err));
    }
    traces->stream_size = hdx_saturating_add(traces->stream_size, other->stream_size);
    traces->was_cut |= other->was_cut;
    return HDX_OK;
}
