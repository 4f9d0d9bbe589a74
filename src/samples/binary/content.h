/* The bytes of one section of a binary file: where they lie, or inflated. */
#pragma once

#include "base/scanner.h"

#include <heapdex/samples.h>

/* All zeros is an empty one. */
typedef struct hdx_samples_content {
    uint64_t offset, size; /* an inflated one counts as if it lay where its section does */
    uint8_t *loaded;       /* or NULL */
} hdx_samples_content;

/* Loads it if it is compressed, or `is_loaded` asks for that. After any result, `loaded` is to be
   freed. */
hdx_status hdx_samples_content_open(const hdx_env *env, const hdx_file *file,
                                    const hdx_samples_section *section, bool is_loaded,
                                    hdx_samples_content *content, hdx_error *err);

hdx_scanner hdx_samples_content_scan(const hdx_env *env, const hdx_file *file,
                                     const hdx_samples_content *content, size_t window_size);

/* Fails unless all of a section was read, and well. Closes the scanner. */
hdx_status hdx_samples_end_scan(hdx_scanner *in, const char *section, hdx_status status,
                                hdx_error *err);
