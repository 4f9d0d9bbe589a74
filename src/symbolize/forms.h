/* DWARF's encodings of values, as far as is needed to step over them. */
#pragma once

#include "base/scanner.h"

typedef struct hdx_encoding {
    uint16_t version;
    uint8_t address_size;
    uint8_t offset_size;
} hdx_encoding;

enum {
    HDX_VARIABLE_SIZE = -1
};

/* The bytes that every value of this form takes, or HDX_VARIABLE_SIZE. */
int hdx_form_size(uint64_t form, hdx_encoding encoding);

/* An unknown form is a failure. */
void hdx_skip_form(hdx_scanner *in, uint64_t form, hdx_encoding encoding);

/* An unsigned integer of 1 to 8 bytes. */
uint64_t hdx_scan_sized(hdx_scanner *in, uint64_t size);

/* SLEB128, modulo 2^64. */
uint64_t hdx_scan_signed(hdx_scanner *in);
