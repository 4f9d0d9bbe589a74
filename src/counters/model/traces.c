#include "counters/model/traces.h"

static void keep_first(const hdx_env *env, hdx_pgo_traces *traces, size_t count)
{
    while (traces->kept.count > count)
        hdx_free(env, (void *)traces->kept.items[--traces->kept.count].trace.functions);
}

void hdx_pgo_traces_free(const hdx_env *env, hdx_pgo_traces *traces)
{
    keep_first(env, traces, 0);
    hdx_vec_free(env, &traces->kept);
    hdx_set_free(env, &traces->seen);
    hdx_vec_free(env, &traces->repeats);
    *traces = (hdx_pgo_traces){.most = traces->most, .longest = traces->longest};
}

static hdx_status keep(const hdx_env *env, hdx_pgo_traces *traces, hdx_pgo_kept_trace it,
                       hdx_error *err)
{
    HDX_TRY(hdx_vec_reserve(env, &traces->kept, traces->kept.count + 1, err));
    uint64_t *copy = hdx_new_array(env, uint64_t, it.trace.length);
    if (!copy)
        return hdx_fail_memory(err);
    it.trace.functions = memcpy(copy, it.trace.functions, it.trace.length * sizeof *copy);
    traces->kept.items[traces->kept.count++] = it;
    return HDX_OK;
}

hdx_status hdx_pgo_traces_append(const hdx_env *env, hdx_pgo_traces *traces, hdx_pgo_trace trace,
                                 hdx_error *err)
{
    return trace.length ? keep(env, traces, (hdx_pgo_kept_trace){.trace = trace}, err) : HDX_OK;
}

static void drop_unlucky(const hdx_env *env, hdx_pgo_traces *sample)
{
    hdx_vec_sort(&sample->kept, hdx_compare_u64);
    if (sample->most)
        keep_first(env, sample, (size_t)HDX_MIN(sample->most, (uint64_t)SIZE_MAX));
}

/* Of numbers and not of their bytes, so that it is the same in either byte order. */
static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    hash = (hash ^ hash >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ hash >> 32;
}

static uint64_t hash_trace(hdx_pgo_trace trace)
{
    uint64_t hash = mix(0, trace.weight);
    for (size_t i = 0; i < trace.length; i++)
        hash = mix(hash, trace.functions[i]);
    return hash;
}

/* Equal traces get different ranks, or they would be kept or dropped all together. */
static hdx_status draw(const hdx_env *env, hdx_pgo_traces *sample, hdx_pgo_kept_trace it,
                       hdx_error *err)
{
    const uint64_t key[] = {it.stretch, it.hash};
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &sample->seen, key, sizeof key, &id, err));
    if (id == sample->repeats.count)
        HDX_TRY(hdx_vec_push(env, &sample->repeats, 0, err));
    it.rank = mix(mix(it.hash, it.stretch), sample->repeats.items[id]++);
    HDX_TRY(keep(env, sample, it, err));
    if (sample->most && sample->kept.count / 2 >= sample->most)
        drop_unlucky(env, sample);
    return HDX_OK;
}

hdx_status hdx_pgo_traces_absorb(const hdx_env *env, hdx_pgo_traces *sample,
                                 const hdx_pgo_traces *input, hdx_error *err)
{
    hdx_pgo_kept_trace it = {0};
    for (size_t i = 0; i < input->kept.count; i++) {
        it.trace = input->kept.items[i].trace;
        if (sample->longest && it.trace.length > sample->longest) {
            it.trace.length = (size_t)sample->longest;
            sample->was_cut = true;
        }
        const uint64_t hash = hash_trace(it.trace);
        it.stretch += hash < it.hash;
        it.hash = hash;
        HDX_TRY(draw(env, sample, it, err));
    }
    sample->stream_size = hdx_saturating_add(sample->stream_size, input->stream_size);
    return HDX_OK;
}

static int compare_places(const void *left, const void *right)
{
    const hdx_pgo_kept_trace *a = left, *b = right;
    return a->stretch != b->stretch ? HDX_ORDER(a->stretch, b->stretch)
                                    : HDX_ORDER(a->hash, b->hash);
}

void hdx_pgo_traces_finish(const hdx_env *env, hdx_pgo_traces *sample)
{
    drop_unlucky(env, sample);
    hdx_vec_sort(&sample->kept, compare_places);
}
