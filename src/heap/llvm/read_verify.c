/* Checks an indexed file. The format has no checksums, so a changed counter goes unnoticed. */
#include "heap/llvm/read_cursor.h"

enum {
    LEAST_BATCH = 1 << 16,
    BYTES_PER_REFERENCE = 256 /* of the file, for each place in a batch */
};

/* Records name stacks all over the file, and each many times. So their references are followed in
   sorted batches, of which a file of any size has few. */
typedef struct verifier {
    hdx_llvm_cursor *cursor;
    hdx_u64_vec references;
} verifier;

static hdx_status verify_batch(verifier *self, hdx_error *err)
{
    hdx_llvm_cursor *cursor = self->cursor;
    hdx_vec_sort(&self->references, hdx_compare_u64);
    for (size_t i = 0; i < self->references.count; i++) {
        HDX_TRY(hdx_check_cancelled(cursor->pages.env, err));
        HDX_TRY(hdx_llvm_resolve(cursor->map, &cursor->pages, self->references.items[i],
                                 &cursor->alloc_stack, err));
    }
    self->references.count = 0;
    return HDX_OK;
}

static hdx_status verify_stack(verifier *self, uint64_t reference, hdx_error *err)
{
    const hdx_llvm_pages *pages = &self->cursor->pages;
    if (self->references.count == LEAST_BATCH + pages->file->size / BYTES_PER_REFERENCE)
        HDX_TRY(verify_batch(self, err));
    return hdx_vec_push(pages->env, &self->references, reference, err);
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
    return status == HDX_END ? verify_batch(self, err) : status;
}

static hdx_status verify_tables(hdx_llvm_cursor *cursor, hdx_error *err)
{
    const hdx_llvm_map *map = cursor->map;
    const hdx_table *const tables[] = {&map->records, &map->frames, &map->stacks};
    for (size_t i = 0; i < HDX_COUNT_OF(tables); i++)
        if (tables[i]->format)
            HDX_TRY(hdx_table_verify(cursor->pages.env, tables[i], &cursor->pages, err));
    return HDX_OK;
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
    verifier self = {.cursor = cursor};
    const hdx_status status = verify_records(&self, err);
    hdx_vec_free(cursor->pages.env, &self.references);
    HDX_TRY(status);
    return verify_data(cursor, err);
}
