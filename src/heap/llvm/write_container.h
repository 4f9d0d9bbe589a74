/* Writes what surrounds the MemProf section, with another file's PGO counters or with none. */
#pragma once

#include "heap/llvm/write_plan.h"

/* Writes all that comes before the section, and gives where that begins. */
hdx_status hdx_llvm_begin_container(const hdx_llvm_layout *layout, hdx_sink *out, uint64_t *memprof,
                                    hdx_error *err);

/* Writes all that comes after the section, and the header. */
hdx_status hdx_llvm_end_container(const hdx_llvm_layout *layout, uint64_t memprof, hdx_sink *out,
                                  hdx_error *err);

/* Overwrites words that were appended before: at most HDX_LLVM_SUMMARY_WORDS. */
hdx_status hdx_llvm_patch_words(hdx_sink *out, uint64_t offset, const uint64_t *words, size_t count,
                                hdx_error *err);
