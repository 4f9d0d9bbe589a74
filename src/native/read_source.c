/* A whole archive as a source. By its end, it has checked all that it gave. */
#include "native/native.h"

#include "native/read_catalog.h"
#include "native/read_contexts.h"

#include <inttypes.h>

typedef struct archive_source {
    hdx_source base;
    hdx_catalog catalog; /* empty in a slice */
    hdx_pager pager;
    hdx_decoder decoder;
    bool may_be_too_deep;

    uint64_t fingerprint; /* that of the records, less that of the groups so far */
    uint64_t group_start, group_weight;
    uint32_t fields_present, fields_absent;
} archive_source;

static uint64_t owners_weight(const hdx_catalog *catalog, const hdx_context *context)
{
    if (context->is_explicit)
        return hdx_owner_weight(context->owner);
    const hdx_chain site = hdx_catalog_chain(catalog, context->stack.site);
    uint64_t weight = 0;
    for (size_t i = 0; i < site.length; i++)
        weight += hdx_owner_weight(hdx_catalog_frame(catalog, site.frames[i]).function);
    return weight;
}

static void end_group(archive_source *self, uint64_t end)
{
    self->fingerprint -= self->group_weight * hdx_range_weight(self->group_start, end);
    self->group_start = end;
}

static hdx_status check_end(archive_source *self, hdx_error *err)
{
    end_group(self, hdx_archive_count(self->pager.archive, HDX_CONTEXTS));
    HDX_TRY(hdx_pager_require(&self->pager, self->fingerprint == 0, HDX_CONTEXTS,
                              "the records disagree with the contexts", err));
    const bool agree = self->fields_present == self->catalog.fields_present &&
                       self->fields_absent == self->catalog.fields_absent;
    HDX_TRY(hdx_pager_require(&self->pager, agree, HDX_CONTEXTS,
                              "the contexts' fields disagree with the summary", err));
    return HDX_END;
}

static hdx_status next_of_slice(hdx_source *base, const hdx_context **out, hdx_error *err)
{
    archive_source *self = (archive_source *)base;
    HDX_TRY(hdx_decoder_next(&self->decoder, err));
    const hdx_context *context = *out = &self->decoder.context;
    if (self->may_be_too_deep && context->change != HDX_SAME_STACK)
        HDX_TRY(hdx_check_depth(&self->pager, base->catalog, &context->stack, err));
    return hdx_decoder_pack(&self->decoder, err);
}

static hdx_status next_of_whole(hdx_source *base, const hdx_context **out, hdx_error *err)
{
    archive_source *self = (archive_source *)base;
    const hdx_status status = next_of_slice(base, out, err);
    if (status != HDX_OK)
        return status == HDX_END ? check_end(self, err) : status;
    if ((*out)->change == HDX_NEW_GROUP) {
        end_group(self, self->decoder.position - 1);
        self->group_weight = owners_weight(&self->catalog, *out);
    }
    self->fields_present |= self->decoder.mask;
    self->fields_absent |= HDX_FIELDS_EVERY & ~self->decoder.mask;
    return HDX_OK;
}

static void close_source(hdx_source *base)
{
    archive_source *self = (archive_source *)base;
    hdx_decoder_free(&self->decoder);
    hdx_pager_clear(&self->pager);
    hdx_catalog_free(&self->catalog);
    hdx_free(self->catalog.env, self);
}

static void warn_of_unknown_sections(const hdx_archive *archive)
{
    for (size_t i = 0; i < archive->section_count; i++)
        if (archive->sections[i].kind == 0)
            hdx_warn(&archive->reader.env, archive->file.name,
                     "a later release of heapdex reads it",
                     "skipped a section of unknown kind %" PRIu32, archive->sections[i].about.kind);
}

static archive_source *new_source(const hdx_archive *archive, uint32_t keep)
{
    archive_source *self = hdx_new(&archive->reader.env, archive_source);
    if (self) {
        self->catalog.env = &archive->reader.env;
        hdx_pager_init(&self->pager, archive, HDX_STREAMING_BUDGET, HDX_STREAMING);
        hdx_decoder_init(&self->decoder, &self->pager, keep);
    }
    return self;
}

static hdx_status hand_out(archive_source *self, hdx_status status, hdx_source **out)
{
    if (status == HDX_OK)
        *out = &self->base;
    else
        close_source(&self->base);
    return status;
}

static hdx_status begin(archive_source *self, const hdx_archive *archive, hdx_error *err)
{
    HDX_TRY(hdx_archive_check_indexes(archive, err));
    HDX_TRY(hdx_load_catalog(archive, &self->catalog, &self->fingerprint, err));
    warn_of_unknown_sections(archive);
    self->may_be_too_deep = hdx_may_be_too_deep(&self->catalog);
    return hdx_decoder_seek(&self->decoder, 0, hdx_archive_count(archive, HDX_CONTEXTS), err);
}

hdx_status hdx_native_source(const hdx_reader *reader, uint32_t keep, hdx_source **out,
                             hdx_error *err)
{
    const hdx_archive *archive = hdx_archive_of(reader);
    archive_source *self = new_source(archive, keep);
    *out = NULL;
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_source){&self->catalog, next_of_whole, close_source};
    return hand_out(self, begin(self, archive, err), out);
}

/* The first context of a share. Shares are whole batches. */
static hdx_status find_share(hdx_pager *pager, size_t index, size_t count, uint64_t *start,
                             hdx_error *err)
{
    const uint64_t batches = pager->archive->known[HDX_CONTEXTS].about.block_count;
    const uint64_t batch = batches / count * index + HDX_MIN(batches % count, index);
    return hdx_batch_start(pager, batch, start, err);
}

static hdx_status seek_share(archive_source *self, size_t index, size_t count, hdx_error *err)
{
    uint64_t first, end;
    HDX_TRY(find_share(&self->pager, index, count, &first, err));
    HDX_TRY(find_share(&self->pager, index + 1, count, &end, err));
    HDX_TRY(hdx_pager_require(&self->pager, first <= end, HDX_BATCHES, "batches are out of order",
                              err));
    return hdx_decoder_seek(&self->decoder, first, end - first, err);
}

hdx_status hdx_native_slice(const hdx_source *whole, size_t index, size_t count, hdx_source **out,
                            hdx_error *err)
{
    const archive_source *parent = (const archive_source *)whole;
    const hdx_archive *archive = parent->pager.archive;
    archive_source *self = new_source(archive, parent->decoder.wanted_fields);
    *out = NULL;
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_source){whole->catalog, next_of_slice, close_source};
    self->may_be_too_deep = parent->may_be_too_deep;
    return hand_out(self, seek_share(self, index, count, err), out);
}
