/* LLVM's indexed file, apart from what its sections hold: a header, the summaries and the table of
   counters, perhaps a heap profile, and the trailers. format-spec/llvm.md describes it. */
#pragma once

#include "base/scanner.h"

#include <heapdex/counters.h>

#define HDX_CONTAINER_MAGIC UINT64_C(0x8169666f72706cff)

/* The one flag in the version word that is no HDX_PGO_ bit. */
#define HDX_CONTAINER_HAS_MEMPROF (UINT64_C(1) << 62)

/* The first version that has each. */
enum {
    HDX_SINCE_COUNTER_COUNTS = 2,
    HDX_SINCE_VALUES = 3,
    HDX_SINCE_SUMMARY = 4,
    HDX_SINCE_THIRD_HASH = 6, /* of clang's front end, for a function's control flow */
    HDX_SINCE_MEMPROF = 8,
    HDX_SINCE_BINARY_IDS = 9,
    HDX_SINCE_TRACES = 10,
    HDX_SINCE_BITMAPS = 11,
    HDX_SINCE_VTABLES = 12,
    HDX_SINCE_TEST_VECTORS = 12, /* the numbering of a bitmap's bits that clang 19 brought */
    HDX_SINCE_CUT_HASHES = 13,   /* the front end leaves the top four bits of a hash 0 */
    HDX_SINCE_BITMAP_BYTES = 14, /* a bitmap's byte takes no word, and uniformity follows */
    HDX_LAST_CONTAINER = 14
};

enum {
    HDX_LAST_CLANG = 23, /* that a profile can be written for */
    HDX_NAME_SEPARATOR = 1,
    HDX_SUMMARY_TOTALS = 6,
    HDX_SUMMARY_CUTOFFS = 16
};

/* The shares of all counts, in millionths, that a summary tells about. */
extern const uint32_t hdx_summary_shares[HDX_SUMMARY_CUTOFFS];

/* Those that LLVM takes its thresholds from. */
enum {
    HDX_HOT_SHARE = 990000,
    HDX_COLD_SHARE = 999999
};

/* The last version that a release of clang reads, from HDX_OLDEST_CLANG to HDX_LAST_CLANG. */
uint32_t hdx_last_container_of(uint32_t clang);

/* Fails for a release of clang or a version that cannot be written for. Either may be 0. */
hdx_status hdx_container_check_target(uint32_t clang, uint32_t version, hdx_error *err);

typedef struct hdx_extent {
    uint64_t start, end;
} hdx_extent;

/* The parts after the MemProf section, in the order of their words in the header. */
typedef enum hdx_trailer {
    HDX_TRAILER_BINARY_IDS,
    HDX_TRAILER_TRACES,
    HDX_TRAILER_VTABLE_NAMES,
    HDX_TRAILER_COUNT
} hdx_trailer;

/* How many of them the header of a version has a word for. */
size_t hdx_trailer_count(uint32_t version);

const char *hdx_trailer_name(hdx_trailer trailer);

/* Where the parts of a file lie. One that is absent is all zeros. */
typedef struct hdx_container {
    uint32_t version;
    uint64_t flags;
    uint64_t remark; /* the word of the header that LLVM ignores */
    uint64_t header_size;
    hdx_extent summaries[2]; /* the second is that of the context-sensitive records */
    hdx_extent counters;     /* the hash table, with its directory */
    uint64_t counter_directory;
    bool has_counters; /* functions or traces */
    uint64_t memprof;  /* its offset */
    hdx_extent trailers[HDX_TRAILER_COUNT];
} hdx_container;

/* Whether a file that begins with `head` is meant to be one. */
bool hdx_container_sniff(hdx_bytes head);

hdx_status hdx_container_read(const hdx_env *env, const hdx_file *file, hdx_container *container,
                              hdx_error *err);

enum {
    HDX_MAX_CONTAINER_PARTS = 8 + HDX_TRAILER_COUNT
};

/* The named parts of a file, for a reader's info. */
typedef struct hdx_container_parts {
    struct {
        hdx_extent extent;
        const char *name;
    } list[HDX_MAX_CONTAINER_PARTS];
    hdx_section sections[HDX_MAX_CONTAINER_PARTS];
    size_t count;
} hdx_container_parts;

/* Begins the list with all but the parts of the MemProf section. */
void hdx_container_list_parts(const hdx_container *container, hdx_container_parts *parts);

/* Passes over one that is empty. */
void hdx_container_add_part(hdx_container_parts *parts, const char *name, uint64_t start,
                            uint64_t end);

/* Sorts the list, lets each part end where the next begins, and fills in `sections`. */
hdx_status hdx_container_measure_parts(hdx_container_parts *parts, const hdx_file *file,
                                       hdx_error *err);
