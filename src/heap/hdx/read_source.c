/* A whole archive as a source. By its end, it has checked all that it gave. */
#include "heap/hdx/native.h"

#include "heap/hdx/read_catalog.h"
#include "heap/hdx/read_contexts.h"

#include <inttypes.h>

typedef struct archive_source {
    hdx_source base;
    hdx_catalog catalog;
    uint64_t *site_weights; /* by chain, once the catalog is given up */
    hdx_pager pager;
    hdx_decoder decoder;
    bool may_be_too_deep;

    uint64_t fingerprint; /* that of the records, less that of the groups so far */
    uint64_t group_start, group_weight;
    uint32_t fields_present, fields_absent;
} archive_source;

static uint64_t site_weight(const hdx_catalog *catalog, uint32_t chain)
{
    const hdx_chain site = hdx_catalog_chain(catalog, chain);
    uint64_t weight = 0;
    for (size_t i = 0; i < site.length; i++)
        weight += hdx_owner_weight(hdx_catalog_frame(catalog, site.frames[i]).function);
    return weight;
}

static uint64_t owners_weight(const archive_source *self, const hdx_context *context)
{
    if (context->is_explicit)
        return hdx_owner_weight(context->owner);
    return self->site_weights ? self->site_weights[context->stack.site]
                              : site_weight(&self->catalog, context->stack.site);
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
    const hdx_archive *archive = self->pager.archive;
    const bool agree = self->fields_present == archive->reader.info.fields &&
                       self->fields_absent == archive->fields_absent;
    HDX_TRY(hdx_pager_require(&self->pager, agree, HDX_CONTEXTS,
                              "the contexts' fields disagree with the summary", err));
    return HDX_END;
}

static hdx_status next_context(hdx_source *base, const hdx_context **out, hdx_error *err)
{
    archive_source *self = (archive_source *)base;
    const hdx_status status = hdx_decoder_next(&self->decoder, err);
    if (status != HDX_OK)
        return status == HDX_END ? check_end(self, err) : status;
    const hdx_context *context = *out = &self->decoder.context;
    if (self->may_be_too_deep && context->change != HDX_SAME_STACK)
        HDX_TRY(hdx_check_depth(&self->pager, &self->catalog, &context->stack, err));
    if (context->change == HDX_NEW_GROUP) {
        end_group(self, self->decoder.position - 1);
        self->group_weight = owners_weight(self, context);
    }
    self->fields_present |= self->decoder.mask;
    self->fields_absent |= HDX_FIELDS_EVERY & ~self->decoder.mask;
    return hdx_decoder_pack(&self->decoder, err);
}

static void close_source(hdx_source *base)
{
    archive_source *self = (archive_source *)base;
    hdx_decoder_free(&self->decoder);
    hdx_pager_clear(&self->pager);
    hdx_catalog_free(&self->catalog);
    hdx_free(self->catalog.env, self->site_weights);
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
    archive_source *self = hdx_new(&reader->env, archive_source);
    *out = NULL;
    if (!self)
        return hdx_fail_memory(err);
    self->base = (hdx_source){&self->catalog, next_context, close_source};
    self->catalog.env = &reader->env;
    hdx_pager_init(&self->pager, archive, HDX_STREAMING_BUDGET, HDX_STREAMING);
    hdx_decoder_init(&self->decoder, &self->pager, keep);
    const hdx_status status = begin(self, archive, err);
    if (status == HDX_OK)
        *out = &self->base;
    else
        close_source(&self->base);
    return status;
}

uint64_t hdx_native_context_count(const hdx_reader *reader)
{
    return hdx_archive_count(hdx_archive_of(reader), HDX_CONTEXTS);
}

hdx_status hdx_native_yield_catalog(hdx_source *source, hdx_catalog *catalog, hdx_error *err)
{
    archive_source *self = (archive_source *)source;
    const hdx_env *env = self->catalog.env;
    if (self->may_be_too_deep) {
        uint64_t fingerprint;
        *catalog = (hdx_catalog){.env = env};
        return hdx_load_catalog(self->pager.archive, catalog, &fingerprint, err);
    }
    const uint32_t count = hdx_set_count(&self->catalog.chains);
    self->site_weights = hdx_new_array(env, uint64_t, count);
    if (!self->site_weights)
        return hdx_fail_memory(err);
    for (uint32_t chain = 0; chain < count; chain++)
        self->site_weights[chain] = site_weight(&self->catalog, chain);
    *catalog = self->catalog;
    self->catalog = (hdx_catalog){.env = env};
    return HDX_OK;
}
