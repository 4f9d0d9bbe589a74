/* Checks an indexed file. The format has no checksums, so a changed counter goes unnoticed. */
#include "llvm/read_cursor.h"

enum {
    MEMORY_BITS = 17
};

typedef struct verifier {
    hdx_llvm_cursor *cursor;

    /* Some of the references that were found sound, each plus one: many sites name each stack. */
    uint64_t *sound;
} verifier;

static hdx_status verify_stack(verifier *self, uint64_t reference, hdx_error *err)
{
    hdx_llvm_cursor *cursor = self->cursor;
    uint64_t *slot = &self->sound[reference * UINT64_C(0x9e3779b97f4a7c15) >> (64 - MEMORY_BITS)];
    if (*slot && *slot == reference + 1)
        return HDX_OK;
    HDX_TRY(hdx_llvm_resolve(cursor->map, &cursor->pages, reference, &cursor->alloc_stack, err));
    *slot = reference + 1;
    return HDX_OK;
}

static hdx_status verify_record(verifier *self, hdx_error *err)
{
    hdx_llvm_sites *sites = &self->cursor->sites;
    uint64_t reference;
    const uint8_t *mib;
    hdx_status status;
    while ((status = hdx_llvm_next_alloc_site(sites, &reference, &mib, err)) == HDX_OK)
        HDX_TRY(verify_stack(self, reference, err));
    HDX_TRY(hdx_ended(status));
    while ((status = hdx_llvm_next_call_site(sites, &reference, err)) == HDX_OK)
        HDX_TRY(verify_stack(self, reference, err));
    return hdx_ended(status);
}

static hdx_status verify_records(verifier *self, hdx_error *err)
{
    uint64_t guid;
    hdx_status status;
    while ((status = hdx_llvm_cursor_next(self->cursor, &guid, err)) == HDX_OK) {
        HDX_TRY(hdx_check_cancelled(self->cursor->pages.env, err));
        HDX_TRY(verify_record(self, err));
    }
    return hdx_ended(status);
}

static hdx_status verify_tables(hdx_llvm_cursor *cursor, hdx_error *err)
{
    const hdx_llvm_map *map = cursor->map;
    const hdx_table *const tables[] = {&map->records, &map->frames, &map->stacks};
    for (size_t i = 0; i < HDX_COUNT_OF(tables); i++)
        if (tables[i]->format)
            HDX_TRY(hdx_table_verify(cursor->pages.env, tables[i], &cursor->pages, err));
    return hdx_llvm_verify_counters(map, &cursor->pages, err);
}

static hdx_status verify_data(hdx_llvm_cursor *cursor, hdx_error *err)
{
    const hdx_data_entry *entry;
    hdx_status status = HDX_OK;
    while (status == HDX_OK)
        status = hdx_llvm_next_data_entry(&cursor->data, &entry, err);
    return hdx_ended(status);
}

hdx_status hdx_llvm_verify(hdx_llvm_cursor *cursor, hdx_error *err)
{
    HDX_TRY(verify_tables(cursor, err));
    verifier self = {cursor, hdx_new_array(cursor->pages.env, uint64_t, 1 << MEMORY_BITS)};
    if (!self.sound)
        return hdx_fail_memory(err);
    const hdx_status status = verify_records(&self, err);
    hdx_free(cursor->pages.env, self.sound);
    HDX_TRY(status);
    return verify_data(cursor, err);
}
