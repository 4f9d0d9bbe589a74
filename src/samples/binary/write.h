/* Writes LLVM's two binary formats for samples. */
#pragma once

#include "base/sink.h"
#include "samples/model/profile.h"

/* The profile may have no contexts, probes, vtables or GUIDs. */
hdx_status hdx_samples_write_plain(const hdx_samples_profile *profile, hdx_sink *out,
                                   hdx_error *err);

typedef struct hdx_samples_sections_options {
    bool compresses;
    bool splits; /* the functions without inlined calls get a section of their own */
} hdx_samples_sections_options;

/* `out` must be empty, and allow patches. */
hdx_status hdx_samples_write_extensible(const hdx_samples_profile *profile,
                                        hdx_samples_sections_options options, hdx_sink *out,
                                        hdx_error *err);
