/* Expands @FILE arguments as LLVM's tools do on Unix. */
#pragma once

#include <heapdex/inputs.h>

typedef struct word_list {
    char **items; /* owned, and followed by NULL */
    size_t count, capacity;
    hdx_inputs *guard; /* protects the response files; or NULL */

    /* What was read for it, so that files that name each other many times over come to an end. */
    size_t files_read, bytes_read;
} word_list;

hdx_status words_append(word_list *words, const char *word, hdx_error *err);

/* Appends `word`, or for "@FILE" the words in that file. If there is no such file, it is a word
   like any other. */
hdx_status words_add(word_list *words, const char *word, hdx_error *err);

void words_free(word_list *words);
