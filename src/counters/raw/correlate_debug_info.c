/* Makes the records and names of a profile from the debug info. */
#include "counters/raw/correlate.h"

#include "base/guid.h"
#include "container/container.h"
#include "counters/raw/probes.h"

typedef struct search {
    hdx_correlation *correlation;
    hdx_buffer names;
} search;

static hdx_status add_probe(void *context, const hdx_probe *probe, hdx_error *err)
{
    search *self = context;
    const hdx_profraw_dialect *dialect = &self->correlation->profile.dialect;
    uint8_t *at = hdx_buffer_extend(&self->correlation->records, dialect->record_size);
    if (!at)
        return hdx_fail_memory(err);
    memset(at, 0, dialect->record_size);
    hdx_store_ordered(at, sizeof(uint64_t), dialect->order, hdx_hash_text(probe->name));
    hdx_store_ordered(at + HDX_PROFRAW_HASH_AT, sizeof(uint64_t), dialect->order, probe->hash);
    hdx_store_ordered(at + HDX_PROFRAW_COUNTERS_AT, dialect->pointer_size, dialect->order,
                      probe->address);
    hdx_store_ordered(at + dialect->count_at, sizeof(uint32_t), dialect->order,
                      probe->counter_count);
    hdx_put_text(&self->names, probe->name);
    hdx_put_u8(&self->names, HDX_NAME_SEPARATOR);
    return HDX_OK;
}

/* The names of a unit become one block. */
static hdx_status search_unit(void *context, hdx_dwarf_reader *reader, hdx_dwarf_walk *walk,
                              hdx_error *err)
{
    search *self = context;
    hdx_buffer *blocks = &self->correlation->names;
    self->names.size = 0;
    HDX_TRY(hdx_visit_probes(reader->env, walk, self->correlation->profile.counters_delta,
                             add_probe, self, err));
    HDX_TRY(hdx_buffer_check(&self->names, err));
    if (self->names.size) {
        hdx_put_varint(blocks, self->names.size);
        hdx_put_varint(blocks, 0);
        hdx_put_bytes(blocks, self->names.data, self->names.size);
    }
    return hdx_buffer_check(blocks, err);
}

hdx_status hdx_correlate_by_debug_info(const hdx_binaries *binaries, const hdx_binary *binary,
                                       hdx_correlation *correlation, hdx_error *err)
{
    search self = {.correlation = correlation, .names.env = binaries->env};
    const hdx_status status = hdx_visit_units(binaries, binary, search_unit, &self, err);
    hdx_buffer_free(&self.names);
    return status == HDX_OK && correlation->records.size == 0 ? HDX_NOT_FOUND : status;
}
