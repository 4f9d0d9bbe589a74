#include "counters/merge/show.h"

#include "counters/indexed/cursor.h"
#include "counters/indexed/union.h"

/* What may stay in memory where there is no scratch file. */
#define SPOOL_BUDGET ((size_t)1 << 30)

typedef struct showing {
    hdx_pgo_shard shard;
    hdx_pgo_metadata metadata;
    hdx_spool *budget, *spool;
    hdx_pgo_source *source;
} showing;

static hdx_status show(showing *self, const hdx_env *env, const hdx_pgo_only *only, hdx_sink *sink,
                       hdx_error *err)
{
    hdx_pgo_shard *shard = &self->shard;
    HDX_TRY(hdx_pgo_file_metadata(env, &shard->file, &self->metadata, err));
    HDX_TRY(hdx_spool_new(env, SPOOL_BUDGET, &self->budget, err));
    HDX_TRY(hdx_spool_new_brief(self->budget, &self->spool, err));
    HDX_TRY(hdx_pgo_union(env, &shard, 1, &self->source, err));
    return hdx_pgo_write_text(self->source, &self->metadata, only, self->spool, sink, err);
}

hdx_status hdx_pgo_show(const hdx_reader *reader, const hdx_pgo_only *only, hdx_sink *sink,
                        hdx_error *err)
{
    const hdx_env *env = &reader->env;
    const hdx_pgo_file *file = hdx_pgo_file_of(reader);
    if (!file)
        return hdx_fail(err, HDX_ERR_FORMAT, NULL,
                        "the profile has no counters of PGO or coverage");
    showing self = {.shard = {.file = *file, .weight = 1, .repeater.env = env}};
    const hdx_status status = show(&self, env, only, sink, err);
    hdx_pgo_source_close(self.source);
    hdx_spool_free(self.spool);
    hdx_spool_free(self.budget);
    hdx_pgo_metadata_free(env, &self.metadata);
    hdx_buffer_free(&self.shard.repeater);
    return status;
}
