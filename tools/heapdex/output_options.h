/* The options of the commands that write a profile. */
#pragma once

#include "options.h"

hdx_status parse_output_format(const char *text, void *target, hdx_error *err);   /* hdx_format */
hdx_status parse_clang(const char *text, void *target, hdx_error *err);           /* uint32_t */
hdx_status parse_memprof_version(const char *text, void *target, hdx_error *err); /* its type */

/* clang-format off */
#define FORMAT_OPTIONS(how)                                                                        \
    {"format", 0, "hdx|llvm|yaml|proftext", parse_output_format, &(how)->format,                   \
     "default: by OUT's suffix (also .yml), else llvm"},                                           \
    {"for-clang", 0, "N", parse_clang, &(how)->for_clang, "write what clang N reads, 16 to 23"},   \
    {"memprof-version", 0, "N", parse_memprof_version, &(how)->memprof_version,                    \
     "the version of LLVM's section, 0 to 4"},                                                     \
    {"memprof-full-schema", 0, NULL, parse_flag, &(how)->full_schema,                              \
     "all counter fields in LLVM output"}
/* clang-format on */
