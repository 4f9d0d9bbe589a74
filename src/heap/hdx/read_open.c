/* Opens and closes an archive. The work does not depend on the size of the file. */
#include "heap/hdx/native.h"

#include "base/varints.h"
#include "heap/hdx/read_pager.h"

static double scan_double(hdx_scanner *in)
{
    const uint64_t bits = hdx_scan_u64(in);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void scan_traits(hdx_scanner *in, hdx_traits *traits)
{
    traits->flags = (uint32_t)hdx_scan_below(in, UINT64_C(1) << 32, "the flags exceed 32 bits");
    hdx_scan_varints(in, traits->tallies, HDX_COUNT_OF(traits->tallies));
    if (traits->flags & HDX_TRAIT_PRUNED) {
        traits->pruned_at.cold_lifetime = scan_double(in);
        traits->pruned_at.cold_density = scan_double(in);
        traits->pruned_at.hot_density = scan_double(in);
        traits->pruned_at.use_hot_hints = hdx_scan_u8(in);
    }
}

static uint32_t scan_mask(const hdx_archive *self, hdx_scanner *in)
{
    const uint64_t known = hdx_archive_is_v1(self) ? HDX_FIELDS_ALL : HDX_FIELDS_EVERY;
    return (uint32_t)hdx_scan_below(in, known + 1, "a field is unknown");
}

static bool counts_agree_in_v1(const hdx_archive *self, uint64_t batches)
{
    const uint64_t contexts = hdx_archive_count(self, HDX_CONTEXTS);
    const uint64_t functions = hdx_archive_count(self, HDX_V1_FUNCTIONS);
    return batches == contexts / self->batch_size + (contexts % self->batch_size != 0) &&
           self->reader.info.record_count <= functions &&
           self->known[HDX_V1_ORDER].about.plain_size == functions * sizeof(uint64_t);
}

/* A section of starts has a last row that tells where all ends. */
static bool has_starts_for(const hdx_archive *self, hdx_section_kind kind, uint64_t count)
{
    return hdx_archive_count(self, kind) == (count ? count + 1 : 0);
}

static bool counts_agree(const hdx_archive *self)
{
    static const hdx_section_kind limited[] = {HDX_V1_CHAINS, HDX_STRINGS,   HDX_V1_FUNCTIONS,
                                               HDX_V1_ORDER,  HDX_BUILD_IDS, HDX_DATA,
                                               HDX_GUIDS,     HDX_CHAINS};
    for (size_t i = 0; i < HDX_COUNT_OF(limited); i++)
        if (hdx_archive_count(self, limited[i]) > HDX_MAX_ITEMS)
            return false;
    const uint64_t batches = self->known[HDX_CONTEXTS].about.block_count;
    const uint64_t details = self->known[HDX_DETAILS].about.block_count;
    if (details && details != batches)
        return false;
    if (hdx_archive_is_v1(self))
        return counts_agree_in_v1(self, batches);
    const uint64_t contexts = hdx_archive_count(self, HDX_CONTEXTS);
    const uint64_t functions = hdx_archive_count(self, HDX_GUIDS);
    return batches <= contexts && contexts <= hdx_saturating_multiply(batches, self->batch_size) &&
           has_starts_for(self, HDX_BATCHES, batches) &&
           has_starts_for(self, HDX_FUNCTIONS, functions) &&
           self->reader.info.record_count <= functions;
}

/* Bytes after those that we know are for later releases. */
static hdx_status read_summary(hdx_archive *self, hdx_pager *pager, hdx_error *err)
{
    hdx_bytes bytes;
    HDX_TRY(hdx_pager_block(pager, &self->known[HDX_SUMMARY], 0, &bytes, err));
    hdx_scanner in = hdx_scan_plain(bytes);
    const uint64_t batch_size = hdx_scan_varint(&in);
    self->batch_size = (uint32_t)batch_size;
    self->reader.info.record_count = hdx_scan_varint(&in);
    self->reader.info.fields = scan_mask(self, &in);
    self->fields_absent = scan_mask(self, &in);
    if (hdx_archive_is_v1(self) && hdx_archive_count(self, HDX_CONTEXTS))
        self->fields_absent |= HDX_FIELDS_EVERY & ~HDX_FIELDS_ALL;
    scan_traits(&in, &self->reader.info.traits);
    if (hdx_scan_require(&in, batch_size && batch_size <= HDX_MAX_BATCH_SIZE,
                         "the batch size is out of range"))
        (void)hdx_scan_require(&in, counts_agree(self), "the counts disagree with the directory");
    return hdx_pager_check(pager, &in, HDX_SUMMARY, err);
}

static hdx_status read_archive(hdx_archive *self, const hdx_reader_options *theirs, hdx_error *err)
{
    hdx_reader_options options;
    HDX_TRY(hdx_options_copy(&options, sizeof options, theirs, err));
    self->cache_size = options.cache_size ? options.cache_size : hdx_pager_ample_budget(self);
    self->wanted_fields = (uint32_t)(options.fields ? options.fields : HDX_FIELDS_EVERY);
    HDX_TRY(hdx_archive_read_frame(self, err));
    hdx_pager pager;
    hdx_pager_init(&pager, self, 0, HDX_STREAMING);
    const hdx_status status = read_summary(self, &pager, err);
    hdx_pager_clear(&pager);
    return status;
}

static void close_archive(hdx_kind_reader *base)
{
    hdx_archive *self = (hdx_archive *)base;
    const hdx_env *env = &self->reader.env;
    hdx_file_close(env, &self->file);
    hdx_free(env, self->sections);
    hdx_free(env, self->sizes);
    hdx_free(env, self);
}

hdx_status hdx_native_open(const hdx_env *env, hdx_file *file, const hdx_reader_options *options,
                           hdx_reader **out, hdx_error *err)
{
    *out = NULL;
    hdx_archive *self = hdx_new(env, hdx_archive);
    if (!self) {
        hdx_file_close(env, file);
        return hdx_fail_memory(err);
    }
    self->reader = (hdx_heap_reader){.base.close = close_archive, .env = *env};
    self->file = *file;
    *file = (hdx_file){0};
    return hdx_heap_reader_finish(&self->reader, read_archive(self, options, err), out, err);
}
