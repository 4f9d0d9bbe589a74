#include "heap/transform/meter.h"

enum {
    CONTEXTS_PER_POLL = 16384
};

typedef struct meter {
    hdx_source base;
    const hdx_env *env;
    hdx_source *input;
    hdx_readings readings;
    uint64_t count;
} meter;

static hdx_status next_context(hdx_source *source, const hdx_context **context, hdx_error *err)
{
    meter *self = (meter *)source;
    const hdx_status status = hdx_source_next(self->input, context, err);
    if (status != HDX_OK) {
        if (self->readings.count)
            *self->readings.count = self->count;
        return status;
    }
    if (self->readings.census)
        (void)hdx_census_count(self->readings.census, (*context)->counters);
    if (self->count++ % CONTEXTS_PER_POLL != 0)
        return HDX_OK;
    if (self->readings.expected)
        hdx_progress(self->env, "writing", self->count, *self->readings.expected);
    return hdx_check_cancelled(self->env, err);
}

static void close_source(hdx_source *source)
{
    meter *self = (meter *)source;
    hdx_source_close(self->input);
    hdx_free(self->env, self);
}

hdx_status hdx_meter(const hdx_env *env, hdx_source *input, hdx_readings readings, hdx_source **out,
                     hdx_error *err)
{
    meter *self = hdx_new(env, meter);
    *out = (hdx_source *)self;
    if (!self) {
        hdx_source_close(input);
        return hdx_fail_memory(err);
    }
    *self = (meter){{input->catalog, next_context, close_source}, env, input, readings, 0};
    return HDX_OK;
}
