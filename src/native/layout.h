/* The constants and fixed structures that the writer and the reader of .hdx share. The names are
   those of format-spec/hdx.md. */
#pragma once

#include "base/buffer.h"

#include <heapdex/profile.h>

#define HDX_MAGIC "\x89HDX\r\n\x1a\n"

enum {
    HDX_NATIVE_VERSION = 1,
    HDX_MAGIC_SIZE = 8,
    HDX_HEADER_SIZE = 48,
    HDX_DIRECTORY_ENTRY_SIZE = 48,
    HDX_INDEX_ENTRY_SIZE = 24,
    HDX_DESCRIPTION_SIZE = 16,

    HDX_MAX_SECTIONS = 256,
    HDX_MAX_BLOCK_SIZE = 1 << 24,
    HDX_MAX_PAGE_SIZE = 1 << 16,
    HDX_MAX_BATCH_SIZE = 1 << 13
};

typedef enum hdx_section_kind {
    HDX_SUMMARY = 1,
    HDX_CONTEXTS = 2,
    HDX_DETAILS = 3,
    HDX_HISTOGRAMS = 4,
    HDX_CHAINS = 5,
    HDX_STRINGS = 6,
    HDX_FUNCTIONS = 7,
    HDX_GUID_ORDER = 8,
    HDX_BUILD_IDS = 9,
    HDX_DATA = 10,
    HDX_SECTION_KINDS /* one more than the last that this release knows */
} hdx_section_kind;

typedef struct hdx_directory_entry {
    uint32_t kind;
    uint32_t page_size; /* 0 if each block stands alone */
    uint64_t item_count;
    uint64_t block_count;
    uint64_t plain_size;
    uint64_t stored_size;
    uint64_t index_checksum;
} hdx_directory_entry;

typedef struct hdx_index_entry {
    uint64_t offset;
    uint32_t stored_size; /* equal to `plain_size` unless the block is compressed */
    uint32_t plain_size;
    uint64_t checksum;
} hdx_index_entry;

/* Contexts that belong to a record, each `copies` times. */
typedef struct hdx_range {
    uint64_t first, count, copies;
} hdx_range;

const char *hdx_section_name(uint32_t kind);

/* Whether the blocks of a known section are pages of one stream of bytes. */
static inline bool hdx_section_is_paged(hdx_section_kind kind)
{
    return kind > HDX_DETAILS;
}

uint64_t hdx_checksum(hdx_bytes bytes, uint64_t seed);

/* Joins `content`, the checksum of a block's stored bytes, with the other members of its entry. */
uint64_t hdx_block_checksum(const hdx_index_entry *entry, uint64_t content);

/* Where a GUID goes in the table of functions. */
uint64_t hdx_function_hash(uint64_t guid, uint64_t seed);

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
/* A fuzz target sets this to reach the parsers behind the checksums. */
extern bool hdx_fuzzing_ignores_checksums;
#endif

bool hdx_checksums_agree(uint64_t computed, uint64_t stored);
