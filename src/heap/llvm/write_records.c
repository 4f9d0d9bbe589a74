#include "heap/llvm/write_records.h"

#include "heap/llvm/write_table.h"

hdx_status hdx_llvm_record_of(hdx_llvm_records *records, uint64_t guid, hdx_llvm_record **record,
                              hdx_error *err)
{
    uint32_t number;
    HDX_TRY(hdx_set_add(records->env, &records->guids, &guid, sizeof guid, &number, err));
    if (number == records->all.count)
        HDX_TRY(hdx_vec_push(records->env, &records->all, (hdx_llvm_record){0}, err));
    *record = &records->all.items[number];
    return HDX_OK;
}

void hdx_llvm_group_release(const hdx_llvm_records *records, hdx_llvm_group *group)
{
    if (!group || --group->holders > 0)
        return;
    hdx_tape_free(records->stacks->spool, &group->rows);
    hdx_free(records->env, group);
}

static void release_record(void *context, size_t number)
{
    const hdx_llvm_records *records = context;
    hdx_llvm_record *record = &records->all.items[number];
    for (size_t i = 0; i < record->alloc_sites.count; i++)
        hdx_llvm_group_release(records, record->alloc_sites.items[i]);
    hdx_vec_free(records->env, &record->alloc_sites);
}

void hdx_llvm_records_free(hdx_llvm_records *records)
{
    for (size_t number = 0; number < records->all.count; number++)
        release_record(records, number);
    hdx_vec_free(records->env, &records->all);
    hdx_free(records->env, records->chain_tickets);
    hdx_set_free(records->env, &records->guids);
}

/* Turns the tickets of the last `size` bytes of `out`, which are whole rows, into indexes. */
static hdx_status redeem(const hdx_llvm_records *records, hdx_buffer *out, size_t size,
                         size_t row_size, hdx_error *err)
{
    HDX_TRY(hdx_buffer_check(out, err));
    if (records->layout->dialect->has_arrays)
        hdx_llvm_array_redeem(&records->stacks->array, out->data + (out->size - size),
                              size / row_size, row_size);
    return HDX_OK;
}

static hdx_status copy_rows(const hdx_llvm_records *records, hdx_tape_reader *rows, hdx_sink *out,
                            hdx_error *err)
{
    const size_t row_size = sizeof(uint32_t) + records->layout->schema.mib_size;
    hdx_bytes block;
    hdx_status status;
    while ((status = hdx_tape_next(rows, &block, err)) == HDX_OK) {
        hdx_put_bytes(&out->bytes, block.data, block.size);
        HDX_TRY(redeem(records, &out->bytes, block.size, row_size, err));
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return hdx_ended(status);
}

/* The last holder frees each block as soon as it is written. */
static hdx_status write_group(const hdx_llvm_records *records, hdx_llvm_group *group, hdx_sink *out,
                              hdx_error *err)
{
    hdx_spool *spool = records->stacks->spool;
    hdx_tape_reader rows = group->holders == 1 ? hdx_tape_consume(spool, &group->rows)
                                               : hdx_tape_read(spool, &group->rows);
    const hdx_status status = copy_rows(records, &rows, out, err);
    hdx_tape_reader_close(&rows);
    return status;
}

static hdx_status write_alloc_sites(const hdx_llvm_records *records, hdx_llvm_record *record,
                                    hdx_sink *out, hdx_error *err)
{
    uint64_t count = 0;
    for (size_t i = 0; i < record->alloc_sites.count; i++)
        count += record->alloc_sites.items[i]->row_count;
    hdx_put_u64(&out->bytes, count);
    for (size_t i = 0; i < record->alloc_sites.count; i++) {
        HDX_TRY(write_group(records, record->alloc_sites.items[i], out, err));
        hdx_llvm_group_release(records, record->alloc_sites.items[i]);
        record->alloc_sites.items[i] = NULL;
    }
    return HDX_OK;
}

static const hdx_call *call_at(const hdx_llvm_records *records, uint32_t number)
{
    return &hdx_set_array(&records->stacks->catalog->calls, hdx_call)[number];
}

/* Moves `*next` past the call site and its callees. */
static hdx_status write_call_site(const hdx_llvm_records *records, uint32_t *next, uint32_t end,
                                  hdx_sink *out, hdx_error *err)
{
    const uint32_t chain = call_at(records, *next)->chain, first_callee = ++*next;
    while (*next < end && call_at(records, *next)->has_callee)
        ++*next;
    hdx_llvm_put_reference(records->stacks, &(hdx_stack){.site = chain},
                           records->chain_tickets[chain] - 1, &out->bytes);
    HDX_TRY(redeem(records, &out->bytes, sizeof(uint32_t), sizeof(uint32_t), err));
    if (records->layout->dialect->has_extras) {
        hdx_put_u64(&out->bytes, *next - first_callee);
        for (uint32_t i = first_callee; i < *next; i++)
            hdx_put_u64(&out->bytes, call_at(records, i)->callee);
    }
    return hdx_sink_drain(out, err);
}

static hdx_status serialize(const hdx_llvm_records *records, size_t number, hdx_sink *out,
                            hdx_error *err)
{
    hdx_llvm_record *record = &records->all.items[number];
    uint64_t size = 2 * sizeof(uint64_t), call_sites = 0;
    for (size_t i = 0; i < record->alloc_sites.count; i++)
        size += record->alloc_sites.items[i]->size;
    for (uint32_t i = record->first_call; i < record->end_call; i++) {
        const hdx_call *call = call_at(records, i);
        call_sites += !call->has_callee;
        if (!call->has_callee)
            size += hdx_llvm_reference_size(records->stacks, &(hdx_stack){.site = call->chain});
        if (records->layout->dialect->has_extras)
            size += sizeof(uint64_t); /* a callee, or the number of them */
    }
    hdx_llvm_put_item(&out->bytes, hdx_set_array(&records->guids, uint64_t)[number], size);
    HDX_TRY(write_alloc_sites(records, record, out, err));
    hdx_put_u64(&out->bytes, call_sites);
    for (uint32_t next = record->first_call; next < record->end_call;)
        HDX_TRY(write_call_site(records, &next, record->end_call, out, err));
    return HDX_OK;
}

static void prefetch_record(void *context, size_t number)
{
    const hdx_llvm_records *records = context;
    const hdx_llvm_record *record = &records->all.items[number];
    __builtin_prefetch(&hdx_set_array(&records->guids, uint64_t)[number]);
    if (record->first_call < record->end_call)
        __builtin_prefetch(call_at(records, record->first_call));
    if (record->alloc_sites.count)
        __builtin_prefetch(record->alloc_sites.items[0]);
}

static hdx_status emit_record(void *context, size_t number, hdx_sink *out, hdx_error *err)
{
    const hdx_status status = serialize(context, number, out, err);
    release_record(context, number);
    return status;
}

hdx_status hdx_llvm_write_records(hdx_llvm_records *records, hdx_sink *out, uint64_t *directory,
                                  hdx_error *err)
{
    const hdx_table_items items = {.count = records->all.count,
                                   .hashes = hdx_set_array(&records->guids, uint64_t),
                                   .context = records,
                                   .emit = emit_record,
                                   .prefetch = prefetch_record,
                                   .release = release_record};
    return hdx_llvm_write_table(items, records->stacks->spool, out, directory, err);
}
