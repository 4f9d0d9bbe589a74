#include "counters/merge/text_input.h"

#include "counters/text/text.h"

/* The sum is of the record alone. */
static bool has_repeat(const hdx_pgo_record *record, const hdx_pgo_sum *sum)
{
    for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        for (size_t i = 0; i < record->site_counts[kind]; i++)
            if (sum->sites.items[site++].count < record->sites[kind][i].value_count)
                return true;
    return false;
}

static hdx_status add_record(hdx_pgo_sink *sink, const hdx_pgo_record *record, unsigned flags,
                             uint64_t weight, hdx_error *err)
{
    hdx_pgo_text_input *self = (hdx_pgo_text_input *)sink;
    hdx_pgo_function *function = &self->function;
    hdx_pgo_function_begin(function, record->guid);
    HDX_TRY(hdx_pgo_function_name(
        function, (hdx_bytes){(const uint8_t *)record->name, strlen(record->name)}, err));
    HDX_TRY(hdx_pgo_function_add(function, record, flags, weight, err));
    if (self->repeater.size == 0 && has_repeat(record, function->sums.items))
        hdx_put_text(&self->repeater, record->name);
    HDX_TRY(hdx_buffer_check(&self->repeater, err));
    return hdx_pgo_tape_put(&self->records, function, err);
}

hdx_status hdx_pgo_text_input_read(hdx_pgo_text_input *self, const hdx_env *env, hdx_spool *spool,
                                   const hdx_merge_input *input, hdx_error *err)
{
    *self = (hdx_pgo_text_input){.sink.add_record = add_record,
                                 .function.name.env = env,
                                 .records = {.spool = spool, .pending.env = env},
                                 .repeater.env = env};
    return hdx_pgo_read_text(env, &input->file, input->weight, &self->sink, &self->metadata, err);
}

void hdx_pgo_text_input_free(hdx_pgo_text_input *self)
{
    if (!self->repeater.env)
        return;
    hdx_pgo_metadata_free(self->repeater.env, &self->metadata);
    hdx_pgo_function_free(&self->function);
    hdx_pgo_tape_free(&self->records);
    hdx_buffer_free(&self->repeater);
}
