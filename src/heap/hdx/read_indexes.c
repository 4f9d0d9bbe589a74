/* Checks the indexes of all sections against each other. */
#include "heap/hdx/read_archive.h"

#include <xxhash.h>

#define WINDOW_SIZE (4 * HDX_KIB)

/* A place in one section's index. */
typedef struct index_walk {
    hdx_scanner in;
    hdx_index_entry next;
    bool has_next;
    uint64_t plain_size, stored_size; /* of the blocks so far */
} index_walk;

hdx_index_entry hdx_scan_index_entry(hdx_scanner *in)
{
    hdx_index_entry entry;
    entry.offset = hdx_scan_u64(in);
    entry.stored_size = hdx_scan_u32(in);
    entry.plain_size = hdx_scan_u32(in);
    entry.checksum = hdx_scan_u64(in);
    return entry;
}

static hdx_scanner scan_index(const hdx_archive *archive, const hdx_archive_section *section)
{
    const uint64_t end = section->index_offset + section->about.block_count * HDX_INDEX_ENTRY_SIZE;
    return hdx_scan_file(&archive->reader.env, &archive->file, section->index_offset, end,
                         WINDOW_SIZE);
}

static hdx_status check_checksum(const hdx_archive *archive, const hdx_archive_section *section,
                                 XXH3_state_t *state, hdx_error *err)
{
    const char *name = hdx_section_name(section->kind);
    hdx_scanner in = scan_index(archive, section);
    (void)XXH3_64bits_reset(state);
    for (size_t size; (size = (size_t)HDX_MIN(hdx_scan_left(&in), WINDOW_SIZE));) {
        const uint8_t *bytes = hdx_scan_take(&in, size);
        if (bytes)
            (void)XXH3_64bits_update(state, bytes, size);
    }
    hdx_scan_close(&in);
    HDX_TRY(hdx_scan_check(&in, name, err));
    const bool agree =
        hdx_checksums_agree(XXH3_64bits_digest(state), section->about.index_checksum);
    return hdx_archive_require(archive, agree, name, section->index_offset,
                               "wrong checksum of the block index", err);
}

static hdx_status check_checksums(const hdx_archive *archive, hdx_error *err)
{
    XXH3_state_t *state = XXH3_createState();
    hdx_status status = state ? HDX_OK : hdx_fail_memory(err);
    for (size_t i = 0; i < archive->section_count && status == HDX_OK; i++)
        status = check_checksum(archive, &archive->sections[i], state, err);
    (void)XXH3_freeState(state);
    return status;
}

static void advance(index_walk *walk)
{
    walk->plain_size += walk->next.plain_size;
    walk->stored_size += walk->next.stored_size;
    walk->has_next = hdx_scan_left(&walk->in) > 0;
    if (walk->has_next)
        walk->next = hdx_scan_index_entry(&walk->in);
}

/* Steps over the blocks that begin at `*offset`, and tells whether it found any. Empty ones go
   first, since they lie at the offset of another. */
static bool step(index_walk *walks, size_t count, uint64_t *offset)
{
    index_walk *chosen = NULL;
    for (index_walk *walk = walks; walk < walks + count; walk++)
        if (walk->has_next && walk->next.offset == *offset && (!chosen || !walk->next.stored_size))
            chosen = walk;
    if (!chosen)
        return false;
    *offset += chosen->next.stored_size;
    advance(chosen);
    return true;
}

static hdx_status check_tiling(const hdx_archive *archive, index_walk *walks, hdx_error *err)
{
    for (uint64_t offset = HDX_HEADER_SIZE; step(walks, archive->section_count, &offset);)
        continue;
    for (size_t i = 0; i < archive->section_count; i++) {
        const hdx_directory_entry *about = &archive->sections[i].about;
        index_walk *walk = &walks[i];
        (void)hdx_scan_require(&walk->in, !walk->has_next, "blocks overlap or leave a gap");
        (void)hdx_scan_require(&walk->in,
                               walk->plain_size == about->plain_size &&
                                   walk->stored_size == about->stored_size,
                               "the sizes of the blocks disagree with the directory");
    }
    /* A failed read leaves the other walks stuck, so it is the one to report. */
    size_t culprit = 0;
    for (size_t i = 1; i < archive->section_count; i++)
        if (hdx_scan_ok(&walks[culprit].in) || walks[i].in.status == HDX_ERR_IO ||
            walks[i].in.status == HDX_ERR_MEMORY)
            culprit = i;
    return hdx_scan_check(&walks[culprit].in, hdx_section_name(archive->sections[culprit].kind),
                          err);
}

hdx_status hdx_archive_check_indexes(const hdx_archive *archive, hdx_error *err)
{
    HDX_TRY(check_checksums(archive, err));
    index_walk *walks = hdx_new_array(&archive->reader.env, index_walk, archive->section_count);
    if (!walks)
        return hdx_fail_memory(err);
    for (size_t i = 0; i < archive->section_count; i++) {
        walks[i].in = scan_index(archive, &archive->sections[i]);
        advance(&walks[i]);
    }
    const hdx_status status = check_tiling(archive, walks, err);
    for (size_t i = 0; i < archive->section_count; i++)
        hdx_scan_close(&walks[i].in);
    hdx_free(&archive->reader.env, walks);
    return status;
}
