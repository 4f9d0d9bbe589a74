/* An indexed file that is open behind the public reader. */
#pragma once

#include "heap/llvm/read_map.h"
#include "heap/model/reader.h"

typedef struct hdx_llvm_reader {
    hdx_heap_reader base;
    hdx_file file;
    hdx_llvm_map map;
    size_t cache_size;
    uint32_t fields; /* those to decode */
} hdx_llvm_reader;
