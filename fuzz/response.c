/* A response file of profdata-merge. */
#include "profdata-merge/response.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
FILE *open_input(const char *path, const char *mode);

static const uint8_t *input;
static size_t input_size;

/* Stands in for fopen(): the input is the only file there is, and its name is "r". */
FILE *open_input(const char *path, const char *mode)
{
    (void)mode;
    errno = ENOENT;
    return strcmp(path, "r") == 0 && input_size ? fmemopen((void *)input, input_size, "r") : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input = data;
    input_size = size;
    word_list words = {0};
    hdx_error err;
    (void)words_add(&words, "@r", &err);
    words_free(&words);
    return 0;
}
