#include "counters/raw/cache.h"

/* A suite may have a binary for each test, and memory must not grow with its runs. */
#define USUAL_LIMIT (32 * HDX_MIB)

enum {
    LEAST_BINARY_SIZE = 4 * HDX_KIB
};

/* The libraries of a process must not push each other out. */
static bool is_full_for(const hdx_profraw_cache *cache, uint64_t size)
{
    const uint64_t limit = HDX_MAX((uint64_t)USUAL_LIMIT, 2 * cache->largest_process);
    return cache->size && cache->size + size > HDX_MIN(limit, cache->room);
}

bool hdx_profraw_cache_is_full_for(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                                   hdx_profraw_signature header)
{
    (void)pthread_mutex_lock(&cache->lock);
    const bool is_full = is_full_for(cache, hdx_profraw_sums_size(profile, 0)) &&
                         hdx_set_find(&cache->headers, &header, sizeof header) == HDX_NO_ID;
    (void)pthread_mutex_unlock(&cache->lock);
    return is_full;
}

static void unlink_binary(hdx_profraw_cache *cache, const hdx_profraw_binary *it)
{
    *(it->older ? &it->older->newer : &cache->oldest) = it->newer;
    *(it->newer ? &it->newer->older : &cache->newest) = it->older;
}

static void link_as_newest(hdx_profraw_cache *cache, hdx_profraw_binary *it)
{
    it->older = cache->newest;
    it->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = it;
    cache->newest = it;
}

static void free_binary(const hdx_profraw_cache *cache, hdx_profraw_binary *it)
{
    hdx_profraw_sums_free(it->sums);
    hdx_profraw_layout_free(&it->layout);
    hdx_free(cache->env, it);
}

static hdx_status evict(hdx_profraw_cache *cache, hdx_profraw_binary *it, hdx_error *err)
{
    const hdx_status status = it->sums ? hdx_profraw_sums_emit(it->sums, cache->sink, err) : HDX_OK;
    unlink_binary(cache, it);
    cache->size -= it->size;
    cache->known.items[it->number] = NULL;
    free_binary(cache, it);
    return status;
}

static hdx_status make_room(hdx_profraw_cache *cache, uint64_t size, hdx_error *err)
{
    for (hdx_profraw_binary *it = cache->oldest, *next; it && is_full_for(cache, size); it = next) {
        next = it->newer;
        if (it->holders == 0)
            HDX_TRY(evict(cache, it, err));
    }
    return HDX_OK;
}

static hdx_status fill(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                       hdx_profraw_binary *it, hdx_error *err)
{
    cache->names.env = cache->env;
    cache->names.sink = cache->sink;
    HDX_TRY(make_room(cache, hdx_profraw_sums_size(profile, 0), err));
    HDX_TRY(hdx_profraw_layout_read(&it->layout, profile, cache->binaries, &cache->names, err));
    it->size = LEAST_BINARY_SIZE + hdx_profraw_layout_size(&it->layout);
    const uint64_t sums_size = hdx_profraw_sums_size(profile, it->layout.site_count);
    if (cache->size + it->size + sums_size > cache->room)
        return HDX_OK;
    it->size += sums_size;
    return hdx_profraw_sums_new(&it->layout, profile, &it->sums, err);
}

static hdx_status admit(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                        uint32_t number, hdx_error *err)
{
    hdx_profraw_binary *it = hdx_new(cache->env, hdx_profraw_binary);
    if (!it)
        return hdx_fail_memory(err);
    *it = (hdx_profraw_binary){
        .layout = {.env = cache->env, .spool = cache->spool, .is_bare = cache->is_bare},
        .number = number};
    const hdx_status status = fill(cache, profile, it, err);
    if (status != HDX_OK) {
        free_binary(cache, it);
        return status;
    }
    cache->size += it->size;
    cache->known.items[number] = it;
    link_as_newest(cache, it);
    return HDX_OK;
}

static hdx_status take(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                       hdx_profraw_signature header, hdx_profraw_signature whole,
                       hdx_profraw_binary **out, hdx_error *err)
{
    uint32_t number;
    HDX_TRY(hdx_vec_reserve(cache->env, &cache->known, cache->known.count + 1, err));
    HDX_TRY(hdx_set_add(cache->env, &cache->headers, &header, sizeof header, NULL, err));
    HDX_TRY(hdx_set_add(cache->env, &cache->signatures, &whole, sizeof whole, &number, err));
    if (number == cache->known.count)
        cache->known.items[cache->known.count++] = NULL;
    if (!cache->known.items[number])
        HDX_TRY(admit(cache, profile, number, err));
    hdx_profraw_binary *it = *out = cache->known.items[number];
    it->holders++;
    unlink_binary(cache, it);
    link_as_newest(cache, it);
    return HDX_OK;
}

hdx_status hdx_profraw_cache_take(hdx_profraw_cache *cache, const hdx_profraw_profile *profile,
                                  hdx_profraw_signature header, hdx_profraw_signature whole,
                                  hdx_profraw_binary **out, hdx_error *err)
{
    (void)pthread_mutex_lock(&cache->lock);
    const hdx_status status = take(cache, profile, header, whole, out, err);
    (void)pthread_mutex_unlock(&cache->lock);
    return status;
}

void hdx_profraw_cache_let_go(hdx_profraw_cache *cache, hdx_profraw_binary *binary,
                              uint64_t process_size)
{
    (void)pthread_mutex_lock(&cache->lock);
    binary->holders--;
    cache->largest_process = HDX_MAX(cache->largest_process, process_size);
    (void)pthread_mutex_unlock(&cache->lock);
}

hdx_status hdx_profraw_cache_add(hdx_profraw_cache *cache, hdx_profraw_binary *binary,
                                 const hdx_profraw_run *run, uint64_t weight, uint8_t *room,
                                 uint64_t *bound, hdx_error *err)
{
    hdx_status status = HDX_OK;
    *bound = UINT64_MAX;
    (void)pthread_mutex_lock(&cache->lock);
    if (!binary->has_runs)
        status = hdx_pgo_add_members(cache->env, &cache->vtable_names, &binary->layout.vtable_names,
                                     err);
    binary->has_runs = true;
    if (status == HDX_OK && !binary->sums)
        status = hdx_profraw_run_emit(run, weight, cache->sink, err);
    (void)pthread_mutex_unlock(&cache->lock);
    if (status != HDX_OK || !binary->sums)
        return status;
    return hdx_profraw_sums_add(binary->sums, run, weight, room, bound, err);
}

hdx_status hdx_profraw_cache_empty(hdx_profraw_cache *cache, hdx_error *err)
{
    (void)pthread_mutex_lock(&cache->lock);
    if (cache->names.env)
        hdx_profraw_names_free(&cache->names);
    const hdx_status status = make_room(cache, cache->room + 1, err);
    (void)pthread_mutex_unlock(&cache->lock);
    return status;
}

void hdx_profraw_cache_free(hdx_profraw_cache *cache)
{
    for (hdx_profraw_binary *it = cache->oldest, *next; it; it = next) {
        next = it->newer;
        free_binary(cache, it);
    }
    if (cache->names.env)
        hdx_profraw_names_free(&cache->names);
    hdx_set_free(cache->env, &cache->vtable_names);
    hdx_set_free(cache->env, &cache->headers);
    hdx_set_free(cache->env, &cache->signatures);
    hdx_vec_free(cache->env, &cache->known);
}
