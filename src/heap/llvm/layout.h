/* What the reader and the writer of LLVM's indexed profile both know of it. format-spec/llvm.md
   describes the format. */
#pragma once

#include "base/scanner.h"
#include "heap/model/field.h"

#define HDX_LLVM_MAGIC UINT64_C(0x8169666f72706cff)

/* Flags in the version word. */
#define HDX_LLVM_IR_COUNTERS (UINT64_C(1) << 56)
#define HDX_LLVM_SECOND_SUMMARY (UINT64_C(1) << 57)
#define HDX_LLVM_HAS_MEMPROF (UINT64_C(1) << 62)
#define HDX_LLVM_HAS_TRACES (UINT64_C(1) << 63)

enum {
    HDX_LLVM_FIRST_CONTAINER = 8, /* that can hold a MemProf section */
    HDX_LLVM_LAST_CONTAINER = 14,
    HDX_LLVM_LAST_SECTION = 4,

    HDX_LLVM_FRAME_SIZE = 17,
    HDX_LLVM_POINTER_FIELD = HDX_LAST_LLVM_FIELD + 1, /* a stale address: no information */
    HDX_LLVM_NAME_SEPARATOR = 1,
    HDX_LLVM_SUMMARY_WORDS = 6,
    HDX_LLVM_CUTOFF_COUNT = 16
};

/* The shares of all counts, in millionths, that a summary of PGO counters tells about. */
extern const uint32_t hdx_llvm_cutoffs[HDX_LLVM_CUTOFF_COUNT];

/* What sets the versions of the MemProf section apart. */
typedef struct hdx_llvm_dialect {
    uint8_t offset_count;   /* in the section's header */
    uint8_t reference_size; /* of a stack reference; 0 where a site lists its frames itself */
    bool has_arrays;        /* frames and stacks lie in arrays, not in tables */
    bool has_extras;        /* a summary, callees and data-access entries */
} hdx_llvm_dialect;

extern const hdx_llvm_dialect hdx_llvm_dialects[HDX_LLVM_LAST_SECTION + 1];

/* The order of the offsets in a section's header, without and with arrays. */
enum {
    HDX_LLVM_RECORD_TABLE,
    HDX_LLVM_FRAME_PAYLOAD,
    HDX_LLVM_FRAME_TABLE,
    HDX_LLVM_STACK_PAYLOAD,
    HDX_LLVM_STACK_TABLE,
    HDX_LLVM_MAX_OFFSETS
};
enum {
    HDX_LLVM_STACK_ARRAY,
    HDX_LLVM_ARRAY_RECORD_PAYLOAD,
    HDX_LLVM_ARRAY_RECORD_TABLE,
    HDX_LLVM_DATA_ACCESS
};

/* Which fields a stored MIB has, and where. */
typedef struct hdx_llvm_schema {
    uint32_t ids; /* a mask, as of fields */
    uint32_t mib_size;
    uint8_t offsets[HDX_LLVM_POINTER_FIELD + 1];
} hdx_llvm_schema;

/* Appends a field, unless it is unknown or already there. */
bool hdx_llvm_schema_add(hdx_llvm_schema *schema, uint64_t id);

typedef struct hdx_llvm_extent {
    uint64_t start, end;
} hdx_llvm_extent;

/* The parts after the MemProf section, in the order of their words in the header. None of them
   holds an offset, so they can be moved. */
typedef enum hdx_llvm_trailer {
    HDX_LLVM_BINARY_IDS,
    HDX_LLVM_TRACES,
    HDX_LLVM_VTABLE_NAMES,
    HDX_LLVM_TRAILER_COUNT
} hdx_llvm_trailer;

/* How many of them the header of a container has a word for. */
size_t hdx_llvm_trailer_count(uint32_t container_version);

const char *hdx_llvm_trailer_name(hdx_llvm_trailer trailer);

/* The file around the MemProf section. A part that is absent is all zeros. */
typedef struct hdx_llvm_container {
    uint32_t version;
    uint64_t flags;
    uint64_t header_size;
    hdx_llvm_extent counters; /* the hash table of PGO counters */
    uint64_t counter_directory;
    bool has_pgo_counters;
    uint64_t memprof; /* its offset */
    hdx_llvm_extent trailers[HDX_LLVM_TRAILER_COUNT];
} hdx_llvm_container;

hdx_status hdx_llvm_read_container(const hdx_env *env, const hdx_file *file,
                                   hdx_llvm_container *container, hdx_error *err);
