/* An open .hdx file: what its header, its directory and its summary say. It never changes, so
   threads may share it. */
#pragma once

#include "base/scanner.h"
#include "model/reader.h"
#include "native/layout.h"

typedef struct hdx_archive_section {
    hdx_directory_entry about;
    uint64_t index_offset;
} hdx_archive_section;

typedef struct hdx_archive {
    hdx_reader reader;
    hdx_file file;
    size_t cache_size;
    uint32_t wanted_fields; /* by cursors */

    hdx_archive_section *sections; /* as in the directory */
    size_t section_count;
    hdx_archive_section known[HDX_SECTION_KINDS]; /* by kind; one that is absent is empty */
    hdx_section *sizes;                           /* for the reader's info */

    uint32_t batch_size;
    uint32_t fields_absent;
} hdx_archive;

static inline const hdx_archive *hdx_archive_of(const hdx_reader *reader)
{
    return (const hdx_archive *)reader;
}

static inline uint64_t hdx_archive_count(const hdx_archive *archive, hdx_section_kind kind)
{
    return archive->known[kind].about.item_count;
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
