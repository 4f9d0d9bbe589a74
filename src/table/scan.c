#include "table/scan.h"

enum {
    WORD = 8,
    COUNTS_SIZE = 2 * WORD,
    PAYLOAD_PER_DIRECTORY = 8 /* about, in bytes */
};

/* Moves to the next bucket that has items, and gives its offset, or the end of the payload. */
static uint64_t find_bucket(hdx_table_scanner *self)
{
    hdx_scanner *in = &self->directory;
    while (hdx_scan_left(in)) {
        const uint64_t offset = hdx_scan_u64(in);
        if (offset) {
            self->bucket = self->bucket_count - 1 - hdx_scan_left(in) / WORD;
            return offset;
        }
    }
    self->bucket = HDX_NO_BUCKET;
    return self->payload.limit;
}

hdx_status hdx_table_scan_open(hdx_table_scanner *scanner, const hdx_env *env, const hdx_file *file,
                               const hdx_table *table, size_t window_size, hdx_error *err)
{
    *scanner = (hdx_table_scanner){
        .bucket_count = table->bucket_count,
        .section = table->section,
        .directory = hdx_scan_file(env, file, table->directory + COUNTS_SIZE, table->end,
                                   window_size / PAYLOAD_PER_DIRECTORY),
        .payload = hdx_scan_file(env, file, table->payload, table->directory, window_size)};
    const uint64_t first = find_bucket(scanner);
    const bool is_empty = scanner->bucket == HDX_NO_BUCKET;
    (void)hdx_scan_require(&scanner->directory,
                           is_empty ? first - table->payload < WORD : first == table->payload,
                           "the directory does not lead to the first bucket");
    return hdx_scan_check(&scanner->directory, table->section, err);
}

hdx_status hdx_table_scan_bucket(hdx_table_scanner *scanner, hdx_scanner *bytes, hdx_error *err)
{
    hdx_scanner *payload = &scanner->payload;
    const uint64_t start = hdx_scan_offset(payload), end = find_bucket(scanner);
    (void)hdx_scan_require(&scanner->directory, start < end && end <= payload->limit,
                           "a bucket lies outside its table, or out of order");
    HDX_TRY(hdx_scan_check(&scanner->directory, scanner->section, err));
    const uint8_t *data = hdx_scan_take(payload, (size_t)(end - start));
    HDX_TRY(hdx_scan_check(payload, scanner->section, err));
    hdx_scan_place(bytes, (hdx_bytes){data, (size_t)(end - start)}, payload->name, start);
    hdx_scan_prefetch(payload, HDX_USUAL_BUCKET_SIZE); /* many tables may take turns */
    return HDX_OK;
}

void hdx_table_scan_close(hdx_table_scanner *scanner)
{
    if (!scanner->section)
        return;
    hdx_scan_close(&scanner->directory);
    hdx_scan_close(&scanner->payload);
}
