#include "report/llvm/heap_run.h"

#include <inttypes.h>

typedef struct reading {
    hdx_listed_run *run;
    const hdx_file *file;
    const hdx_binaries *binaries;
    HDX_VEC(hdx_dump) dumps;
    hdx_segments segments; /* of a later dump */
    hdx_raw_mappings mappings;
    hdx_set ids;    /* of stacks, numbered as the contexts */
    hdx_set places; /* hdx_address, with the number of a binary for the module */
    hdx_u64_vec histogram;
} reading;

static hdx_status refuse_without_binary(const reading *self, hdx_error *err)
{
    const hdx_segment *program = self->run->segments.items;
    char id[2 * HDX_RAW_BUILD_ID_SIZE + 1];
    hdx_error_set(
        err, HDX_ERR_SYMBOLS, self->file->name, NULL, HDX_NO_OFFSET,
        "Path to profiled binary is empty, expected binary with BuildId: %s",
        hdx_hex(id, sizeof id, (hdx_bytes){program->build_id, (size_t)program->build_id_length}));
    hdx_error_hint(err, "pass it with hdx_inputs_add_binary()");
    return HDX_ERR_SYMBOLS;
}

static hdx_status find_dumps(reading *self, hdx_error *err)
{
    hdx_listed_run *run = self->run;
    for (hdx_dump dump = {0}; dump.end < self->file->size;) {
        hdx_segments *segments = self->dumps.count ? &self->segments : &run->segments;
        HDX_TRY(hdx_dump_open(run->env, self->file, dump.end, &dump, segments, err));
        HDX_TRY(hdx_vec_push(run->env, &self->dumps, dump, err));
        run->version = dump.version;
        if (hdx_segments_differ(segments, &run->segments)) {
            hdx_error_set(err, HDX_ERR_INCOMPATIBLE, self->file->name, NULL, HDX_NO_OFFSET,
                          "memprof raw profile has different segment information: it holds "
                          "several runs");
            hdx_error_hint(err, "merge it first, or print it with heapdex show");
            return HDX_ERR_INCOMPATIBLE;
        }
    }
    if (self->binaries->list.count == 0 && run->segments.count)
        return refuse_without_binary(self, err);
    return hdx_match_segments(self->binaries, self->file->name, run->version, &run->segments,
                              &self->mappings, err);
}

/* Reads the id with which an entry begins. */
static hdx_status find_context(reading *self, hdx_scanner *in, hdx_listed_context **context,
                               bool *is_new, hdx_error *err)
{
    hdx_listed_run *run = self->run;
    const uint64_t id = hdx_scan_u64(in);
    uint32_t number;
    HDX_TRY(hdx_set_add(run->env, &self->ids, &id, sizeof id, &number, err));
    *is_new = number == run->contexts.count;
    if (*is_new)
        HDX_TRY(hdx_vec_push(run->env, &run->contexts, (hdx_listed_context){0}, err));
    *context = &run->contexts.items[number];
    return HDX_OK;
}

hdx_status hdx_listed_counters(const hdx_listed_run *run, const hdx_listed_context *context,
                               hdx_counters *counters, hdx_u64_vec *storage, hdx_error *err)
{
    const hdx_bytes packed = {run->packed.data + context->counters,
                              run->packed.size - context->counters};
    return hdx_counters_unpack_whole(run->env, packed, counters, storage, err);
}

static hdx_status read_mib(reading *self, hdx_scanner *in, hdx_mib_reader *reader, hdx_error *err)
{
    hdx_listed_run *run = self->run;
    hdx_listed_context *context;
    bool is_new;
    HDX_TRY(find_context(self, in, &context, &is_new, err));
    HDX_TRY(hdx_read_mib(reader, in, err));
    hdx_counters total = reader->counters;
    if (!is_new) {
        HDX_TRY(hdx_listed_counters(run, context, &total, &self->histogram, err));
        hdx_fold_later_mib(&total, &reader->counters);
        HDX_TRY(hdx_histogram_fold(run->env, &total, &self->histogram, &reader->counters, err));
    }
    hdx_bytes packed;
    HDX_TRY(hdx_counters_pack_into(&run->packed, &total, HDX_FIELDS_ALL, &packed, err));
    context->counters = run->packed.size;
    run->packed.size += packed.size;
    return HDX_OK;
}

static hdx_status add_address(reading *self, uint64_t address, hdx_error *err)
{
    hdx_listed_run *run = self->run;
    for (size_t i = 0; i < self->mappings.count; i++) {
        const hdx_raw_mapping *mapping = &self->mappings.items[i];
        if (address < mapping->start || address >= mapping->end)
            continue;
        const hdx_address place = {mapping->module.binary, address - mapping->bias};
        uint32_t number;
        HDX_TRY(hdx_set_add(run->env, &self->places, &place, sizeof place, &number, err));
        return hdx_vec_push(run->env, &run->addresses, number, err);
    }
    return HDX_OK;
}

static hdx_status read_stack(reading *self, hdx_scanner *in, hdx_error *err)
{
    hdx_listed_context *context;
    bool is_new;
    hdx_bytes stack;
    HDX_TRY(find_context(self, in, &context, &is_new, err));
    HDX_TRY(hdx_read_stack(in, &stack, err));
    if (context->has_stack)
        return HDX_OK;
    context->has_stack = true;
    context->first = self->run->addresses.count;
    for (size_t at = 0; at < stack.size; at += sizeof(uint64_t))
        HDX_TRY(add_address(self, hdx_load_u64(stack.data + at), err));
    context->depth = self->run->addresses.count - context->first;
    return HDX_OK;
}

static hdx_status read_entries(reading *self, hdx_error *err)
{
    hdx_listed_run *run = self->run;
    const hdx_dump *end = self->dumps.items + self->dumps.count;
    hdx_status status = HDX_OK;
    for (const hdx_dump *dump = self->dumps.items; dump < end; dump++) {
        hdx_mib_reader reader = hdx_mib_reader_open(run->env, dump->version, true);
        hdx_entries mibs = hdx_dump_mibs(run->env, self->file, dump);
        for (uint64_t i = 0; i < mibs.count && status == HDX_OK; i++)
            status = read_mib(self, &mibs.in, &reader, err);
        hdx_mib_reader_close(&reader);
        HDX_TRY(hdx_entries_close(&mibs, status, err));
    }
    run->counted = run->contexts.count;
    for (const hdx_dump *dump = self->dumps.items; dump < end; dump++) {
        hdx_entries stacks = hdx_dump_stacks(run->env, self->file, dump);
        for (uint64_t i = 0; i < stacks.count && status == HDX_OK; i++)
            status = read_stack(self, &stacks.in, err);
        HDX_TRY(hdx_entries_close(&stacks, status, err));
    }
    for (size_t i = 0; i < run->counted; i++)
        if (!run->contexts.items[i].has_stack)
            return hdx_fail_at(err, HDX_ERR_CORRUPT, self->file->name, "MIBs", HDX_NO_OFFSET,
                               "damaged: there is no stack with the id %" PRIu64,
                               hdx_set_array(&self->ids, uint64_t)[i]);
    return HDX_OK;
}

static hdx_status symbolize(void *context, const hdx_question *asked, hdx_error *err)
{
    const reading *self = context;
    if (asked->module == HDX_NO_BINARY)
        return HDX_OK;
    return hdx_symbolize(self->binaries, &self->binaries->list.items[asked->module],
                         &(hdx_symbolize_options){0}, asked->addresses, asked->count,
                         &self->run->catalog, asked->chains, err);
}

static hdx_status resolve(reading *self, hdx_error *err)
{
    hdx_listed_run *run = self->run;
    HDX_TRY(hdx_vec_reserve(run->env, &run->chains, hdx_set_count(&self->places), err));
    HDX_TRY(
        hdx_resolve_places(run->env, &self->places, NULL, symbolize, self, run->chains.items, err));
    for (size_t i = 0; i < run->contexts.count; i++) {
        hdx_listed_context *context = &run->contexts.items[i];
        size_t kept = 0;
        for (size_t k = context->first; k < context->first + context->depth; k++)
            if (run->chains.items[run->addresses.items[k]] < HDX_CHAIN_IN_RUNTIME)
                run->addresses.items[context->first + kept++] = run->addresses.items[k];
        context->depth = kept;
    }
    return HDX_OK;
}

hdx_status hdx_listed_run_read(const hdx_env *env, const hdx_file *file,
                               const hdx_binaries *binaries, hdx_listed_run *run, hdx_error *err)
{
    *run = (hdx_listed_run){env, .packed.env = env, .catalog.env = env};
    reading self = {run, file, .binaries = binaries};
    hdx_status status = find_dumps(&self, err);
    if (status == HDX_OK)
        status = read_entries(&self, err);
    if (status == HDX_OK)
        status = resolve(&self, err);
    hdx_vec_free(env, &self.dumps);
    hdx_vec_free(env, &self.segments);
    hdx_vec_free(env, &self.mappings);
    hdx_vec_free(env, &self.histogram);
    hdx_set_free(env, &self.ids);
    hdx_set_free(env, &self.places);
    return status;
}

void hdx_listed_run_free(hdx_listed_run *run)
{
    hdx_vec_free(run->env, &run->segments);
    hdx_vec_free(run->env, &run->contexts);
    hdx_vec_free(run->env, &run->addresses);
    hdx_vec_free(run->env, &run->chains);
    hdx_buffer_free(&run->packed);
    hdx_catalog_free(&run->catalog);
}
