/* Writes a sample profile in which main() has parse() inlined, or prints a function of any. */
#include <heapdex/heapdex.h>

#include <inttypes.h>
#include <stdio.h>

static hdx_status write_samples(const char *path, hdx_error *err)
{
    const hdx_samples_entry entries[] = {
        {.kind = HDX_SAMPLES_LINE, .line = 1, .count = 10},
        {.kind = HDX_SAMPLES_INLINED, .line = 2, .name = "parse", .count = 90},
        {.kind = HDX_SAMPLES_LINE, .depth = 1, .line = 4, .count = 90},
    };
    const hdx_samples_record record = {
        .name = "main", .total = 100, .head = 1, .entries = entries, .entry_count = 3};
    const hdx_destination output = {.size = sizeof output, .path = path};
    hdx_samples_builder *builder = NULL;
    hdx_status status = hdx_samples_builder_new(NULL, 0, NULL, &builder, err);
    if (status == HDX_OK)
        status = hdx_samples_builder_add(builder, &record, err);
    if (status == HDX_OK)
        status = hdx_samples_builder_write(builder, &output, NULL, err);
    hdx_samples_builder_free(builder);
    return status;
}

/* This half needs only heapdex-reader. */
static hdx_status print_function(const char *path, const char *name, hdx_error *err)
{
    hdx_reader *reader = NULL;
    hdx_samples_cursor *cursor = NULL;
    const hdx_samples_record *record;
    hdx_status status = hdx_reader_open(path, NULL, &reader, err);
    if (status == HDX_OK)
        status = hdx_samples_cursor_new(reader, &cursor, err);
    if (status == HDX_OK)
        status = hdx_samples_cursor_find(cursor, name, 0, &record, err);
    for (size_t i = 0; status == HDX_OK && i < record->entry_count; i++) {
        const hdx_samples_entry *it = &record->entries[i];
        if (it->kind == HDX_SAMPLES_INLINED)
            printf("%*s%s: %" PRIu64 " of %" PRIu64 " samples\n", 2 * (int)it->depth, "", it->name,
                   it->count, record->total);
    }
    hdx_samples_cursor_free(cursor);
    hdx_reader_close(reader);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        (void)fputs("usage: inlined_samples OUTPUT, or: inlined_samples PROFILE FUNCTION\n",
                    stderr);
        return 2;
    }
    hdx_error err;
    const hdx_status status =
        argc == 2 ? write_samples(argv[1], &err) : print_function(argv[1], argv[2], &err);
    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n", status == HDX_NOT_FOUND ? "no such function" : err.message);
    return status == HDX_OK ? 0 : 1;
}
