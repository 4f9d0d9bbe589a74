/* Raw dumps (.memprofraw), versions 2 to 5. They are read once, through small windows. What stays
   of a file is its distinct addresses, and its stacks and packed counters in a part. */
#pragma once

#include "base/file.h"
#include "heap/collect/part.h"
#include "heap/raw/places.h"

#include <heapdex/reader.h>

enum {
    HDX_RAW_SECTION_COUNT = 4
};

/* What a file tells besides its contexts. */
typedef struct hdx_raw_facts {
    uint32_t version; /* the newest of its dumps */
    hdx_section sections[HDX_RAW_SECTION_COUNT];
} hdx_raw_facts;

/* Whether a file that begins with `head` is meant to be one. */
bool hdx_raw_sniff(hdx_bytes head);

/* Fills an empty part with stacks whose ids are those of `places`, which begins empty too. The part
   then waits in heap/raw/pending.h for its addresses to be resolved. */
hdx_status hdx_raw_load(const hdx_env *env, const hdx_file *file, const hdx_binaries *binaries,
                        hdx_part *part, hdx_raw_places *places, hdx_raw_facts *facts,
                        hdx_error *err);
