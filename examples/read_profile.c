/* Prints the allocations of one function in an .hdx file, or the total of all. It needs only
   heapdex-reader. */
#include <heapdex/heapdex.h>

#include <inttypes.h>
#include <stdio.h>

static hdx_status print_sites(hdx_cursor *cursor, const char *function, hdx_error *err)
{
    const hdx_alloc_site *site;
    hdx_status status = hdx_cursor_find_name(cursor, function, err);
    if (status != HDX_OK)
        return status;
    while ((status = hdx_cursor_next_alloc_site(cursor, &site, err)) == HDX_OK)
        printf("%" PRIu64 " bytes, %zu frames deep, %s\n", site->counters.values[HDX_TOTAL_SIZE],
               site->frame_count,
               hdx_classify(&site->counters, NULL) == HDX_COLD ? "cold" : "not cold");
    return status == HDX_END ? HDX_OK : status;
}

static hdx_status print_total(hdx_cursor *cursor, hdx_error *err)
{
    const hdx_alloc_site *context;
    hdx_status status;
    uint64_t bytes = 0;
    while ((status = hdx_cursor_next_context(cursor, &context, err)) == HDX_OK)
        bytes += context->counters.values[HDX_TOTAL_SIZE];
    if (status != HDX_END)
        return status;
    printf("%" PRIu64 " bytes in all\n", bytes);
    return HDX_OK;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        (void)fputs("usage: read_profile FILE.hdx [FUNCTION]\n", stderr);
        return 2;
    }
    hdx_error err;
    hdx_reader *reader = NULL;
    hdx_cursor *cursor = NULL;
    hdx_status status = hdx_reader_open(argv[1], NULL, &reader, &err);
    if (status == HDX_OK)
        status = hdx_cursor_new(reader, &cursor, &err);
    if (status == HDX_OK)
        status = argc == 3 ? print_sites(cursor, argv[2], &err) : print_total(cursor, &err);
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);

    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n", status == HDX_NOT_FOUND ? "no such function" : err.message);
    return status == HDX_OK ? 0 : 1;
}
