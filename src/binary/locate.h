/* Finds the files that hold a binary's debug info. */
#pragma once

#include "binary/binaries.h"
#include "binary/dwarf/file.h"

typedef struct hdx_debug_info {
    const hdx_binaries *binaries;
    const hdx_binary *binary;
    hdx_dwarf_file main;    /* the binary itself, or its separate debug file */
    hdx_dwarf_file shared;  /* what dwz moved out of `main`; closed if there is none */
    hdx_dwarf_file package; /* its .dwp file; closed if there is none */
    hdx_error bad_package;  /* why a .dwp file that is there was not opened */
} hdx_debug_info;

/* Opens the files and finds their sections, but unpacks none. For a binary without debug info it
   gives HDX_NOT_FOUND, and still describes that in `err`. After any result, `info` is to be
   closed. */
hdx_status hdx_debug_info_open(const hdx_binaries *binaries, const hdx_binary *binary,
                               hdx_debug_info *info, hdx_error *err);

hdx_status hdx_debug_info_unpack(hdx_debug_info *info, hdx_error *err);

/* Also takes one that is all zeros. */
void hdx_debug_info_close(hdx_debug_info *info);

/* Describes a binary that was built without debug info in `err`, and gives HDX_NOT_FOUND. */
hdx_status hdx_lacks_debug_info(const hdx_binary *binary, hdx_error *err);
