/* Prepares this process's environment, so that the programs that it runs are recorded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    DESCRIPTOR_PATH_SIZE = 64
};

typedef struct preload_options {
    uint32_t sample_bytes, max_depth, max_contexts;
} preload_options;

/* `recording` receives the path that the recording has as long as this process lives. Says why if
   it fails. */
bool preload_recorder(const preload_options *options, char recording[DESCRIPTOR_PATH_SIZE]);
