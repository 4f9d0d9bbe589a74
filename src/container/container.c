#include "container/container.h"

#include "base/limits.h"
#include "base/vec.h"

#include <inttypes.h>

enum {
    WINDOW_SIZE = 1024
};

const uint32_t hdx_summary_shares[HDX_SUMMARY_CUTOFFS] = {
    10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
    800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

static const struct {
    const char *name;
    uint32_t since;
} trailers[HDX_TRAILER_COUNT] = {
    [HDX_TRAILER_BINARY_IDS] = {"binary ids", HDX_SINCE_BINARY_IDS},
    [HDX_TRAILER_TRACES] = {"temporal traces", HDX_SINCE_TRACES},
    [HDX_TRAILER_VTABLE_NAMES] = {"vtable names", HDX_SINCE_VTABLES},
};

uint32_t hdx_last_container_of(uint32_t clang)
{
    static const uint8_t last[HDX_LAST_CLANG - HDX_OLDEST_CLANG + 1] = {9,  10, 11, 12,
                                                                        12, 12, 13, 14};
    return last[clang - HDX_OLDEST_CLANG];
}

hdx_status hdx_container_check_target(uint32_t clang, uint32_t version, hdx_error *err)
{
    if (clang && (clang < HDX_OLDEST_CLANG || clang > HDX_LAST_CLANG))
        return hdx_fail(err, HDX_ERR_USAGE, NULL,
                        "cannot write for clang %" PRIu32 ", only for %d to %d", clang,
                        HDX_OLDEST_CLANG, HDX_LAST_CLANG);
    if (version && (version < HDX_SINCE_MEMPROF || version > HDX_LAST_CONTAINER))
        return hdx_fail(err, HDX_ERR_USAGE, NULL, "the container version must be %d to %d",
                        HDX_SINCE_MEMPROF, HDX_LAST_CONTAINER);
    if (!clang || version <= hdx_last_container_of(clang))
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_USAGE, NULL, NULL, HDX_NO_OFFSET,
                  "clang %" PRIu32 " does not read container version %" PRIu32, clang, version);
    hdx_error_hint(err, "leave the choice of version to hdx_merge_options.for_clang");
    return HDX_ERR_USAGE;
}

bool hdx_container_sniff(hdx_bytes head)
{
    return head.size >= sizeof(uint64_t) && hdx_load_u64(head.data) == HDX_CONTAINER_MAGIC;
}

size_t hdx_trailer_count(uint32_t container_version)
{
    size_t count = 0;
    while (count < HDX_TRAILER_COUNT && trailers[count].since <= container_version)
        count++;
    return count;
}

const char *hdx_trailer_name(hdx_trailer trailer)
{
    return trailers[trailer].name;
}

static hdx_status read_version(hdx_scanner *in, hdx_container *container, hdx_error *err)
{
    const uint64_t magic = hdx_scan_u64(in), word = hdx_scan_u64(in);
    HDX_TRY(hdx_scan_check(in, "header", err));
    if (magic != HDX_CONTAINER_MAGIC)
        return hdx_fail(err, HDX_ERR_FORMAT, in->name, "not an indexed profile of LLVM");
    container->version = (uint32_t)word;
    container->flags = word - container->version;
    if (container->version > 0 && container->version <= HDX_LAST_CONTAINER)
        return HDX_OK;
    const hdx_status status = hdx_fail(err, HDX_ERR_VERSION, in->name,
                                       "LLVM container version %" PRIu32 " is not one of 1 to %d",
                                       container->version, HDX_LAST_CONTAINER);
    hdx_error_hint(err, "use a newer heapdex, or convert the file to text with the llvm-profdata "
                        "that wrote it: merge --text FILE, or show --memory FILE");
    return status;
}

static hdx_status read_header(hdx_scanner *in, hdx_container *container, hdx_error *err)
{
    HDX_TRY(read_version(in, container, err));
    container->remark = hdx_scan_u64(in);
    hdx_scan_require(in, hdx_scan_u64(in) == 0, "the hash function is not MD5");
    container->counter_directory = hdx_scan_u64(in);
    if (container->version >= HDX_SINCE_MEMPROF)
        container->memprof = hdx_scan_u64(in);
    hdx_scan_require(in, !container->memprof == !(container->flags & HDX_CONTAINER_HAS_MEMPROF),
                     "the MemProf flag disagrees with the MemProf offset");
    for (size_t i = 0; i < hdx_trailer_count(container->version); i++)
        container->trailers[i].start = hdx_scan_u64(in);
    container->header_size = hdx_scan_offset(in);
    return hdx_scan_check(in, "header", err);
}

static void skip_words(hdx_scanner *in, uint64_t count, size_t words_each)
{
    hdx_scan_skip(in, hdx_scan_fits(in, count, 8 * words_each) * 8 * words_each);
}

static hdx_extent skip_summary(hdx_scanner *in)
{
    const uint64_t start = hdx_scan_offset(in);
    const uint64_t totals = hdx_scan_u64(in), cutoffs = hdx_scan_u64(in);
    skip_words(in, totals, 1);
    skip_words(in, cutoffs, 3);
    return (hdx_extent){start, hdx_scan_offset(in)};
}

static hdx_status read_counters(hdx_scanner *in, hdx_container *container, hdx_error *err)
{
    if (container->version >= HDX_SINCE_SUMMARY)
        container->summaries[0] = skip_summary(in);
    if (container->flags & HDX_PGO_CONTEXT_SENSITIVE)
        container->summaries[1] = skip_summary(in);
    container->counters.start = hdx_scan_offset(in);
    hdx_scan_require(in, container->counter_directory >= container->counters.start,
                     "the summary overlaps the counters");
    hdx_scan_seek(in, container->counter_directory);
    const uint64_t buckets = hdx_scan_u64(in), items = hdx_scan_u64(in);
    skip_words(in, buckets, 1);
    container->counters.end = hdx_scan_offset(in);
    container->has_counters = items > 0 || container->flags & HDX_PGO_TEMPORAL;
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

static hdx_status read_trailer(hdx_scanner *in, hdx_container *container, hdx_trailer trailer,
                               hdx_error *err)
{
    hdx_extent *extent = &container->trailers[trailer];
    if (trailer == HDX_TRAILER_TRACES && !(container->flags & HDX_PGO_TEMPORAL)) {
        *extent = (hdx_extent){0};
        return HDX_OK;
    }
    hdx_scan_seek(in, extent->start);
    hdx_scan_require(in, extent->start >= container->counters.end, "an offset is out of range");
    if (trailer == HDX_TRAILER_TRACES)
        skip_traces(in);
    else
        skip_padded_block(in);
    extent->end = hdx_scan_offset(in);
    return hdx_scan_check(in, trailers[trailer].name, err);
}

static hdx_status read_parts(hdx_scanner *in, hdx_container *container, hdx_error *err)
{
    HDX_TRY(read_header(in, container, err));
    HDX_TRY(read_counters(in, container, err));
    for (size_t i = 0; i < hdx_trailer_count(container->version); i++)
        HDX_TRY(read_trailer(in, container, (hdx_trailer)i, err));
    return HDX_OK;
}

hdx_status hdx_container_read(const hdx_env *env, const hdx_file *file, hdx_container *container,
                              hdx_error *err)
{
    *container = (hdx_container){0};
    hdx_scanner in = hdx_scan_file(env, file, 0, file->size, WINDOW_SIZE);
    const hdx_status status = read_parts(&in, container, err);
    hdx_scan_close(&in);
    return status;
}

void hdx_container_add_part(hdx_container_parts *parts, const char *name, uint64_t start,
                            uint64_t end)
{
    if (start >= end)
        return;
    parts->list[parts->count].extent = (hdx_extent){start, end};
    parts->list[parts->count++].name = name;
}

void hdx_container_list_parts(const hdx_container *container, hdx_container_parts *parts)
{
    parts->count = 0;
    hdx_container_add_part(parts, "header", 0, container->header_size);
    hdx_container_add_part(parts, "PGO summary", container->header_size, container->counters.start);
    hdx_container_add_part(parts, "PGO counters", container->counters.start,
                           container->counters.end);
    for (size_t i = 0; i < HDX_TRAILER_COUNT; i++)
        hdx_container_add_part(parts, trailers[i].name, container->trailers[i].start,
                               container->trailers[i].end);
}

hdx_status hdx_container_measure_parts(hdx_container_parts *parts, const hdx_file *file,
                                       hdx_error *err)
{
    hdx_sort_array(parts->list, parts->count, sizeof *parts->list, hdx_compare_u64);
    for (size_t i = 0; i < parts->count; i++) {
        hdx_extent *extent = &parts->list[i].extent;
        const uint64_t next = i + 1 < parts->count ? parts->list[i + 1].extent.start : file->size;
        if (extent->end > next)
            return hdx_fail_at(err, HDX_ERR_CORRUPT, file->name, parts->list[i].name, next,
                               "truncated or damaged: two parts overlap");
        extent->end = next;
        parts->sections[i] = (hdx_section){parts->list[i].name, next - extent->start};
    }
    return HDX_OK;
}
