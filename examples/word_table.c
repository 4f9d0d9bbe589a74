/* Stores records of its own in an on-disk hash table, and looks one up. It needs only
   heapdex-reader. */
#include <heapdex/table.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct definition {
    char word[32], meaning[200];
} definition;

static hdx_status emit(void *context, void *record, hdx_table_data *data, hdx_error *err)
{
    const definition *it = record;
    (void)context, (void)err;
    hdx_table_put(data, it->meaning, strlen(it->meaning));
    free(record); /* memory falls while the table is written */
    return HDX_OK;
}

static void release(void *context, void *record)
{
    (void)context;
    free(record);
}

/* Each line of standard input is a word and its meaning. */
static hdx_status store(const char *path, hdx_error *err)
{
    const hdx_table_callbacks callbacks = {sizeof callbacks, NULL, emit, release};
    const hdx_destination output = {.size = sizeof output, .path = path};
    hdx_table_generator *generator;
    hdx_status status = hdx_table_generator_new(NULL, &callbacks, &generator, err);
    for (definition line;
         status == HDX_OK && scanf("%31s %199[^\n]", line.word, line.meaning) == 2;) {
        definition *it = malloc(sizeof *it);
        if (!it)
            abort();
        *it = line;
        const size_t size = strlen(it->word);
        status = hdx_table_generator_insert(generator, hdx_table_hash(it->word, size), it->word,
                                            size, it, err);
    }
    if (status == HDX_OK)
        status = hdx_table_generator_write(generator, &output, err);
    hdx_table_generator_free(generator);
    return status;
}

static hdx_status look_up(const char *path, const char *word, hdx_error *err)
{
    const size_t size = strlen(word);
    hdx_table_reader *reader = NULL;
    hdx_table_cursor *cursor = NULL;
    hdx_table_entry entry;
    hdx_status status = hdx_table_reader_open(NULL, path, &reader, err);
    if (status == HDX_OK)
        status = hdx_table_cursor_new(reader, &cursor, err);
    if (status == HDX_OK)
        status = hdx_table_cursor_find(cursor, hdx_table_hash(word, size), word, size, &entry, err);
    if (status == HDX_OK)
        printf("%.*s\n", (int)entry.data_size, (const char *)entry.data);
    hdx_table_cursor_free(cursor);
    hdx_table_reader_close(reader);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3) {
        (void)fputs("usage: word_table TABLE < LINES, or: word_table TABLE WORD\n", stderr);
        return 2;
    }
    hdx_error err;
    const hdx_status status = argc == 2 ? store(argv[1], &err) : look_up(argv[1], argv[2], &err);
    if (status != HDX_OK)
        (void)fprintf(stderr, "%s\n", status == HDX_NOT_FOUND ? "no such word" : err.message);
    return status == HDX_OK ? 0 : 1;
}
