#include "counters/merge/profile.h"

static hdx_status revise_all(hdx_pgo_profile *self, hdx_pgo_source *source, hdx_pgo_reviser revise,
                             void *context, hdx_error *err)
{
    hdx_status status;
    for (hdx_pgo_function *function; (status = source->next(source, &function, err)) == HDX_OK;) {
        HDX_TRY(revise(context, function, err));
        HDX_TRY(hdx_pgo_census_add(&self->census, function, err));
        HDX_TRY(hdx_pgo_tape_put(&self->functions, function, err));
    }
    return status == HDX_END ? hdx_pgo_census_finish(&self->census, err) : status;
}

hdx_status hdx_pgo_profile_revise(hdx_pgo_profile *self, hdx_pgo_reviser revise, void *context,
                                  hdx_error *err)
{
    hdx_pgo_source *source;
    HDX_TRY(hdx_pgo_tape_replay(&self->functions, self->bucket_count, &source, err));

    /* The evidence is of functions that were not selected too, and no count changes it. */
    const hdx_pgo_evidence evidence = self->census.evidence;
    self->census.evidence = (hdx_pgo_evidence){0};
    hdx_pgo_census_free(&self->census);
    hdx_pgo_census_open(&self->census, self->context->env, self->spool);
    self->census.evidence = evidence;

    const hdx_status status = revise_all(self, source, revise, context, err);
    hdx_pgo_source_close(source);
    return status;
}
