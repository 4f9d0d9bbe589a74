#include "heap/raw/dump.h"

#include "base/limits.h"
#include "heap/raw/raw.h"

#include <inttypes.h>

#define MAGIC UINT64_C(0xff6d70726f667281)
#define WINDOW_SIZE (64 * HDX_KIB)

enum {
    OLDEST_VERSION = 2,
    FIRST_WITH_BUILD_IDS = 3,
    FIRST_WITH_HISTOGRAMS = 4,
    FIRST_WITH_SHORT_ENTRIES = 5,
    NEWEST_VERSION = 5,

    HEADER_SIZE = 48,
    LEAST_SEGMENT_SIZE = 56,
    OLD_MIB_SIZE = 132,
    MIB_SIZE = 144, /* with the size of a histogram, and a stale pointer to it */
    LEAST_MIB_SIZE = 8 + OLD_MIB_SIZE,
    LEAST_STACK_SIZE = 16
};

bool hdx_raw_sniff(hdx_bytes head)
{
    return head.size >= 8 && hdx_load_u64(head.data) == MAGIC;
}

static hdx_status read_header(hdx_scanner *in, hdx_dump *dump, hdx_error *err)
{
    const uint64_t start = hdx_scan_offset(in), room = hdx_scan_left(in);
    hdx_scan_require(in, hdx_scan_u64(in) == MAGIC, "what follows a dump is not another dump");
    const uint64_t version = hdx_scan_u64(in), size = hdx_scan_u64(in);
    const uint64_t segments = hdx_scan_u64(in), mibs = hdx_scan_u64(in), stacks = hdx_scan_u64(in);
    HDX_TRY(hdx_scan_check(in, "header", err));
    if (version < OLDEST_VERSION || version > NEWEST_VERSION)
        return hdx_fail_at(err, HDX_ERR_VERSION, in->name, "header", start,
                           "raw profile version %" PRIu64 " is not one of %d to %d", version,
                           OLDEST_VERSION, NEWEST_VERSION);
    if (size > room) {
        hdx_error_set(err, HDX_ERR_CORRUPT, in->name, "header", start,
                      "truncated: the dump should have %" PRIu64 " bytes, but has %" PRIu64, size,
                      room);
        hdx_error_hint(err, "the program may have been killed, or the disk full; "
                            "HDX_FAIL_NEVER skips such inputs");
        return HDX_ERR_CORRUPT;
    }
    hdx_scan_require(in,
                     HEADER_SIZE <= segments && segments < mibs && mibs < stacks && stacks < size,
                     "the offsets of the sections are out of order");
    *dump = (hdx_dump){(uint32_t)version, start,          start + segments,
                       start + mibs,      start + stacks, start + size};
    return hdx_scan_check(in, "header", err);
}

static hdx_entries open_entries(const hdx_env *env, const hdx_file *file, uint64_t start,
                                uint64_t end, const char *section, size_t least_size)
{
    hdx_entries entries = {hdx_scan_file(env, file, start, end, WINDOW_SIZE), section, 0,
                           least_size};
    entries.count = hdx_scan_fits(&entries.in, hdx_scan_u64(&entries.in), least_size);
    return entries;
}

hdx_entries hdx_dump_mibs(const hdx_env *env, const hdx_file *file, const hdx_dump *dump)
{
    return open_entries(env, file, dump->mibs, dump->stacks, "MIBs", LEAST_MIB_SIZE);
}

hdx_entries hdx_dump_stacks(const hdx_env *env, const hdx_file *file, const hdx_dump *dump)
{
    return open_entries(env, file, dump->stacks, dump->end, "stacks", LEAST_STACK_SIZE);
}

hdx_status hdx_entries_close(hdx_entries *entries, hdx_status status, hdx_error *err)
{
    hdx_scanner *in = &entries->in;
    if (status == HDX_OK) {
        /* More than padding means that the count is too small, and data would be lost. */
        hdx_scan_require(in, hdx_scan_left(in) < entries->least_size,
                         "there are more entries than their count says");
        status = hdx_scan_check(in, entries->section, err);
    }
    hdx_scan_close(in);
    return status;
}

static hdx_segment read_segment(hdx_scanner *in, uint32_t version)
{
    hdx_segment segment = {0};
    segment.start = hdx_scan_u64(in);
    segment.end = hdx_scan_u64(in);
    segment.offset = hdx_scan_u64(in);
    segment.build_id_length = version >= FIRST_WITH_BUILD_IDS ? hdx_scan_u64(in) : 0;
    const uint8_t *build_id = hdx_scan_take(in, HDX_RAW_BUILD_ID_SIZE);
    hdx_scan_require(in, segment.start <= segment.end, "a segment ends before it starts");
    if (hdx_scan_require(in, segment.build_id_length <= HDX_RAW_BUILD_ID_SIZE,
                         "a build id is longer than its field"))
        memcpy(segment.build_id, build_id, (size_t)segment.build_id_length);
    return segment;
}

hdx_status hdx_dump_open(const hdx_env *env, const hdx_file *file, uint64_t offset, hdx_dump *dump,
                         hdx_segments *segments, hdx_error *err)
{
    hdx_scanner header = hdx_scan_file(env, file, offset, file->size, HEADER_SIZE);
    hdx_status status = read_header(&header, dump, err);
    hdx_scan_close(&header);
    HDX_TRY(status);

    hdx_entries list =
        open_entries(env, file, dump->segments, dump->mibs, "segments", LEAST_SEGMENT_SIZE);
    status = hdx_vec_reserve(env, segments, list.count, err);
    for (segments->count = 0; status == HDX_OK && segments->count < list.count;)
        segments->items[segments->count++] = read_segment(&list.in, dump->version);
    return hdx_entries_close(&list, status, err);
}

hdx_mib_reader hdx_mib_reader_open(const hdx_env *env, uint32_t version, bool keeps_histograms)
{
    uint32_t fields = HDX_FIELDS_USUAL;
    if (version < FIRST_WITH_HISTOGRAMS)
        fields &= ~HDX_FIELD_BIT(HDX_ACCESS_HISTOGRAM_SIZE);
    return (hdx_mib_reader){env, version, keeps_histograms, .counters.fields = fields};
}

void hdx_mib_reader_close(hdx_mib_reader *reader)
{
    hdx_vec_free(reader->env, &reader->histogram);
}

static hdx_status read_histogram(hdx_mib_reader *reader, hdx_scanner *in, uint32_t length,
                                 hdx_error *err)
{
    const bool is_short = reader->version >= FIRST_WITH_SHORT_ENTRIES;
    const size_t width = is_short ? 2 : 8, count = hdx_scan_fits(in, length, width);
    hdx_u64_vec *entries = &reader->histogram;
    if (reader->keeps_histograms) {
        HDX_TRY(hdx_vec_reserve(reader->env, entries, count, err));
        for (; entries->count < count; entries->count++) {
            const uint64_t entry = is_short ? hdx_scan_u16(in) : hdx_scan_u64(in);
            entries->items[entries->count] = is_short ? (entry & 0xfff) << (entry >> 12) : entry;
        }
    } else {
        hdx_scan_skip(in, count * width);
    }
    reader->counters.fields |= HDX_FIELDS_HISTOGRAM;
    reader->counters.histogram = entries->items;
    reader->counters.histogram_length = length;
    return hdx_scan_check(in, "MIBs", err);
}

hdx_status hdx_read_mib(hdx_mib_reader *reader, hdx_scanner *in, hdx_error *err)
{
    const bool has_histogram = reader->version >= FIRST_WITH_HISTOGRAMS;
    const uint8_t *at = hdx_scan_take(in, has_histogram ? MIB_SIZE : OLD_MIB_SIZE);
    if (!at)
        return hdx_scan_report(in, "MIBs", err);
    uint64_t *values = reader->counters.values;
    HDX_FOR_EACH_FIELD (field) {
        if (field == HDX_ACCESS_HISTOGRAM_SIZE && !has_histogram)
            break;
        values[field] = hdx_fields[field].width == 4 ? hdx_load_u32(at) : hdx_load_u64(at);
        at += hdx_fields[field].width;
    }
    reader->counters.fields &= ~HDX_FIELDS_HISTOGRAM;
    reader->histogram.count = 0;
    const uint32_t length = (uint32_t)values[HDX_ACCESS_HISTOGRAM_SIZE];
    return length ? read_histogram(reader, in, length, err) : HDX_OK;
}

void hdx_fold_later_mib(hdx_counters *total, const hdx_counters *later)
{
    const hdx_counters earlier = *total;
    const uint64_t *old = earlier.values, *new = later->values;
    uint64_t *values = total->values;
    hdx_counters_fold(total, later);
    values[HDX_NUM_LIFETIME_OVERLAPS] =
        old[HDX_NUM_LIFETIME_OVERLAPS] + (new[HDX_ALLOC_TIMESTAMP] < old[HDX_DEALLOC_TIMESTAMP]);
    values[HDX_NUM_SAME_ALLOC_CPU] =
        old[HDX_NUM_SAME_ALLOC_CPU] + (new[HDX_ALLOC_CPU_ID] == old[HDX_ALLOC_CPU_ID]);
    values[HDX_NUM_SAME_DEALLOC_CPU] =
        old[HDX_NUM_SAME_DEALLOC_CPU] + (new[HDX_DEALLOC_CPU_ID] == old[HDX_DEALLOC_CPU_ID]);
    values[HDX_NUM_MIGRATED_CPU] = old[HDX_NUM_MIGRATED_CPU];
    values[HDX_DATA_TYPE_ID] = old[HDX_DATA_TYPE_ID];
    values[HDX_ALLOC_TIMESTAMP] = new[HDX_ALLOC_TIMESTAMP];
    values[HDX_DEALLOC_TIMESTAMP] = new[HDX_DEALLOC_TIMESTAMP];
    values[HDX_ALLOC_CPU_ID] = new[HDX_ALLOC_CPU_ID];
    values[HDX_DEALLOC_CPU_ID] = new[HDX_DEALLOC_CPU_ID];
}

hdx_status hdx_read_stack(hdx_scanner *in, hdx_bytes *addresses, hdx_error *err)
{
    const uint64_t depth = hdx_scan_fits(in, hdx_scan_u64(in), 8);
    if (depth > HDX_MAX_CHAINS)
        return hdx_fail_at(err, HDX_ERR_LIMIT, in->name, "stacks", hdx_scan_offset(in),
                           "a stack of %" PRIu64 " addresses passes the limit of %d", depth,
                           HDX_MAX_CHAINS);
    *addresses = (hdx_bytes){hdx_scan_take(in, 8 * depth), 8 * (size_t)depth};
    return hdx_scan_check(in, "stacks", err);
}
