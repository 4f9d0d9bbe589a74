#include "counters/merge/text_input.h"

#include "base/guid.h"
#include "counters/text/text.h"

enum {
    MOST_BATCH_COUNTERS = 4096
};

/* The sum is of the record alone. */
static bool has_repeat(const hdx_pgo_record *record, const hdx_pgo_sum *sum)
{
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            if (sum->sites.items[site++].count < record->sites[kind][i].value_count)
                return true;
    return false;
}

/* The room of large functions is not kept, or all of the batch would grow to the largest. */
static hdx_status flush_batch(hdx_pgo_text_input *self, hdx_error *err)
{
    hdx_bytes names[HDX_PGO_TEXT_BATCH] = {0};
    uint64_t guids[HDX_PGO_TEXT_BATCH];
    for (size_t i = 0; i < self->batch_count; i++)
        names[i] = hdx_buffer_bytes(&self->batch[i].name);
    hdx_hash_names(names, self->batch_count, guids);
    for (size_t i = 0; i < self->batch_count; i++) {
        self->batch[i].guid = guids[i];
        HDX_TRY(hdx_pgo_tape_put(&self->records, &self->batch[i], err));
        if (self->batch_counters > MOST_BATCH_COUNTERS)
            hdx_pgo_function_free(&self->batch[i]);
    }
    self->batch_count = self->batch_counters = 0;
    return HDX_OK;
}

static hdx_status add_record(hdx_pgo_sink *sink, const hdx_pgo_record *record, unsigned flags,
                             uint64_t weight, hdx_error *err)
{
    hdx_pgo_text_input *self = (hdx_pgo_text_input *)sink;
    hdx_pgo_function *function = &self->batch[self->batch_count++];
    function->name.env = self->repeater.env;
    hdx_pgo_function_begin(function, 0);
    HDX_TRY(hdx_pgo_function_name(
        function, (hdx_bytes){(const uint8_t *)record->name, strlen(record->name)}, err));
    HDX_TRY(hdx_pgo_function_add(function, record, flags, weight, err));
    if (self->repeater.size == 0 && has_repeat(record, function->sums.items))
        hdx_put_text(&self->repeater, record->name);
    HDX_TRY(hdx_buffer_check(&self->repeater, err));
    self->batch_counters += record->counter_count;
    const bool is_full =
        self->batch_count == HDX_PGO_TEXT_BATCH || self->batch_counters > MOST_BATCH_COUNTERS;
    return is_full ? flush_batch(self, err) : HDX_OK;
}

hdx_status hdx_pgo_text_input_read(hdx_pgo_text_input *self, const hdx_env *env, hdx_spool *spool,
                                   const hdx_merge_input *input, hdx_error *err)
{
    *self = (hdx_pgo_text_input){.sink = {.add_record = add_record, .hashes_names = true},
                                 .records = {.spool = spool, .pending.env = env},
                                 .repeater.env = env};
    HDX_TRY(hdx_pgo_read_text(env, &input->file, input->weight, &self->sink, &self->metadata, err));
    return flush_batch(self, err);
}

void hdx_pgo_text_input_free(hdx_pgo_text_input *self)
{
    if (!self->repeater.env)
        return;
    hdx_pgo_metadata_free(self->repeater.env, &self->metadata);
    for (size_t i = 0; i < HDX_PGO_TEXT_BATCH; i++)
        hdx_pgo_function_free(&self->batch[i]);
    hdx_pgo_tape_free(&self->records);
    hdx_buffer_free(&self->repeater);
}
