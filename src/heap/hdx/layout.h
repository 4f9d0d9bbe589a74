/* The constants and fixed structures that the writer and the reader of .hdx share. The names are
   those of format-spec/hdx.md. */
#pragma once

#include "base/buffer.h"

#include <heapdex/profile.h>

#define HDX_MAGIC "\x89HDX\r\n\x1a\n"
#define HDX_MAX_ITEMS (UINT64_C(1) << 31) /* of a list; also functions and chains */

enum {
    HDX_NATIVE_VERSION = 2,
    HDX_MAGIC_SIZE = 8,
    HDX_HEADER_SIZE = 48,
    HDX_DIRECTORY_ENTRY_SIZE = 64,
    HDX_V1_DIRECTORY_ENTRY_SIZE = 48,
    HDX_INDEX_ENTRY_SIZE = 24,

    HDX_MAX_CELLS = 16,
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
    HDX_V1_CHAINS = 5,
    HDX_STRINGS = 6,
    HDX_V1_FUNCTIONS = 7,
    HDX_V1_ORDER = 8,
    HDX_BUILD_IDS = 9,
    HDX_DATA = 10,
    HDX_GUIDS = 11,
    HDX_FUNCTIONS = 12,
    HDX_RECORDS = 13,
    HDX_CHAINS = 14,
    HDX_INLINED = 15,
    HDX_DESCRIPTIONS = 16,
    HDX_BATCHES = 17,
    HDX_TIMELINE = 18,
    HDX_NAMESAKES = 19,
    HDX_MODULES = 20,
    HDX_SECTION_KINDS /* one more than the last that this release knows */
} hdx_section_kind;

typedef enum hdx_section_form {
    HDX_UNKNOWN_FORM,
    HDX_BLOCKS, /* each stands alone */
    HDX_PAGES,  /* of one stream of bytes */
    HDX_ROWS    /* pages of rows that have one size */
} hdx_section_form;

/* The cells of a row of chains. A row of inlined frames has the first three. */
enum {
    HDX_FRAME_FUNCTION,
    HDX_FRAME_LINE,
    HDX_FRAME_COLUMN,
    HDX_CHAIN_LENGTH,
    HDX_CHAIN_INLINED
};

/* The cells of a row of functions. */
enum {
    HDX_HAS_RECORD,
    HDX_RECORD_OFFSET,
    HDX_RANGES_SIZE,
    HDX_FIRST_DESCRIPTION
};

typedef struct hdx_directory_entry {
    uint32_t kind;
    uint32_t page_size; /* 0 if each block stands alone */
    uint64_t item_count;
    uint64_t block_count;
    uint64_t plain_size;
    uint64_t stored_size;
    uint64_t index_checksum;
    uint8_t widths[HDX_MAX_CELLS]; /* in bits, of the cells of a row */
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

/* HDX_UNKNOWN_FORM for a kind that `version` does not have. */
hdx_section_form hdx_section_form_in(uint32_t version, uint32_t kind);

/* The most bits that a cell may have. */
unsigned hdx_widest_cell(hdx_section_kind kind, size_t cell);

/* In bytes, and at least 1. */
uint32_t hdx_row_size(const uint8_t widths[HDX_MAX_CELLS]);

/* A line a little above its function's first is a number just below 2^32. This keeps it small. */
static inline uint32_t hdx_fold_line(uint32_t line)
{
    return line << 1 ^ -(line >> 31);
}

static inline uint32_t hdx_unfold_line(uint32_t folded)
{
    return folded >> 1 ^ -(folded & 1);
}

uint64_t hdx_checksum(hdx_bytes bytes, uint64_t seed);

/* Joins `content`, the checksum of a block's stored bytes, with the other members of its entry. */
uint64_t hdx_block_checksum(const hdx_index_entry *entry, uint64_t content);

/* Where a GUID goes in the hash table of version 1. */
uint64_t hdx_function_hash(uint64_t guid, uint64_t seed);

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
/* A fuzz target sets this to reach the parsers behind the checksums. */
extern bool hdx_fuzzing_ignores_checksums;
#endif

bool hdx_checksums_agree(uint64_t computed, uint64_t stored);
