#include "heap/collect/key.h"

#include "heap/model/call_sites.h"

enum {
    ORDINARY_HEAD = 1,
    EXPLICIT_HEAD = 1 + 8
};

HDX_ALWAYS_INLINE void store_rank(uint8_t *at, size_t width, uint32_t rank)
{
    if (width == 2)
        hdx_store_u16(at, __builtin_bswap16((uint16_t)rank));
    else
        hdx_store_u32(at, __builtin_bswap32(rank));
}

HDX_ALWAYS_INLINE uint32_t load_rank(const uint8_t *at, size_t width)
{
    return width == 2 ? __builtin_bswap16(hdx_load_u16(at)) : __builtin_bswap32(hdx_load_u32(at));
}

HDX_ALWAYS_INLINE uint32_t *rank_at(hdx_keying keying, const uint8_t *ids, size_t id_width,
                                    size_t i)
{
    const uint8_t *id = ids + i * id_width;
    return &keying.ranks[id_width == 2 ? hdx_load_u16(id) : hdx_load_u32(id)];
}

/* Writes the site, the callers and the end mark. Gives the end, or NULL if no chain is left. */
HDX_ALWAYS_INLINE uint8_t *store_stack(uint8_t *out, hdx_keying keying, size_t width,
                                       const uint8_t *ids, size_t id_width, size_t count)
{
    uint32_t site = 0, all = 0;
    while (count > 0 && site == 0)
        site = *rank_at(keying, ids, id_width, --count) & ~HDX_UNMET;
    if (site == 0)
        return NULL;
    keying.roles[site] |= HDX_ROLE_SITE;
    store_rank(out, width, site);
    out += width;
    size_t first = 0;
    while (first < count && *rank_at(keying, ids, id_width, first) == HDX_UNMET)
        first++;
    for (size_t i = first; i < count; i++) {
        const uint32_t rank = *rank_at(keying, ids, id_width, i);
        all |= rank;
        store_rank(out + (i - first) * width, width, rank);
    }
    if (!(all & HDX_UNMET))
        out += (count - first) * width;
    for (size_t i = first; all & HDX_UNMET && i < count; i++) {
        uint32_t *rank = rank_at(keying, ids, id_width, i);
        if (*rank == HDX_UNMET)
            continue;
        if (*rank & HDX_UNMET)
            keying.roles[ *rank &= ~HDX_UNMET] |= HDX_ROLE_CALLER;
        store_rank(out, width, *rank);
        out += width;
    }
    store_rank(out, width, 0);
    return out + width;
}

bool hdx_put_key(hdx_buffer *out, const hdx_keying *keying, const hdx_staged_context *context)
{
    const size_t width = keying->rank_width, count = context->id_count;
    uint8_t *at = hdx_buffer_reserve(out, EXPLICIT_HEAD + (count + 1) * width +
                                              context->counters.size + HDX_COPY_SLACK);
    if (!at)
        return true; /* the buffer remembers */
    *at = context->is_explicit;
    hdx_store_key64(at + 1, context->owner);
    at += context->is_explicit ? EXPLICIT_HEAD : ORDINARY_HEAD;
    /* Constant widths make the usual case a tight loop. */
    at = width == 2 && context->id_width == 2
             ? store_stack(at, *keying, 2, context->ids, 2, count)
             : store_stack(at, *keying, width, context->ids, context->id_width, count);
    if (at)
        hdx_buffer_end_at(out, hdx_copy_short(at, context->counters));
    return at != NULL;
}

typedef struct key_source {
    hdx_source base;
    hdx_catalog catalog;
    hdx_sorter *sorter;
    size_t rank_width;
    hdx_context context;
    uint32_t callers[HDX_MAX_CHAINS];
} key_source;

/* Decodes only what differs from the key before. */
HDX_ALWAYS_INLINE void decode(key_source *self, hdx_sorted_item key, size_t width)
{
    hdx_context *context = &self->context;
    const uint8_t *bytes = key.bytes.data;
    const size_t callers_at = (bytes[0] ? EXPLICIT_HEAD : ORDINARY_HEAD) + width;
    uint32_t count = context->stack.caller_count;
    if (key.shared < callers_at) {
        context->change = HDX_NEW_GROUP;
        context->is_explicit = bytes[0];
        context->owner = context->is_explicit ? hdx_load_key64(bytes + 1) : 0;
        context->stack.site = load_rank(bytes + callers_at - width, width) - 1;
        count = 0;
    } else if (key.shared < callers_at + (count + 1) * width) {
        context->change = HDX_NEW_STACK;
        count = (uint32_t)((key.shared - callers_at) / width);
    } else {
        context->change = HDX_SAME_STACK;
    }
    context->shared = count;
    for (uint32_t rank; (rank = load_rank(bytes + callers_at + count * width, width)) != 0;)
        self->callers[count++] = rank - 1;
    context->stack.caller_count = count;
    const size_t counters_at = callers_at + (count + 1) * width;
    context->counters = (hdx_bytes){bytes + counters_at, key.bytes.size - counters_at};
}

static hdx_status next_context(hdx_source *source, const hdx_context **context, hdx_error *err)
{
    key_source *self = (key_source *)source;
    hdx_sorted_item key;
    HDX_TRY(hdx_sorter_next(self->sorter, &key, err));
    if (self->rank_width == 2)
        decode(self, key, 2);
    else
        decode(self, key, 4);
    *context = &self->context;
    return HDX_OK;
}

static void close_source(hdx_source *source)
{
    key_source *self = (key_source *)source;
    hdx_sorter_free(self->sorter);
    hdx_catalog_free(&self->catalog);
    hdx_free(self->catalog.env, self);
}

hdx_status hdx_key_source(hdx_sorter *sorter, hdx_catalog *catalog, hdx_source **out,
                          hdx_error *err)
{
    key_source *self = hdx_new(catalog->env, key_source);
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_source){&self->catalog, next_context, close_source};
    self->catalog = *catalog;
    self->sorter = sorter;
    self->rank_width = hdx_rank_width(catalog);
    self->context.stack.callers = self->callers;
    *catalog = (hdx_catalog){.env = catalog->env};
    *out = &self->base;
    return HDX_OK;
}
