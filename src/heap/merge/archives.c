#include "heap/merge/archives.h"

#include "heap/collect/stage.h"
#include "heap/hdx/native.h"
#include "heap/model/context_tape.h"
#include "heap/transform/renumber.h"
#include "heap/transform/union.h"

enum {
    ALWAYS_OPEN = 2,
    MOST_OPEN = 8, /* of the large ones */
    LEAST_FAN_IN = 4,
    MOST_FAN_IN = 512
};

#define LARGE_FILE HDX_MIB

/* What reading a tape in a union takes, besides the numbers of its chains. */
#define MEMBER_MEMORY (2 * HDX_BLOCK_SIZE)

/* One that stays open holds a few blocks, and 12 bytes for each chain. */
static bool may_stay_open(hdx_archives *self, const hdx_file *file, const hdx_catalog *catalog)
{
    const uint64_t memory = HDX_MIB + 12 * (uint64_t)hdx_set_count(&catalog->chains);
    const unsigned most = (unsigned)HDX_MIN(file->size < LARGE_FILE ? ALWAYS_OPEN : MOST_OPEN,
                                            1 + hdx_spool_budget(self->spool) / 4 / memory);
    unsigned count = atomic_load(&self->open_count);
    while (self->may_fail_late && count < most)
        if (atomic_compare_exchange_weak(&self->open_count, &count, count + 1))
            return true;
    return false;
}

hdx_status hdx_archive_input_open(hdx_archives *archives, const hdx_env *env, const hdx_file *file,
                                  uint64_t weight, hdx_archive_input *input, hdx_error *err)
{
    *input = (hdx_archive_input){.catalog.env = env, .weight = weight};
    hdx_file own;
    HDX_TRY(hdx_file_share(env, file, &own, err));
    HDX_TRY(hdx_native_open(env, &own, NULL, &input->reader, err));
    input->context_count = hdx_native_context_count(input->reader);
    HDX_TRY(hdx_native_source(input->reader, archives->keep, &input->source, err));
    HDX_TRY(hdx_native_yield_catalog(input->source, &input->catalog, err));
    input->catalog.env = env;
    if (may_stay_open(archives, file, &input->catalog))
        return HDX_OK;
    HDX_TRY(hdx_tape_record(input->source, env, archives->spool, &input->contexts, err));
    hdx_source_close(input->source);
    hdx_reader_close(input->reader);
    input->source = NULL;
    input->reader = NULL;
    return HDX_OK;
}

void hdx_archive_input_close(const hdx_archives *archives, hdx_archive_input *input)
{
    if (input->catalog.env)
        hdx_catalog_free(&input->catalog);
    hdx_source_close(input->source);
    hdx_reader_close(input->reader);
    hdx_tape_free(archives->spool, &input->contexts);
    hdx_tape_free(archives->spool, &input->chain_ids);
    *input = (hdx_archive_input){0};
}

hdx_status hdx_archives_commit(hdx_archives *archives, hdx_archive_input *input,
                               hdx_collector *collector, hdx_error *err)
{
    hdx_catalog *catalog = hdx_collector_catalog(collector);
    if (input->context_count) {
        catalog->fields_present |= input->catalog.fields_present & archives->keep;
        catalog->fields_absent |=
            (input->catalog.fields_absent | ~archives->keep) & HDX_FIELDS_EVERY;
    }
    hdx_u32_vec chain_ids = {0};
    hdx_status status = hdx_collector_take_catalog(collector, &input->catalog, input->weight,
                                                   &chain_ids, &input->number, err);
    if (status == HDX_OK)
        status = hdx_ids_store(archives->spool, &input->chain_ids, &chain_ids, err);
    hdx_vec_free(archives->env, &chain_ids);
    HDX_TRY(status);
    HDX_TRY(hdx_vec_push(archives->env, &archives->list, *input, err));
    archives->context_count += input->context_count;
    *input = (hdx_archive_input){0};
    return HDX_OK;
}

hdx_status hdx_archives_verify(const hdx_archives *archives, size_t index, hdx_error *err)
{
    const hdx_reader *reader = archives->list.items[index].reader;
    return reader ? hdx_native_verify(reader, err) : HDX_OK;
}

hdx_status hdx_archives_spill(hdx_archives *archives, hdx_error *err)
{
    for (size_t i = 0; i < archives->list.count; i++) {
        HDX_TRY(hdx_tape_spill(archives->spool, &archives->list.items[i].contexts, err));
        HDX_TRY(hdx_tape_spill(archives->spool, &archives->list.items[i].chain_ids, err));
    }
    return HDX_OK;
}

typedef struct uniting {
    hdx_archives *archives;
    const hdx_catalog *catalog;
    const hdx_u32_vec *chain_ids;
    size_t next; /* in the list */
} uniting;

static hdx_status take_source(uniting *self, hdx_source **out, hdx_error *err)
{
    hdx_archives *archives = self->archives;
    hdx_archive_input *input = &archives->list.items[self->next++];
    if (!input->source)
        HDX_TRY(
            hdx_tape_replay(self->catalog, archives->spool, &input->contexts, &input->source, err));
    hdx_u32_vec ids = {0};
    const hdx_status status =
        hdx_ids_load(archives->env, archives->spool, &input->chain_ids, &ids, err);
    hdx_tape_free(archives->spool, &input->chain_ids);
    if (status != HDX_OK)
        return status;
    for (size_t i = 0; i < ids.count; i++)
        ids.items[i] = self->chain_ids->items[ids.items[i]];
    hdx_source *source = *out = input->source;
    input->source = NULL;
    if (ids.count)
        return hdx_renumber(source, self->catalog, &ids, input->weight, out, err);
    return HDX_OK;
}

static hdx_status stage_all(hdx_source *source, hdx_stage *stage, hdx_staged *staged,
                            hdx_error *err)
{
    const hdx_context *context;
    hdx_status status;
    while ((status = hdx_source_next(source, &context, err)) == HDX_OK)
        HDX_TRY(hdx_stage_add(stage, context, err));
    HDX_TRY(hdx_ended(status));
    return hdx_stage_take(stage, staged, err);
}

static hdx_status pour_next(uniting *self, hdx_collector *collector, hdx_error *err)
{
    const hdx_archives *archives = self->archives;
    const size_t number = archives->list.items[self->next].number;
    hdx_stage stage = hdx_stage_open(archives->env, archives->spool);
    hdx_staged staged = {0};
    hdx_source *source = NULL;
    hdx_status status = take_source(self, &source, err);
    if (status == HDX_OK)
        status = stage_all(source, &stage, &staged, err);
    if (status == HDX_OK)
        status = hdx_collector_commit_contexts(collector, number, &staged, self->chain_ids, err);
    hdx_source_close(source);
    hdx_stage_free(&stage);
    hdx_staged_free(archives->env, archives->spool, &staged);
    return status;
}

hdx_status hdx_archives_pour(hdx_archives *archives, hdx_collector *collector, hdx_error *err)
{
    hdx_u32_vec same_ids = {0};
    uniting self = {archives, hdx_collector_catalog(collector), &same_ids, 0};
    hdx_status status = HDX_OK;
    for (uint32_t id = 0; id < hdx_set_count(&self.catalog->chains) && status == HDX_OK; id++)
        status = hdx_vec_push(archives->env, &same_ids, id, err);
    while (status == HDX_OK && self.next < archives->list.count)
        status = pour_next(&self, collector, err);
    hdx_vec_free(archives->env, &same_ids);
    if (status == HDX_OK) {
        hdx_archives_free(archives);
        archives->context_count = 0;
    }
    return status;
}

/* The union of `first`, unless that is NULL, and the next `count` archives. */
static hdx_status unite(uniting *self, hdx_source *first, size_t count, hdx_source **out,
                        hdx_error *err)
{
    hdx_source *sources[MOST_FAN_IN + 1] = {first};
    size_t taken = first != NULL;
    hdx_status status = HDX_OK;
    for (; count > 0 && status == HDX_OK; count--)
        status = take_source(self, &sources[taken++], err);
    if (status == HDX_OK)
        return hdx_union(self->archives->env, self->archives->spool, sources, taken, out, err);
    while (taken > 0)
        hdx_source_close(sources[--taken]);
    return status;
}

/* Replaces the next `count` archives by one at the end of the list. */
static hdx_status fold(uniting *self, size_t count, hdx_error *err)
{
    hdx_archives *archives = self->archives;
    HDX_TRY(hdx_vec_push(archives->env, &archives->list, (hdx_archive_input){0}, err));
    hdx_source *source;
    HDX_TRY(unite(self, NULL, count, &source, err));
    hdx_tape *tape = &archives->list.items[archives->list.count - 1].contexts;
    const hdx_status status = hdx_tape_record(source, archives->env, archives->spool, tape, err);
    hdx_source_close(source);
    return status;
}

hdx_status hdx_archives_unite(hdx_archives *archives, hdx_source *others,
                              const hdx_u32_vec *chain_ids, hdx_source **out, hdx_error *err)
{
    uniting self = {archives, others->catalog, chain_ids, 0};
    const size_t each = MEMBER_MEMORY + chain_ids->count * sizeof *chain_ids->items;
    const size_t affordable = hdx_spool_budget(archives->spool) / 2 / each;
    const size_t fan_in = HDX_MIN(HDX_MAX(affordable, (size_t)LEAST_FAN_IN), (size_t)MOST_FAN_IN);
    *out = NULL;
    for (size_t left; (left = archives->list.count - self.next) > fan_in;) {
        const hdx_status status = fold(&self, HDX_MIN(fan_in, left - fan_in + 1), err);
        if (status != HDX_OK) {
            hdx_source_close(others);
            return status;
        }
    }
    return unite(&self, others, archives->list.count - self.next, out, err);
}

void hdx_archives_free(hdx_archives *archives)
{
    for (size_t i = 0; i < archives->list.count; i++)
        hdx_archive_input_close(archives, &archives->list.items[i]);
    if (archives->env)
        hdx_vec_free(archives->env, &archives->list);
}
