#include "heap/llvm/layout.h"

#include <inttypes.h>

enum {
    WINDOW_SIZE = 1024,
    FIRST_CONTAINER_WITH_SUMMARY = 4
};

const hdx_llvm_dialect hdx_llvm_dialects[HDX_LLVM_LAST_SECTION + 1] = {
    {.offset_count = 3},
    {.offset_count = 3},
    {.offset_count = 5, .reference_size = 8},
    {.offset_count = 3, .reference_size = 4, .has_arrays = true},
    {.offset_count = 4, .reference_size = 4, .has_arrays = true, .has_extras = true},
};

const uint32_t hdx_llvm_cutoffs[HDX_LLVM_CUTOFF_COUNT] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

static const struct {
    const char *name;
    uint32_t since;
} trailers[HDX_LLVM_TRAILER_COUNT] = {
    [HDX_LLVM_BINARY_IDS] = {"binary ids", 9},
    [HDX_LLVM_TRACES] = {"temporal traces", 10},
    [HDX_LLVM_VTABLE_NAMES] = {"vtable names", 12},
};

bool hdx_llvm_schema_add(hdx_llvm_schema *schema, uint64_t id)
{
    if (id == 0 || id > HDX_LLVM_POINTER_FIELD || schema->ids & HDX_FIELD_BIT(id))
        return false;
    schema->ids |= HDX_FIELD_BIT(id);
    schema->offsets[id] = (uint8_t)schema->mib_size;
    schema->mib_size += id == HDX_LLVM_POINTER_FIELD ? 8 : hdx_fields[id].width;
    return true;
}

size_t hdx_llvm_trailer_count(uint32_t container_version)
{
    size_t count = 0;
    while (count < HDX_LLVM_TRAILER_COUNT && trailers[count].since <= container_version)
        count++;
    return count;
}

const char *hdx_llvm_trailer_name(hdx_llvm_trailer trailer)
{
    return trailers[trailer].name;
}

static hdx_status read_version(hdx_scanner *in, hdx_llvm_container *container, hdx_error *err)
{
    const uint64_t magic = hdx_scan_u64(in), word = hdx_scan_u64(in);
    HDX_TRY(hdx_scan_check(in, "header", err));
    if (magic != HDX_LLVM_MAGIC)
        return hdx_fail(err, HDX_ERR_FORMAT, in->name, "not an indexed profile of LLVM");
    container->version = (uint32_t)word;
    container->flags = word - container->version;
    if (container->version > 0 && container->version <= HDX_LLVM_LAST_CONTAINER)
        return HDX_OK;
    const hdx_status status = hdx_fail(err, HDX_ERR_VERSION, in->name,
                                       "LLVM container version %" PRIu32 " is not one of 1 to %d",
                                       container->version, HDX_LLVM_LAST_CONTAINER);
    hdx_error_hint(err, "use a newer heapdex, or convert the file to YAML with the llvm-profdata "
                        "that wrote it: llvm-profdata show --memory FILE");
    return status;
}

static hdx_status read_header(hdx_scanner *in, hdx_llvm_container *container, hdx_error *err)
{
    HDX_TRY(read_version(in, container, err));
    hdx_scan_skip(in, 8);
    hdx_scan_require(in, hdx_scan_u64(in) == 0, "the hash function is not MD5");
    container->counter_directory = hdx_scan_u64(in);
    if (container->version >= HDX_LLVM_FIRST_CONTAINER)
        container->memprof = hdx_scan_u64(in);
    hdx_scan_require(in, !container->memprof == !(container->flags & HDX_LLVM_HAS_MEMPROF),
                     "the MemProf flag disagrees with the MemProf offset");
    for (size_t i = 0; i < hdx_llvm_trailer_count(container->version); i++)
        container->trailers[i].start = hdx_scan_u64(in);
    container->header_size = hdx_scan_offset(in);
    return hdx_scan_check(in, "header", err);
}

static void skip_words(hdx_scanner *in, uint64_t count, size_t words_each)
{
    hdx_scan_skip(in, hdx_scan_fits(in, count, 8 * words_each) * 8 * words_each);
}

static void skip_summary(hdx_scanner *in)
{
    const uint64_t totals = hdx_scan_u64(in), cutoffs = hdx_scan_u64(in);
    skip_words(in, totals, 1);
    skip_words(in, cutoffs, 3);
}

static hdx_status read_counters(hdx_scanner *in, hdx_llvm_container *container, hdx_error *err)
{
    if (container->version >= FIRST_CONTAINER_WITH_SUMMARY)
        skip_summary(in);
    if (container->flags & HDX_LLVM_SECOND_SUMMARY)
        skip_summary(in);
    container->counters.start = hdx_scan_offset(in);
    hdx_scan_require(in, container->counter_directory >= container->counters.start,
                     "the summary overlaps the counters");
    hdx_scan_seek(in, container->counter_directory);
    const uint64_t buckets = hdx_scan_u64(in), items = hdx_scan_u64(in);
    skip_words(in, buckets, 1);
    container->counters.end = hdx_scan_offset(in);
    container->has_pgo_counters = items > 0 || container->flags & HDX_LLVM_HAS_TRACES;
    return hdx_scan_check(in, "PGO counters", err);
}

static void skip_traces(hdx_scanner *in)
{
    uint64_t left = hdx_scan_fits(in, hdx_scan_u64(in), 16);
    hdx_scan_skip(in, 8);
    for (; left && hdx_scan_ok(in); left--) {
        hdx_scan_skip(in, 8);
        skip_words(in, hdx_scan_u64(in), 1);
    }
}

static void skip_padded_block(hdx_scanner *in)
{
    const uint64_t size = hdx_scan_u64(in);
    hdx_scan_skip(in, size);
    hdx_scan_skip(in, -size % 8);
}

static hdx_status read_trailer(hdx_scanner *in, hdx_llvm_container *container,
                               hdx_llvm_trailer trailer, hdx_error *err)
{
    hdx_llvm_extent *extent = &container->trailers[trailer];
    if (trailer == HDX_LLVM_TRACES && !(container->flags & HDX_LLVM_HAS_TRACES)) {
        *extent = (hdx_llvm_extent){0};
        return HDX_OK;
    }
    hdx_scan_seek(in, extent->start);
    hdx_scan_require(in, extent->start >= container->counters.end, "an offset is out of range");
    if (trailer == HDX_LLVM_TRACES)
        skip_traces(in);
    else
        skip_padded_block(in);
    extent->end = hdx_scan_offset(in);
    return hdx_scan_check(in, trailers[trailer].name, err);
}

static hdx_status read_parts(hdx_scanner *in, hdx_llvm_container *container, hdx_error *err)
{
    HDX_TRY(read_header(in, container, err));
    HDX_TRY(read_counters(in, container, err));
    for (size_t i = 0; i < hdx_llvm_trailer_count(container->version); i++)
        HDX_TRY(read_trailer(in, container, (hdx_llvm_trailer)i, err));
    return HDX_OK;
}

hdx_status hdx_llvm_read_container(const hdx_env *env, const hdx_file *file,
                                   hdx_llvm_container *container, hdx_error *err)
{
    *container = (hdx_llvm_container){0};
    hdx_scanner in = hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE);
    const hdx_status status = read_parts(&in, container, err);
    hdx_scan_close(&in);
    return status;
}
