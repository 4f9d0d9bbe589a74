/* What the two .hdx targets do with their input. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes in every way. A file that passes verification must be read without a failure,
   and the writer must make another that passes from it. */
void walk_hdx(const uint8_t *data, size_t size);
