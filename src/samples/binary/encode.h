/* What the two binary formats have in common: the summary, the names and the functions. */
#pragma once

#include "base/sink.h"
#include "samples/model/profile.h"
#include "samples/model/summary.h"

typedef struct hdx_samples_encoder {
    const hdx_samples_profile *profile;
    uint32_t flags; /* the profile's, and those that its functions and names call for */
    hdx_samples_totals totals;
    uint32_t *indexes; /* by a name's number: 1 more than its index in the file, or 0 if unused */
    uint32_t name_count;
    hdx_set contexts; /* their keys, in order */
    hdx_buffer key;
} hdx_samples_encoder;

/* Surveys the profile. After any result, the encoder is to be closed. */
hdx_status hdx_samples_encoder_open(const hdx_samples_profile *profile,
                                    hdx_samples_encoder *encoder, hdx_error *err);
void hdx_samples_encoder_close(hdx_samples_encoder *encoder);

void hdx_samples_put_summary(const hdx_samples_encoder *encoder, hdx_buffer *out);
hdx_status hdx_samples_write_names(const hdx_samples_encoder *encoder, hdx_sink *out,
                                   hdx_error *err);
hdx_status hdx_samples_write_contexts(const hdx_samples_encoder *encoder, hdx_sink *out,
                                      hdx_error *err);

hdx_status hdx_samples_key_index(hdx_samples_encoder *encoder, const hdx_samples_function *function,
                                 uint32_t *key_index, hdx_error *err);

hdx_status hdx_samples_write_function(const hdx_samples_encoder *encoder,
                                      hdx_samples_function *function, uint32_t key_index,
                                      hdx_sink *out, hdx_error *err);
hdx_status hdx_samples_write_metadata(const hdx_samples_encoder *encoder,
                                      hdx_samples_function *function, uint32_t key_index,
                                      hdx_sink *out, hdx_error *err);
