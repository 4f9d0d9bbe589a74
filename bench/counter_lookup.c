/* Looks up counters as peer_counter_lookup.cpp does, and prints the same totals.

   usage: counter_lookup PROFILE LIST     each line of the list is a hash, a space and a name */
#include <heapdex/counters.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static hdx_error err;

static void require(hdx_status status)
{
    if (status != HDX_OK) {
        (void)fprintf(stderr, "counter_lookup: %s: %s\n", hdx_status_text(status), err.message);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    FILE *list = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!list)
        return 2;
    hdx_reader *reader;
    hdx_pgo_cursor *cursor;
    require(hdx_reader_open(argv[1], NULL, &reader, &err));
    require(hdx_pgo_cursor_new(reader, &cursor, &err));
    uint64_t counts = 0, sites = 0;
    for (char line[1024], *name; fgets(line, sizeof line, list);) {
        const uint64_t hash = strtoull(line, &name, 10);
        const hdx_pgo_record *record;
        name[strlen(name) - 1] = '\0';
        require(hdx_pgo_cursor_find_hash(cursor, name + 1, hash, &record, NULL, &err));
        for (size_t i = 0; i < record->counter_count; i++)
            counts += record->counters[i];
        sites += record->site_counts[HDX_PGO_CALL_TARGETS];
    }
    hdx_pgo_cursor_free(cursor);
    hdx_reader_close(reader);
    (void)fclose(list);
    (void)printf("counts=%" PRIu64 " sites=%" PRIu64 "\n", counts, sites);
    return 0;
}
