/* Reads an .hdx file as peer_lookup.cpp reads LLVM's, and prints the same totals.

   usage: lookup PROFILE           stream every record
          lookup PROFILE GUIDS     look up each GUID, in hex, of that file */
#include <heapdex/reader.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct totals {
    uint64_t records, alloc_sites, call_sites, frames, checksum;
} totals;

static hdx_error err;

/* Tells whether the call gave an item, and exits if it failed. */
static bool gave(hdx_status status)
{
    if (status != HDX_OK && status != HDX_END) {
        (void)fprintf(stderr, "lookup: %s: %s\n", hdx_status_text(status), err.message);
        exit(EXIT_FAILURE);
    }
    return status == HDX_OK;
}

static void add_frames(totals *sum, const hdx_frame *frames, size_t count)
{
    uint64_t checksum = 0;
    for (const hdx_frame *frame = frames; frame < frames + count; frame++)
        checksum += frame->function + frame->line_offset + frame->column + frame->is_inline;
    sum->frames += count;
    sum->checksum += checksum;
}

static void add_record(totals *sum, hdx_cursor *cursor)
{
    sum->records++;
    for (const hdx_alloc_site *site; gave(hdx_cursor_next_alloc_site(cursor, &site, &err));) {
        sum->alloc_sites++;
        sum->checksum += site->counters.values[HDX_TOTAL_SIZE];
        add_frames(sum, site->frames, site->frame_count);
    }
    for (const hdx_call_site *site; gave(hdx_cursor_next_call_site(cursor, &site, &err));) {
        sum->call_sites++;
        add_frames(sum, site->frames, site->frame_count);
    }
}

static void look_up(totals *sum, hdx_cursor *cursor, const char *path)
{
    FILE *guids = fopen(path, "r");
    if (!guids) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    for (char line[32]; fgets(line, sizeof line, guids);)
        if (gave(hdx_cursor_find(cursor, strtoull(line, NULL, 16), &err)))
            add_record(sum, cursor);
    (void)fclose(guids);
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        (void)fputs("usage: lookup PROFILE [GUIDS]\n", stderr);
        return 2;
    }
    /* The four fields that the peer's file has. */
    const hdx_reader_options options = {.size = sizeof options, .fields = HDX_FIELDS_CLANG};
    hdx_reader *reader;
    hdx_cursor *cursor;
    (void)gave(hdx_reader_open(argv[1], &options, &reader, &err));
    (void)gave(hdx_cursor_new(reader, &cursor, &err));
    totals sum = {0};
    if (argc == 3)
        look_up(&sum, cursor, argv[2]);
    else
        for (uint64_t guid; gave(hdx_cursor_next(cursor, &guid, &err));)
            add_record(&sum, cursor);
    hdx_cursor_free(cursor);
    hdx_reader_close(reader);
    (void)printf("lookups=%" PRIu64 " alloc_sites=%" PRIu64 " call_sites=%" PRIu64
                 " frames=%" PRIu64 " checksum=%016" PRIx64 "\n",
                 sum.records, sum.alloc_sites, sum.call_sites, sum.frames, sum.checksum);
    return 0;
}
