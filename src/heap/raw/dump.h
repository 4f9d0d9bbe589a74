/* The bytes of one raw dump. format-spec/llvm.md has the layout. */
#pragma once

#include "base/scanner.h"
#include "heap/model/counters.h"

enum {
    HDX_RAW_BUILD_ID_SIZE = 32
};

/* Executable memory of one module, in the profiled process. It has no padding. */
typedef struct hdx_segment {
    uint64_t start, end;
    uint64_t offset; /* the load bias; in version 2, the offset in the module's file */
    uint64_t build_id_length;
    uint8_t build_id[HDX_RAW_BUILD_ID_SIZE];
} hdx_segment;

typedef HDX_VEC(hdx_segment) hdx_segments;

static inline bool hdx_segments_differ(const hdx_segments *a, const hdx_segments *b)
{
    return a->count != b->count ||
           (a->count && memcmp(a->items, b->items, a->count * sizeof *a->items) != 0);
}

/* The file offsets at which a dump's parts begin, and at which it ends. */
typedef struct hdx_dump {
    uint32_t version;
    uint64_t header, segments, mibs, stacks, end;
} hdx_dump;

/* Reads the header at `offset`, and replaces the content of `segments`. */
hdx_status hdx_dump_open(const hdx_env *env, const hdx_file *file, uint64_t offset, hdx_dump *dump,
                         hdx_segments *segments, hdx_error *err);

/* The entries of a dump's MIB or stack section. Each begins with a stack id. */
typedef struct hdx_entries {
    hdx_scanner in;
    const char *section;
    uint64_t count;
    size_t least_size;
} hdx_entries;

hdx_entries hdx_dump_mibs(const hdx_env *env, const hdx_file *file, const hdx_dump *dump);
hdx_entries hdx_dump_stacks(const hdx_env *env, const hdx_file *file, const hdx_dump *dump);

/* If `status` is HDX_OK, checks that all of the section was read, and read well. */
hdx_status hdx_entries_close(hdx_entries *entries, hdx_status status, hdx_error *err);

/* Decodes the MIBs (memory info blocks) of one version. */
typedef struct hdx_mib_reader {
    const hdx_env *env;
    uint32_t version;
    bool keeps_histograms; /* if not, their entries are skipped */
    hdx_counters counters; /* the last that were read */
    hdx_u64_vec histogram;
} hdx_mib_reader;

hdx_mib_reader hdx_mib_reader_open(const hdx_env *env, uint32_t version, bool keeps_histograms);
void hdx_mib_reader_close(hdx_mib_reader *reader);

/* These two read what follows an entry's stack id. */
hdx_status hdx_read_mib(hdx_mib_reader *reader, hdx_scanner *in, hdx_error *err);

/* `addresses` receives little-endian u64s, innermost first, valid until the next read. */
hdx_status hdx_read_stack(hdx_scanner *in, hdx_bytes *addresses, hdx_error *err);

/* Folds the MIBs of one stack by LLVM's rules, which take `later` to be about a block that was
   freed later. The histogram is left to the caller. */
void hdx_fold_later_mib(hdx_counters *total, const hdx_counters *later);
