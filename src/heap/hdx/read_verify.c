/* Reads all of an archive: every block against its checksum, then everything for its sense. */
#include "heap/hdx/native.h"

#include "heap/hdx/read_v1.h"

#define PROGRESS_INTERVAL (1 << 16)

static hdx_status verify_blocks(hdx_pager *pager, hdx_error *err)
{
    const hdx_archive *archive = pager->archive;
    HDX_TRY(hdx_archive_check_indexes(archive, err));
    for (size_t i = 0; i < archive->section_count; i++) {
        const hdx_archive_section *section = &archive->sections[i];
        hdx_bytes bytes;
        for (uint64_t number = 0; number < section->about.block_count; number++)
            HDX_TRY(hdx_pager_block(pager, section, number, &bytes, err));
    }
    return HDX_OK;
}

static hdx_status verify_contents(const hdx_reader *reader, hdx_error *err)
{
    const uint64_t total = hdx_archive_count(hdx_archive_of(reader), HDX_CONTEXTS);
    hdx_source *source;
    HDX_TRY(hdx_native_source(reader, HDX_FIELDS_EVERY, &source, err));
    const hdx_context *context;
    hdx_status status;
    for (uint64_t done = 1; (status = hdx_source_next(source, &context, err)) == HDX_OK; done++)
        if (done % PROGRESS_INTERVAL == 0)
            hdx_progress(&reader->env, "verifying", done, total);
    hdx_source_close(source);
    return hdx_ended(status);
}

hdx_status hdx_native_verify(const hdx_reader *reader, hdx_error *err)
{
    const hdx_archive *archive = hdx_archive_of(reader);
    hdx_pager pager;
    hdx_pager_init(&pager, archive, hdx_pager_ample_budget(archive), HDX_LOADING);
    hdx_status status = verify_blocks(&pager, err);
    if (status == HDX_OK && hdx_archive_is_v1(archive))
        status = hdx_v1_verify_functions(&pager, err);
    hdx_pager_clear(&pager);
    return status == HDX_OK ? verify_contents(reader, err) : status;
}
