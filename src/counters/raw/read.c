#include "counters/raw/raw.h"

#include "container/container.h"

enum {
    WORD = 8,
    LEAST_HEADER_SIZE = 11 * WORD,
    HEADER_WINDOW = 512
};

/* The container of the first clang that wrote each raw version. Later ones read that too. For
   version 11, that of clang 22 holds all that is kept. */
static const uint32_t container_of[HDX_PROFRAW_LAST_VERSION + 1] = {
    [8] = 9, [9] = 11, [10] = 12, [11] = 13};

void hdx_profraw_free(hdx_profraw_file *raw)
{
    if (!raw->cache)
        return;
    const hdx_env *env = raw->cache->env;
    uint64_t process_size = 0;
    for (size_t i = 0; raw->runs.count > 1 && i < raw->runs.count; i++)
        process_size += raw->runs.items[i].binary->size;
    for (size_t i = 0; i < raw->runs.count; i++) {
        hdx_pgo_sites_free(env, &raw->runs.items[i].run.sites);
        hdx_profraw_cache_let_go(raw->cache, raw->runs.items[i].binary, process_size);
    }
    hdx_vec_free(env, &raw->runs);
    hdx_vec_free(env, &raw->calls);
    hdx_pgo_metadata_free(env, &raw->metadata);
    hdx_free(env, raw->room);
}

static hdx_status read_binary_ids(hdx_profraw_file *raw, const hdx_profraw_profile *profile,
                                  hdx_error *err)
{
    const hdx_env *env = raw->cache->env;
    hdx_scanner in = hdx_profraw_scan_section(env, profile->binary_ids);
    hdx_status status = HDX_OK;
    for (hdx_bytes id;
         status == HDX_OK && hdx_pgo_scan_binary_id(&in, profile->dialect.order, &id);)
        status = hdx_set_add(env, &raw->metadata.binary_ids, id.data, id.size, NULL, err);
    hdx_scan_close(&in);
    return status == HDX_OK ? hdx_scan_check(&in, "binary ids", err) : status;
}

static hdx_status read_timestamps(hdx_profraw_file *raw, const hdx_profraw_run *run, hdx_error *err)
{
    const hdx_env *env = raw->cache->env;
    hdx_scanner in = hdx_profraw_scan_section(env, run->profile.counters);
    hdx_status status = HDX_OK;
    for (size_t i = 0; status == HDX_OK && i < run->layout->timestamps.count; i++) {
        hdx_profraw_mark call = run->layout->timestamps.items[i];
        hdx_scan_seek(&in, in.first + call.place);
        call.place = hdx_scan_ordered(&in, WORD, run->profile.dialect.order);
        if (call.place != 0 && call.place != UINT64_MAX)
            status = hdx_vec_push(env, &raw->calls, call, err);
    }
    hdx_scan_close(&in);
    return status == HDX_OK ? hdx_scan_check(&in, "counters", err) : status;
}

/* The library of a profile that has no functions says nothing about how the others were made. */
static hdx_status note_kind(hdx_profraw_file *raw, const hdx_profraw_profile *profile,
                            hdx_error *err)
{
    hdx_pgo_metadata *metadata = &raw->metadata;
    const uint64_t kind = profile->dialect.kind;
    raw->version = HDX_MAX(raw->version, profile->dialect.version);
    metadata->container = container_of[raw->version];
    metadata->is_converted = true;
    metadata->had_uniformity |= profile->has_uniformity;
    if (metadata->has_functions && profile->counters.size == 0)
        return HDX_OK;
    if (metadata->has_functions && (metadata->kind ^ kind) & HDX_PGO_IR)
        return hdx_fail(err, HDX_ERR_INCOMPATIBLE, NULL,
                        "has counters of both front-end and IR instrumentation");
    metadata->kind = metadata->has_functions ? metadata->kind | kind : kind;
    metadata->has_functions = profile->counters.size > 0;
    return HDX_OK;
}

static hdx_status find_binary(hdx_profraw_file *raw, const hdx_profraw_profile *profile,
                              uint64_t *base, hdx_error *err)
{
    hdx_profraw_signature header, whole;
    hdx_profraw_binary *binary;
    HDX_TRY(hdx_profraw_sign_header(profile, raw->room, &header, err));
    if (raw->runs.count == 0) {
        raw->turn = header.words[0];
        if (raw->may_wait && hdx_profraw_cache_is_full_for(raw->cache, profile, header))
            return HDX_END;
    }
    whole = header;
    HDX_TRY(hdx_profraw_sign_rest(profile, raw->room, &whole, base, err));
    HDX_TRY(hdx_vec_reserve(raw->cache->env, &raw->runs, raw->runs.count + 1, err));
    HDX_TRY(hdx_profraw_cache_take(raw->cache, profile, header, whole, &binary, err));
    raw->runs.items[raw->runs.count++] =
        (hdx_profraw_held_run){{.profile = *profile, .layout = &binary->layout}, binary};
    return HDX_OK;
}

static hdx_status read_run(hdx_profraw_file *raw, hdx_scanner *in, hdx_error *err)
{
    hdx_profraw_profile profile;
    uint64_t base;
    HDX_TRY(hdx_profraw_scan_profile(in, raw->file, &profile, err));
    HDX_TRY(note_kind(raw, &profile, err));
    HDX_TRY(read_binary_ids(raw, &profile, err));
    HDX_TRY(find_binary(raw, &profile, &base, err));
    hdx_profraw_run *run = &raw->runs.items[raw->runs.count - 1].run;
    HDX_TRY(read_timestamps(raw, run, err));
    in->window_size = HDX_PROFRAW_WINDOW;
    HDX_TRY(hdx_profraw_read_values(run, in, base, err));
    in->window_size = HEADER_WINDOW;
    raw->has_repeat |= run->has_repeat;
    return HDX_OK;
}

static bool find_next_profile(hdx_scanner *in)
{
    while (hdx_scan_left(in)) {
        const uint64_t start = hdx_scan_offset(in);
        if (hdx_scan_u8(in) != 0) {
            hdx_scan_seek(in, start);
            return hdx_scan_require(in, hdx_scan_left(in) >= LEAST_HEADER_SIZE,
                                    "not enough space for another header");
        }
    }
    return false;
}

static hdx_status make_trace(hdx_profraw_file *raw, hdx_error *err)
{
    const hdx_env *env = raw->cache->env;
    const size_t length = raw->calls.count;
    uint64_t *functions = hdx_new_array(env, uint64_t, length);
    if (!functions)
        return hdx_fail_memory(err);
    hdx_vec_sort(&raw->calls, hdx_profraw_compare_marks);
    for (size_t i = 0; i < length; i++)
        functions[i] = raw->calls.items[i].guid;
    raw->metadata.traces.stream_size = 1;
    const hdx_status status = hdx_pgo_traces_append(env, &raw->metadata.traces,
                                                    (hdx_pgo_trace){1, functions, length}, err);
    hdx_free(env, functions);
    return status;
}

static hdx_status read_runs(hdx_profraw_file *raw, hdx_scanner *in, hdx_error *err)
{
    if (!(raw->room = hdx_alloc(raw->cache->env, HDX_PROFRAW_WINDOW)))
        return hdx_fail_memory(err);
    do
        HDX_TRY(read_run(raw, in, err));
    while (find_next_profile(in));
    HDX_TRY(hdx_scan_check(in, NULL, err));
    return raw->calls.count ? make_trace(raw, err) : HDX_OK;
}

hdx_status hdx_profraw_read(hdx_profraw_file *raw, hdx_error *err)
{
    hdx_scanner in = hdx_scan_file(raw->cache->env, raw->file, 0, raw->file->size, HEADER_WINDOW);
    const hdx_status status = read_runs(raw, &in, err);
    hdx_scan_close(&in);
    return hdx_error_blame(err, status, raw->file->name);
}

hdx_status hdx_profraw_add(hdx_profraw_file *raw, uint64_t weight, uint64_t *implausible,
                           hdx_error *err)
{
    *implausible = 0;
    for (size_t i = 0; i < raw->runs.count; i++) {
        const hdx_profraw_held_run *it = &raw->runs.items[i];
        uint64_t largest;
        HDX_TRY(hdx_profraw_cache_add(raw->cache, it->binary, &it->run, weight, raw->room, &largest,
                                      err));
        if (largest > HDX_PROFRAW_MAX_PLAUSIBLE_COUNT)
            HDX_TRY(hdx_profraw_run_largest(&it->run, &largest, err));
        if (largest > HDX_PROFRAW_MAX_PLAUSIBLE_COUNT)
            *implausible = HDX_MAX(*implausible, largest);
    }
    return HDX_OK;
}
