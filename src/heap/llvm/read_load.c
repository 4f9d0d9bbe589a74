/* Loads an indexed file into a part.

   A context is stored once for each frame of its site, in records that lie far apart. So the sites
   are first sorted by their references: each stack is then decoded once, in the order of the file,
   and the copies of a context arrive together. */
#include "heap/llvm/read.h"

#include "heap/llvm/read_chains.h"
#include "heap/llvm/read_cursor.h"
#include "spool/sorter.h"

/* A sorted item is a kind, a reference, a detail and the GUID of the record. The detail is an alloc
   site's MIB, or a call site's callee, or nothing. */
enum {
    ALLOC_SITE,
    CALL_SITE
};
enum {
    WORD = sizeof(uint64_t),
    DETAIL_AT = 1 + WORD
};

typedef struct loader {
    const hdx_env *env;
    hdx_part *part;
    hdx_catalog *catalog;
    hdx_llvm_map map;
    hdx_llvm_cursor cursor;
    hdx_sorter *sorter;
    hdx_feed feed;

    hdx_llvm_chains chains; /* of the alloc sites at hand, which have equal counters */
    hdx_counters counters;
    hdx_u64_vec owners;  /* of those sites, ascending */
    uint32_t call_chain; /* of the call sites at hand */
} loader;

static hdx_status add_item(loader *self, uint8_t kind, uint64_t reference, hdx_bytes detail,
                           uint64_t owner, hdx_error *err)
{
    uint8_t *item = hdx_buffer_extend(&self->feed.items, DETAIL_AT + detail.size + WORD);
    if (!item)
        return hdx_fail_memory(err);
    item[0] = kind;
    hdx_store_key64(item + 1, reference);
    if (detail.size)
        memcpy(item + DETAIL_AT, detail.data, detail.size);
    hdx_store_key64(item + DETAIL_AT + detail.size, owner);
    return hdx_feed_end_item(&self->feed, err);
}

static hdx_status list_call_site(loader *self, uint64_t reference, uint64_t owner, hdx_error *err)
{
    const hdx_u64_vec *callees = &self->cursor.sites.callees;
    for (size_t i = 0; i < callees->count; i++) {
        const hdx_bytes callee = {(const uint8_t *)&callees->items[i], WORD};
        HDX_TRY(add_item(self, CALL_SITE, reference, callee, owner, err));
    }
    return add_item(self, CALL_SITE, reference, (hdx_bytes){0}, owner, err);
}

static hdx_status list_record(loader *self, uint64_t guid, hdx_error *err)
{
    hdx_llvm_sites *sites = &self->cursor.sites;
    hdx_bytes mib = {.size = self->map.schema.mib_size};
    uint64_t reference, count = 0;
    hdx_status status;
    for (; (status = hdx_llvm_next_alloc_site(sites, &reference, &mib.data, err)) == HDX_OK;
         count++)
        HDX_TRY(add_item(self, ALLOC_SITE, reference, mib, guid, err));
    HDX_TRY(hdx_ended(status));
    for (; (status = hdx_llvm_next_call_site(sites, &reference, err)) == HDX_OK; count++)
        HDX_TRY(list_call_site(self, reference, guid, err));
    HDX_TRY(hdx_ended(status));
    return count ? HDX_OK : hdx_catalog_add_bare_record(self->catalog, guid, err);
}

static hdx_status list_sites(loader *self, hdx_error *err)
{
    HDX_TRY(hdx_sorter_new(self->env, hdx_part_spool(self->part), &self->sorter, err));
    self->feed = hdx_feed_open(self->sorter);
    uint64_t guid;
    hdx_status status;
    while ((status = hdx_llvm_cursor_next(&self->cursor, &guid, err)) == HDX_OK &&
           (status = list_record(self, guid, err)) == HDX_OK)
        continue;
    return hdx_feed_close(&self->feed, hdx_ended(status), err);
}

static hdx_status add_alloc_sites(loader *self, hdx_error *err)
{
    const size_t count = self->owners.count;
    self->owners.count = 0;
    return count ? hdx_part_add_copies(self->part, self->owners.items, count, &self->chains.stack,
                                       &self->counters, err)
                 : HDX_OK;
}

static hdx_status follow_alloc_site(loader *self, uint64_t reference, hdx_error *err)
{
    hdx_llvm_stack *stack = &self->cursor.alloc_stack;
    HDX_TRY(hdx_llvm_resolve(&self->map, &self->cursor.pages, reference, stack, err));
    return hdx_llvm_chains_follow(&self->chains, stack, self->catalog, &self->cursor.pages, err);
}

static hdx_status take_alloc_site(loader *self, hdx_sorted_item item, hdx_error *err)
{
    const uint8_t *at = item.bytes.data;
    const size_t owner_at = item.bytes.size - WORD;
    if (item.shared < owner_at) {
        HDX_TRY(add_alloc_sites(self, err));
        hdx_llvm_decode_mib(&self->map.schema, at + DETAIL_AT, self->counters.fields,
                            &self->counters);
    }
    if (item.shared < DETAIL_AT)
        HDX_TRY(follow_alloc_site(self, hdx_load_key64(at + 1), err));
    return hdx_vec_push(self->env, &self->owners, hdx_load_key64(at + owner_at), err);
}

static hdx_status follow_call_site(loader *self, uint64_t reference, hdx_error *err)
{
    hdx_llvm_stack *stack = &self->cursor.call_stack;
    HDX_TRY(hdx_llvm_resolve(&self->map, &self->cursor.pages, reference, stack, err));
    self->cursor.pages.effort += stack->count;
    return hdx_catalog_add_frames(self->catalog, stack->frames, stack->count, &self->call_chain,
                                  err);
}

static hdx_status take_call_site(loader *self, hdx_sorted_item item, hdx_error *err)
{
    const uint8_t *at = item.bytes.data;
    const size_t owner_at = item.bytes.size - WORD;
    if (item.shared < DETAIL_AT)
        HDX_TRY(follow_call_site(self, hdx_load_key64(at + 1), err));
    uint64_t callee;
    memcpy(&callee, at + DETAIL_AT, sizeof callee);
    return hdx_catalog_add_call_site(self->catalog, hdx_load_key64(at + owner_at), self->call_chain,
                                     &callee, owner_at > DETAIL_AT, err);
}

static hdx_status take_sites(loader *self, hdx_error *err)
{
    hdx_sorted_item item;
    hdx_status status;
    while ((status = hdx_sorter_next(self->sorter, &item, err)) == HDX_OK)
        HDX_TRY(item.bytes.data[0] == ALLOC_SITE ? take_alloc_site(self, item, err)
                                                 : take_call_site(self, item, err));
    HDX_TRY(hdx_ended(status));
    return add_alloc_sites(self, err);
}

static hdx_status take_data(loader *self, hdx_error *err)
{
    const hdx_data_entry *entry;
    hdx_status status;
    while ((status = hdx_llvm_next_data_entry(&self->cursor.data, &entry, err)) == HDX_OK) {
        HDX_TRY(hdx_llvm_check_effort(&self->cursor.pages, err));
        HDX_TRY(hdx_catalog_add_data_entry(self->catalog, entry, err));
    }
    return hdx_ended(status);
}

static hdx_status load(loader *self, hdx_error *err)
{
    hdx_llvm_cursor_open(self->env, &self->map, 0, &self->cursor);
    if (!self->map.container.memprof) {
        self->catalog->traits = (hdx_traits){0}; /* it is no run */
        return HDX_OK;
    }
    self->counters.fields = self->map.schema.ids & HDX_FIELDS_ALL;
    HDX_TRY(list_sites(self, err));
    HDX_TRY(take_sites(self, err));
    return take_data(self, err);
}

hdx_status hdx_llvm_load(const hdx_env *env, const hdx_file *file, hdx_part *part, hdx_error *err)
{
    loader self = {.env = env, .part = part, .catalog = hdx_part_catalog(part)};
    HDX_TRY(hdx_llvm_read_map(env, file, &self.map, err));
    const hdx_status status = load(&self, err);
    hdx_vec_free(env, &self.owners);
    hdx_sorter_free(self.sorter);
    hdx_llvm_cursor_close(&self.cursor);
    return hdx_error_blame(err, status, file->name);
}
