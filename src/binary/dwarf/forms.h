/* DWARF's encodings of values. */
#pragma once

#include "base/scanner.h"

/* What the header of a unit or a line table says of the sizes in it. */
typedef struct hdx_dwarf_format {
    uint16_t version;
    uint8_t address_size;
    uint8_t offset_size;
} hdx_dwarf_format;

/* What a value's number means. "Shared" is the file that dwz has moved things to. */
typedef enum hdx_dwarf_class {
    HDX_DWARF_ABSENT,
    HDX_DWARF_CONSTANT, /* also a flag, or an offset into a section */
    HDX_DWARF_IMPLICIT, /* a constant that stands in the abbreviation */
    HDX_DWARF_ADDRESS,
    HDX_DWARF_ADDRESS_INDEX, /* with `extra` to add to that address */
    HDX_DWARF_LIST_INDEX,
    HDX_DWARF_BLOCK, /* the scanner's offset of `extra` bytes */
    HDX_DWARF_UNIT_REFERENCE,
    HDX_DWARF_FILE_REFERENCE,
    HDX_DWARF_SHARED_REFERENCE,
    HDX_DWARF_TYPE_REFERENCE,
    HDX_DWARF_TEXT, /* the scanner's offset of it */
    HDX_DWARF_STRING,
    HDX_DWARF_LINE_STRING,
    HDX_DWARF_SHARED_STRING,
    HDX_DWARF_STRING_INDEX
} hdx_dwarf_class;

typedef struct hdx_dwarf_form {
    uint8_t meaning; /* an hdx_dwarf_class */
    int8_t size;     /* negative if it varies */
} hdx_dwarf_form;

typedef struct hdx_dwarf_value {
    uint64_t number;
    uint32_t extra;
    uint32_t meaning; /* an hdx_dwarf_class */
} hdx_dwarf_value;

/* Two of the sizes that vary. */
enum {
    HDX_DWARF_VARINT = -1,
    HDX_DWARF_VARINT_LENGTH = -2 /* and that many bytes */
};

/* An unknown form fails only when a value has it. */
hdx_dwarf_form hdx_dwarf_form_of(uint64_t code, hdx_dwarf_format format);

hdx_dwarf_value hdx_dwarf_scan_value(hdx_scanner *in, hdx_dwarf_form form, hdx_dwarf_format format);

/* An unsigned integer of 1 to 8 bytes. */
uint64_t hdx_dwarf_scan_sized(hdx_scanner *in, uint64_t size);

/* SLEB128, modulo 2^64. */
uint64_t hdx_dwarf_scan_signed(hdx_scanner *in);

/* The length that a unit or a table begins with, which also tells the size of its offsets. */
uint64_t hdx_dwarf_scan_length(hdx_scanner *in, hdx_dwarf_format *format);
