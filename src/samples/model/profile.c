#include "samples/model/profile.h"

#include "samples/model/pack.h"

typedef struct filling {
    hdx_samples_profile *profile;
    hdx_buffer pending;
} filling;

static hdx_status append(void *context, hdx_samples_function *function, hdx_error *err)
{
    filling *self = context;
    hdx_samples_pack(&self->pending, function);
    self->profile->function_count++;
    return hdx_tape_drain(self->profile->spool, &self->profile->functions, &self->pending, err);
}

hdx_status hdx_samples_profile_fill(hdx_samples_profile *profile, hdx_samples_source *source,
                                    hdx_error *err)
{
    filling self = {profile, {.env = profile->env}};
    hdx_status status = hdx_samples_for_each(profile->env, source, append, &self, err);
    if (status == HDX_OK)
        status = hdx_tape_flush(profile->spool, &profile->functions, &self.pending, err);
    hdx_buffer_free(&self.pending);
    return status;
}

typedef struct walk {
    hdx_samples_source source;
    hdx_tape_reader tape;
    const uint8_t *at, *end;
    uint64_t left;
} walk;

static hdx_status next_function(hdx_samples_source *source, hdx_samples_function *function,
                                hdx_error *err)
{
    walk *self = (walk *)source;
    if (self->left == 0)
        return HDX_END;
    self->left--;
    if (self->at == self->end) {
        hdx_bytes block;
        HDX_TRY(hdx_tape_next(&self->tape, &block, err));
        self->at = block.data;
        self->end = block.data + block.size;
    }
    return hdx_samples_unpack(&self->at, function, err);
}

hdx_status hdx_samples_profile_walk(const void *subject, hdx_samples_visitor visit, void *context,
                                    hdx_error *err)
{
    const hdx_samples_profile *profile = subject;
    walk self = {.source = {next_function},
                 .tape = hdx_tape_read(profile->spool, &profile->functions),
                 .left = profile->function_count};
    const hdx_status status = hdx_samples_for_each(profile->env, &self.source, visit, context, err);
    hdx_tape_reader_close(&self.tape);
    return status;
}
