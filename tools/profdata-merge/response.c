#include "response.h"

#include "port/libc.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DEPTH 32
#define MAX_FILES 65536
#define MAX_MIB 64

#define TEXT_OF(number) TEXT_OF_DIGITS(number)
#define TEXT_OF_DIGITS(number) #number

/* A response file while it is read. */
typedef struct response {
    char *name;
    char *text;
    size_t size, at;
} response;

/* The files that name each other, the innermost last. */
typedef struct response_stack {
    response files[MAX_DEPTH];
    size_t depth;
} response_stack;

static hdx_status fail(hdx_error *err, hdx_status status, const char *name, const char *problem)
{
    *err = (hdx_error){.status = status, .offset = HDX_NO_OFFSET};
    (void)snprintf(err->message, sizeof err->message, "@%s: %s", name, problem);
    return status;
}

static hdx_status fail_memory(hdx_error *err, const char *name)
{
    return fail(err, HDX_ERR_MEMORY, name, hdx_status_text(HDX_ERR_MEMORY));
}

hdx_status words_append(word_list *words, const char *word, hdx_error *err)
{
    if (words->count + 1 >= words->capacity) {
        const size_t capacity = 2 * words->capacity + 16;
        char **items = (char **)realloc((void *)words->items, capacity * sizeof *items);
        if (!items)
            return fail_memory(err, word);
        words->items = items;
        words->capacity = capacity;
    }
    char *copy = strdup(word);
    if (!copy)
        return fail_memory(err, word);
    words->items[words->count++] = copy;
    words->items[words->count] = NULL;
    return HDX_OK;
}

static hdx_status read_text(word_list *words, FILE *stream, response *file, hdx_error *err)
{
    for (size_t room = BUFSIZ; !feof(stream); room *= 2) {
        char *text = realloc(file->text, file->size + room + 1);
        if (!text)
            return fail_memory(err, file->name);
        file->text = text;
        const size_t size = fread(text + file->size, 1, room, stream);
        if (ferror(stream))
            return fail(err, HDX_ERR_IO, file->name, strerror(errno));
        file->size += size;
        text[file->size] = '\0';
        words->bytes_read += size;
        if (words->bytes_read > (size_t)MAX_MIB << 20)
            return fail(err, HDX_ERR_LIMIT, file->name,
                        "response files pass the limit of " TEXT_OF(MAX_MIB) " MiB in all");
    }
    return HDX_OK;
}

static bool begins_with(const response *file, const char *mark)
{
    return file->size >= strlen(mark) && memcmp(file->text, mark, strlen(mark)) == 0;
}

static hdx_status convert_utf16(response *file, hdx_error *err)
{
    size_t room = 2 * file->size;
    char *text = calloc(room + 1, 1);
    if (!text)
        return fail_memory(err, file->name);
    const int code =
        hdx_convert_utf16(file->text, file->size, begins_with(file, "\xfe\xff"), text, &room);
    free(file->text);
    file->text = text;
    file->size = room;
    return code == 0 ? HDX_OK : fail(err, HDX_ERR_FORMAT, file->name, "invalid UTF-16");
}

static hdx_status decode(response *file, hdx_error *err)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";
    if (begins_with(file, "\xff\xfe") || begins_with(file, "\xfe\xff")) {
        const hdx_status status = convert_utf16(file, err);
        if (status != HDX_OK)
            return status;
    }
    file->at = begins_with(file, utf8_mark) ? strlen(utf8_mark) : 0;
    if (file->size && memchr(file->text, '\0', file->size))
        return fail(err, HDX_ERR_FORMAT, file->name, "a response file is text, but this has a NUL");
    return HDX_OK;
}

/* Reads `stream` as the new innermost file, and closes it. */
static hdx_status enter(word_list *words, response_stack *stack, const char *name, FILE *stream,
                        hdx_error *err)
{
    hdx_status status;
    if (stack->depth == MAX_DEPTH) {
        status = fail(err, HDX_ERR_LIMIT, name,
                      "response files name each other in a loop, or pass the limit "
                      "of " TEXT_OF(MAX_DEPTH) " levels");
    } else if (++words->files_read > MAX_FILES) {
        status = fail(err, HDX_ERR_LIMIT, name,
                      "response files pass the limit of " TEXT_OF(MAX_FILES) " in number");
    } else {
        response *file = &stack->files[stack->depth++];
        *file = (response){.name = strdup(name)};
        status = file->name ? read_text(words, stream, file, err) : fail_memory(err, name);
        if (status == HDX_OK)
            status = decode(file, err);
        if (status == HDX_OK && words->guard)
            status = hdx_inputs_protect(words->guard, name, "the response file", err);
    }
    (void)fclose(stream);
    return status;
}

static void leave(response_stack *stack)
{
    response *file = &stack->files[--stack->depth];
    free(file->name);
    free(file->text);
}

/* Takes the quotes and backslashes out of the next word, in place. The word may be empty. */
static const char *next_word(response *file)
{
    char *const word = file->text + file->at;
    char *end = word, quote = '\0';
    while (file->at < file->size) {
        const char letter = file->text[file->at++];
        if (letter == '\\' && file->at < file->size)
            *end++ = file->text[file->at++];
        else if (letter == quote)
            quote = '\0';
        else if (!quote && (letter == '"' || letter == '\''))
            quote = letter;
        else if (!quote && strchr(" \t\r\n", letter))
            break;
        else
            *end++ = letter;
    }
    *end = '\0';
    return word;
}

static hdx_status take_word(word_list *words, response_stack *stack, const char *word,
                            hdx_error *err)
{
    if (word[0] != '@')
        return words_append(words, word, err);
    FILE *stream = fopen(word + 1, "rb");
    if (stream)
        return enter(words, stack, word + 1, stream, err);
    return errno == ENOENT ? words_append(words, word, err)
                           : fail(err, HDX_ERR_IO, word + 1, strerror(errno));
}

/* Goes through the open files while `status` is HDX_OK, and closes them in any case. */
static hdx_status drain(word_list *words, response_stack *stack, hdx_status status, hdx_error *err)
{
    while (stack->depth) {
        response *file = &stack->files[stack->depth - 1];
        if (status != HDX_OK || file->at == file->size) {
            leave(stack);
            continue;
        }
        const char *word = next_word(file);
        if (word[0])
            status = take_word(words, stack, word, err);
    }
    return status;
}

hdx_status words_add(word_list *words, const char *word, hdx_error *err)
{
    response_stack stack = {0};
    return drain(words, &stack, take_word(words, &stack, word, err), err);
}

void words_free(word_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free((void *)words->items);
    *words = (word_list){0};
}
