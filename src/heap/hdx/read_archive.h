/* An open .hdx file: what its header, its directory and its summary say. It never changes, so
   threads may share it. */
#pragma once

#include "base/scanner.h"
#include "heap/hdx/layout.h"
#include "heap/model/reader.h"

/* Where a cell lies in a row. */
typedef struct hdx_cell_place {
    uint64_t mask;
    uint8_t byte, bit;
} hdx_cell_place;

typedef struct hdx_archive_section {
    hdx_directory_entry about;
    uint32_t kind; /* 0 if the file's version has no such kind */
    uint64_t index_offset;

    /* Of a section of rows. */
    uint32_t row_size;
    uint32_t page_shift, row_mask; /* what tells a row's page, and its place there */
    hdx_cell_place cells[HDX_MAX_CELLS];
} hdx_archive_section;

typedef struct hdx_archive {
    hdx_heap_reader reader;
    hdx_file file;
    size_t cache_size;      /* of each cursor */
    uint32_t wanted_fields; /* by cursors */

    hdx_archive_section *sections; /* as in the directory */
    size_t section_count;
    hdx_archive_section known[HDX_SECTION_KINDS]; /* by kind; one that is absent is empty */
    hdx_section *sizes;                           /* for the reader's info */

    uint32_t batch_size; /* the most contexts in one; in version 1, all but the last have so many */
    uint32_t fields_absent;
} hdx_archive;

static inline const hdx_archive *hdx_archive_of(const hdx_reader *reader)
{
    return (const hdx_archive *)hdx_heap_reader_of(reader);
}

static inline uint64_t hdx_archive_count(const hdx_archive *archive, hdx_section_kind kind)
{
    return archive->known[kind].about.item_count;
}

static inline bool hdx_archive_is_v1(const hdx_archive *archive)
{
    return archive->reader.info.version == 1;
}

/* The sections that hold the chains, and the sites of the records. */

static inline hdx_section_kind hdx_chains_kind(const hdx_archive *archive)
{
    return hdx_archive_is_v1(archive) ? HDX_V1_CHAINS : HDX_CHAINS;
}

static inline hdx_section_kind hdx_records_kind(const hdx_archive *archive)
{
    return hdx_archive_is_v1(archive) ? HDX_V1_FUNCTIONS : HDX_RECORDS;
}

static inline uint64_t hdx_chain_count(const hdx_archive *archive)
{
    return hdx_archive_count(archive, hdx_chains_kind(archive));
}

/* Reads and checks the header and the directory. */
hdx_status hdx_archive_read_frame(hdx_archive *archive, hdx_error *err);

/* Checks every index, and that the blocks fill their part of the file without gaps or overlaps. */
hdx_status hdx_archive_check_indexes(const hdx_archive *archive, hdx_error *err);

hdx_index_entry hdx_scan_index_entry(hdx_scanner *in);

/* Fills `err` for damage at a file offset. */
void hdx_archive_blame(const hdx_archive *archive, const char *part, uint64_t offset,
                       const char *problem, hdx_error *err);

static inline hdx_status hdx_archive_require(const hdx_archive *archive, bool condition,
                                             const char *part, uint64_t offset, const char *problem,
                                             hdx_error *err)
{
    if (condition)
        return HDX_OK;
    hdx_archive_blame(archive, part, offset, problem, err);
    return HDX_ERR_CORRUPT;
}
