/* Finds the files that hold a binary's debug info, on this machine alone. */
#pragma once

#include "symbolize/binaries.h"
#include "symbolize/sections.h"

typedef struct hdx_debug_info {
    const hdx_env *env;
    const hdx_binary *binary;
    hdx_sections main; /* the binary itself, or its separate debug file */
    hdx_sections alt;  /* what dwz moved out of `main`; closed if there is none */
} hdx_debug_info;

/* Opens the files and finds their sections, but loads none. For a binary without debug info it
   gives HDX_NOT_FOUND, and still describes that in `err`. After any result, `info` is to be
   closed. */
hdx_status hdx_debug_info_open(const hdx_binaries *binaries, const hdx_binary *binary,
                               hdx_debug_info *info, hdx_error *err);

hdx_status hdx_debug_info_load(hdx_debug_info *info, hdx_error *err);

void hdx_debug_info_close(hdx_debug_info *info);

/* Describes a binary that was built without debug info in `err`, and gives HDX_NOT_FOUND. */
hdx_status hdx_lacks_debug_info(const hdx_binary *binary, hdx_error *err);
