/* A tiny compiler's whole use of counters. `train` stands for its instrumented program, and writes
   a profile that clang accepts too. `ask` is its optimizer, which wants to know what is hot. */
#include <heapdex/heapdex.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The hashes are of the functions' control flow. clang's front end gives these two to
   `int square(int x) { return x * x; }` and to a function with only a return, such as main(). */
static const hdx_pgo_record program[] = {
    {.name = "square", .hash = 24, .counters = (const uint64_t[]){1000000}, .counter_count = 1},
    {.name = "main", .hash = 24, .counters = (const uint64_t[]){1}, .counter_count = 1},
};

static hdx_status train(const char *path, hdx_error *err)
{
    const hdx_destination output = {.size = sizeof output, .path = path};
    hdx_pgo_builder *builder;
    hdx_status status = hdx_pgo_builder_new(NULL, 0, NULL, &builder, err);
    for (size_t i = 0; status == HDX_OK && i < sizeof program / sizeof *program; i++)
        status = hdx_pgo_builder_add_record(builder, &program[i], err);
    if (status == HDX_OK)
        status = hdx_pgo_builder_write(builder, &output, NULL, err);
    hdx_pgo_builder_free(builder);
    return status;
}

static hdx_status judge(hdx_pgo_cursor *cursor, const char *name, uint64_t hash, hdx_error *err)
{
    const hdx_pgo_summary *summary;
    const hdx_pgo_record *record;
    bool is_stale = false;
    hdx_status status = hdx_pgo_cursor_summary(cursor, false, &summary, err);
    if (status == HDX_OK)
        status = hdx_pgo_cursor_find_hash(cursor, name, hash, &record, &is_stale, err);
    if (status == HDX_OK)
        puts(record->counters[0] >= summary->hot_threshold ? "hot" : "not hot");
    if (status == HDX_NOT_FOUND)
        puts(is_stale ? "changed since it was profiled" : "not in the profile");
    return status == HDX_NOT_FOUND ? HDX_OK : status;
}

static hdx_status ask(const char *path, const char *name, uint64_t hash, hdx_error *err)
{
    hdx_reader *reader = NULL;
    hdx_pgo_cursor *cursor = NULL;
    hdx_status status = hdx_reader_open(path, NULL, &reader, err);
    if (status == HDX_OK)
        status = hdx_pgo_cursor_new(reader, &cursor, err);
    if (status == HDX_OK)
        status = judge(cursor, name, hash, err);
    hdx_pgo_cursor_free(cursor);
    hdx_reader_close(reader);
    return status;
}

int main(int argc, char **argv)
{
    hdx_error err = {.message = "the profile has no counters"};
    hdx_status status;
    if (argc == 3 && strcmp(argv[1], "train") == 0) {
        status = train(argv[2], &err);
    } else if (argc == 5 && strcmp(argv[1], "ask") == 0) {
        status = ask(argv[2], argv[3], strtoull(argv[4], NULL, 0), &err);
    } else {
        (void)fputs("usage: tiny_compiler train PROFILE | ask PROFILE FUNCTION HASH\n", stderr);
        return 2;
    }
    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n", err.message);
    return status == HDX_OK ? 0 : 1;
}
