#include "counters/raw_cache.h"

/* A suite may have a binary for each test, and memory must not grow with its runs. */
#define MAX_CACHE_SIZE (32 * HDX_MIB)

enum {
    MAX_LAYOUTS = 1024,
    LEAST_LAYOUTS = 8 /* however large they are */
};

void hdx_layout_cache_init(hdx_layout_cache *cache, hdx_pgo_store *store)
{
    *cache =
        (hdx_layout_cache){.env = store->env, .store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&cache->by_use);
}

static void let_go(const hdx_layout_cache *cache, hdx_shared_layout *it)
{
    if (--it->holders > 0)
        return;
    hdx_profraw_layout_free(cache->env, &it->layout);
    hdx_free(cache->env, it);
}

static void evict_while(hdx_layout_cache *cache, bool (*is_too_full)(const hdx_layout_cache *))
{
    for (hdx_shared_layout *oldest = TAILQ_LAST(&cache->by_use, hdx_layout_queue), *next;
         oldest && is_too_full(cache); oldest = next) {
        next = TAILQ_PREV(oldest, hdx_layout_queue, in_cache);
        TAILQ_REMOVE(&cache->by_use, oldest, in_cache);
        cache->size -= oldest->size;
        cache->count--;
        oldest->is_cached = false;
        hdx_profraw_flush(&oldest->layout, &oldest->sums, cache->store);
        let_go(cache, oldest);
    }
}

static bool has_any(const hdx_layout_cache *cache)
{
    return cache->count > 0;
}

static bool has_too_many(const hdx_layout_cache *cache)
{
    return cache->count > (cache->size > MAX_CACHE_SIZE ? LEAST_LAYOUTS : MAX_LAYOUTS);
}

void hdx_layout_cache_clear(hdx_layout_cache *cache)
{
    evict_while(cache, has_any);
}

static hdx_shared_layout *find(const hdx_layout_cache *cache, hdx_profraw_signature signature)
{
    hdx_shared_layout *it = TAILQ_FIRST(&cache->by_use);
    while (it && memcmp(&it->signature, &signature, sizeof signature) != 0)
        it = TAILQ_NEXT(it, in_cache);
    return it;
}

hdx_shared_layout *hdx_layout_cache_take(hdx_layout_cache *cache, hdx_profraw_signature signature)
{
    (void)pthread_mutex_lock(&cache->lock);
    hdx_shared_layout *it = find(cache, signature);
    if (it) {
        it->holders++;
        TAILQ_REMOVE(&cache->by_use, it, in_cache);
        TAILQ_INSERT_HEAD(&cache->by_use, it, in_cache);
    }
    (void)pthread_mutex_unlock(&cache->lock);
    if (!it && (it = hdx_new(cache->env, hdx_shared_layout)))
        *it = (hdx_shared_layout){
            .layout.names.env = cache->env, .signature = signature, .holders = 1};
    return it;
}

void hdx_layout_cache_let_go(hdx_layout_cache *cache, hdx_shared_layout *layout)
{
    (void)pthread_mutex_lock(&cache->lock);
    let_go(cache, layout);
    (void)pthread_mutex_unlock(&cache->lock);
}

void hdx_layout_cache_add(hdx_layout_cache *cache, hdx_shared_layout *layout, size_t sums_size)
{
    (void)pthread_mutex_lock(&cache->lock);
    if (!find(cache, layout->signature)) {
        layout->holders++;
        TAILQ_INSERT_HEAD(&cache->by_use, layout, in_cache);
        layout->is_cached = true;
        layout->size = hdx_profraw_layout_size(&layout->layout) + sums_size;
        cache->size += layout->size;
        cache->count++;
        evict_while(cache, has_too_many);
    }
    (void)pthread_mutex_unlock(&cache->lock);
}
