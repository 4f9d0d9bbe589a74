/* Prints what a profile knows of one function: its counters, and whom its indirect calls reached.
   It needs only heapdex-reader. */
#include <heapdex/heapdex.h>

#include <inttypes.h>
#include <stdio.h>

static hdx_status print_targets(hdx_pgo_cursor *cursor, hdx_pgo_site site, hdx_error *err)
{
    for (size_t i = 0; i < site.value_count; i++) {
        const char *name = "an unknown function";
        const hdx_status status = hdx_pgo_cursor_name(cursor, site.values[i].value, &name, err);
        if (status != HDX_OK && status != HDX_NOT_FOUND)
            return status;
        printf("  calls %s %" PRIu64 " times\n", name, site.values[i].count);
    }
    return HDX_OK;
}

static hdx_status print_function(hdx_pgo_cursor *cursor, const char *name, hdx_error *err)
{
    const hdx_pgo_record *record;
    hdx_status status = hdx_pgo_cursor_find(cursor, name, 0, &record, err);
    if (status != HDX_OK)
        return status;
    printf("hash %" PRIu64 ", counters", record->hash);
    for (size_t i = 0; i < record->counter_count; i++)
        printf(" %" PRIu64, record->counters[i]);
    putchar('\n');
    for (size_t i = 0; status == HDX_OK && i < record->site_counts[HDX_PGO_CALL_TARGETS]; i++)
        status = print_targets(cursor, record->sites[HDX_PGO_CALL_TARGETS][i], err);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("usage: read_counters FILE.profdata FUNCTION\n", stderr);
        return 2;
    }
    hdx_error err;
    hdx_reader *reader = NULL;
    hdx_pgo_cursor *cursor = NULL;
    hdx_status status = hdx_reader_open(argv[1], NULL, &reader, &err);
    if (status == HDX_OK)
        status = hdx_pgo_cursor_new(reader, &cursor, &err);
    if (status == HDX_OK)
        status = print_function(cursor, argv[2], &err);
    hdx_pgo_cursor_free(cursor);
    hdx_reader_close(reader);

    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n", status == HDX_NOT_FOUND ? "no such function" : err.message);
    return status == HDX_OK ? 0 : 1;
}
