/* An indexed file behind the public reader and cursor. */
#include "heap/llvm/read.h"

#include "heap/llvm/read_contexts.h"
#include "heap/llvm/read_cursor.h"
#include "heap/llvm/read_open.h"

typedef struct public_cursor {
    hdx_cursor base;
    hdx_llvm_cursor inner;
    hdx_alloc_site alloc_site;
    hdx_call_site call_site;
    hdx_llvm_contexts *contexts; /* made on first use */
} public_cursor;

static const hdx_llvm_reader *reader_of(const hdx_reader *reader)
{
    return (const hdx_llvm_reader *)hdx_heap_reader_of(reader);
}

static void cursor_free(hdx_cursor *base)
{
    hdx_llvm_contexts_free(((public_cursor *)base)->contexts);
    hdx_llvm_cursor_close(&((public_cursor *)base)->inner);
    hdx_free(&base->reader->env, base);
}

static hdx_status cursor_new(const hdx_reader *base, hdx_cursor **out, hdx_error *err)
{
    const hdx_llvm_reader *reader = reader_of(base);
    public_cursor *cursor = hdx_new(&base->env, public_cursor);
    if (!cursor)
        return hdx_fail_memory(err);
    cursor->base.reader = base;
    cursor->alloc_site.counters.fields = reader->fields;
    hdx_llvm_cursor_open(&base->env, &reader->map, reader->cache_size, &cursor->inner);
    *out = &cursor->base;
    return HDX_OK;
}

static hdx_llvm_cursor *inner_of(hdx_cursor *base)
{
    return &((public_cursor *)base)->inner;
}

static hdx_status verify(const hdx_reader *base, hdx_error *err)
{
    hdx_cursor *cursor;
    HDX_TRY(cursor_new(base, &cursor, err));
    const hdx_status status = hdx_llvm_verify(inner_of(cursor), err);
    cursor_free(cursor);
    return status;
}

static hdx_status find(hdx_cursor *base, uint64_t guid, hdx_error *err)
{
    return hdx_llvm_cursor_find(inner_of(base), guid, err);
}

static hdx_status next(hdx_cursor *base, uint64_t *guid, hdx_error *err)
{
    return hdx_llvm_cursor_next(inner_of(base), guid, err);
}

/* A caller who asks site by site decides how much work is done, so only each site's is limited. */
static hdx_status resolve(hdx_llvm_cursor *cursor, uint64_t reference, hdx_llvm_stack *stack,
                          hdx_error *err)
{
    cursor->pages.effort = 0;
    return hdx_llvm_resolve(cursor->map, &cursor->pages, reference, stack, err);
}

static hdx_status next_alloc_site(hdx_cursor *base, const hdx_alloc_site **out, hdx_error *err)
{
    hdx_llvm_cursor *cursor = inner_of(base);
    hdx_alloc_site *site = &((public_cursor *)base)->alloc_site;
    uint64_t reference;
    const uint8_t *mib;
    HDX_TRY(hdx_llvm_next_alloc_site(&cursor->sites, &reference, &mib, err));
    hdx_llvm_decode_mib(&cursor->map->schema, mib, site->counters.fields, &site->counters);
    HDX_TRY(resolve(cursor, reference, &cursor->alloc_stack, err));
    site->frames = cursor->alloc_stack.frames;
    site->frame_count = cursor->alloc_stack.count;
    *out = site;
    return HDX_OK;
}

static hdx_status next_call_site(hdx_cursor *base, const hdx_call_site **out, hdx_error *err)
{
    hdx_llvm_cursor *cursor = inner_of(base);
    hdx_call_site *site = &((public_cursor *)base)->call_site;
    uint64_t reference;
    HDX_TRY(hdx_llvm_next_call_site(&cursor->sites, &reference, err));
    HDX_TRY(resolve(cursor, reference, &cursor->call_stack, err));
    *site = (hdx_call_site){cursor->call_stack.frames, cursor->call_stack.count,
                            cursor->sites.callees.items, cursor->sites.callees.count};
    *out = site;
    return HDX_OK;
}

static hdx_status next_context(hdx_cursor *base, const hdx_alloc_site **context, hdx_error *err)
{
    public_cursor *cursor = (public_cursor *)base;
    const hdx_llvm_reader *reader = reader_of(base->reader);
    if (!cursor->contexts)
        HDX_TRY(hdx_llvm_contexts_new(&reader->base.env, &reader->file, reader->fields,
                                      reader->cache_size, &cursor->contexts, err));
    return hdx_llvm_contexts_next(cursor->contexts, context, err);
}

static hdx_status next_data_entry(hdx_cursor *base, const hdx_data_entry **entry, hdx_error *err)
{
    return hdx_llvm_next_data_entry(&inner_of(base)->data, entry, err);
}

const hdx_reader_ops hdx_llvm_ops = {.verify = verify,
                                     .cursor_new = cursor_new,
                                     .cursor_free = cursor_free,
                                     .find = find,
                                     .next = next,
                                     .next_alloc_site = next_alloc_site,
                                     .next_call_site = next_call_site,
                                     .next_context = next_context,
                                     .next_data_entry = next_data_entry};
