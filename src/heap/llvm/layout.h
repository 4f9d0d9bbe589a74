/* What the reader and the writer of the MemProf section both know of it. format-spec/llvm.md
   describes the format. */
#pragma once

#include "container/container.h"
#include "heap/model/field.h"

enum {
    HDX_LLVM_LAST_SECTION = 4,

    HDX_LLVM_FRAME_SIZE = 17,
    HDX_LLVM_POINTER_FIELD = HDX_LAST_LLVM_FIELD + 1, /* a stale address: no information */
    HDX_LLVM_SUMMARY_WORDS = 6
};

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
