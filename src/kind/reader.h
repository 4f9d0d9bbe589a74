/* The public reader: a reader for each kind of profile, of which any may be absent. */
#pragma once

#include "base/env.h"

#include <heapdex/reader.h>

enum {
    HDX_KIND_COUNT = HDX_KIND_SAMPLES + 1
};

#define HDX_ALL_KINDS (HDX_KIND_BIT(HDX_KIND_COUNT) - 1)

/* A kind's own reader embeds this as its first member. All else that it can do is called by name,
   so that a program links only the code of the kinds that it asks for. */
typedef struct hdx_kind_reader hdx_kind_reader;
struct hdx_kind_reader {
    void (*close)(hdx_kind_reader *self);
};

struct hdx_reader {
    hdx_env env;
    hdx_reader_info info;
    hdx_kind_reader *kinds[HDX_KIND_COUNT];
    hdx_section *sections; /* those of `info`, unless a kind's reader holds them */
};

/* Adds a kind's reader to `*reader`, which it first makes if that is NULL. Takes `added` over,
   also when it fails; if that is NULL, it only makes the reader. */
hdx_status hdx_reader_add(const hdx_env *env, hdx_reader **reader, hdx_kind kind,
                          hdx_kind_reader *added, hdx_error *err);

/* Gives the reader's info a copy of `sections`, whose names must be literals. */
hdx_status hdx_reader_set_sections(hdx_reader *reader, const hdx_section *sections, size_t count,
                                   hdx_error *err);
