/* Between binary/sections.c and the reader of each format. */
#pragma once

#include "base/scanner.h"
#include "binary/sections.h"

/* `in` covers the file, and is at its start. The caller checks it afterwards. */
hdx_status hdx_sections_read_elf(hdx_sections *self, hdx_scanner *in, hdx_error *err);
hdx_status hdx_sections_read_pe(hdx_sections *self, hdx_scanner *in, hdx_error *err);
hdx_status hdx_sections_read_macho(hdx_sections *self, hdx_scanner *in, hdx_error *err);

/* Lists "__llvm_prf_data" for a PE file that has it within ".data". */
hdx_status hdx_sections_find_merged_records(hdx_sections *self, hdx_scanner *in, hdx_error *err);

/* A number of 2, 4 or 8 bytes, in the file's byte order. */
uint64_t hdx_sections_scan(const hdx_sections *self, hdx_scanner *in, unsigned size);

/* Appends a name of at most `size` bytes to `names`, and tells where it begins. */
size_t hdx_sections_scan_name(hdx_sections *self, hdx_scanner *in, size_t size);

hdx_status hdx_sections_scan_build_id(hdx_sections *self, hdx_scanner *in, uint64_t size,
                                      hdx_error *err);

/* Fails `in` if the section's bytes lie outside the file. */
hdx_status hdx_sections_add(hdx_sections *self, hdx_scanner *in, hdx_binary_section section,
                            hdx_error *err);
