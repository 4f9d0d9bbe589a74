#include "counters/raw/doubt.h"

#include "counters/model/front_end.h"

typedef struct hdx_profraw_witness {
    bool is_long;
    uint8_t blocks;   /* that have its name, up to 2 */
    bool is_doubtful; /* one of them has no witness */
} witness;

typedef struct inquiry {
    const hdx_profraw_names *names;
    hdx_profraw_doubt *doubt;
    uint64_t long_count, cut_count;
    hdx_u32_vec blocks;
} inquiry;

static hdx_status count_digests(void *context, const hdx_profraw_record *records, size_t count,
                                hdx_error *err)
{
    inquiry *self = context;
    (void)err;
    for (size_t i = 0; i < count; i++) {
        self->long_count += hdx_pgo_is_long_hash(records[i].hash);
        self->cut_count += hdx_pgo_looks_cut(records[i].hash, records[i].counter_count);
    }
    return HDX_OK;
}

static hdx_status list_digests(void *context, const hdx_profraw_record *records, size_t count,
                               hdx_error *err)
{
    const inquiry *self = context;
    const hdx_env *env = self->names->env;
    hdx_profraw_doubt *doubt = self->doubt;
    for (const hdx_profraw_record *it = records; it < records + count; it++) {
        const bool is_long = hdx_pgo_is_long_hash(it->hash);
        uint32_t id;
        if (!is_long && !hdx_pgo_looks_cut(it->hash, it->counter_count))
            continue;
        HDX_TRY(hdx_set_add(env, &doubt->functions, &it->guid, sizeof it->guid, &id, err));
        if (id == doubt->witnesses.count)
            HDX_TRY(hdx_vec_push(env, &doubt->witnesses, (witness){0}, err));
        doubt->witnesses.items[id].is_long |= is_long;
    }
    return HDX_OK;
}

static witness *witness_of(const hdx_profraw_doubt *doubt, uint64_t guid)
{
    const uint32_t id = hdx_set_find(&doubt->functions, &guid, sizeof guid);
    return id == HDX_NO_ID ? NULL : &doubt->witnesses.items[id];
}

static void count_block(const inquiry *self, hdx_profraw_block block)
{
    for (size_t i = 0; i < block.count; i++) {
        witness *it = witness_of(self->doubt, self->names->listed.items[block.first + i]);
        if (it && it->blocks < 2)
            it->blocks++;
    }
}

/* A function that several object files have, as an inline one, has its record from any of them. */
static void judge_block(const inquiry *self, hdx_profraw_block block)
{
    const uint64_t *guids = self->names->listed.items;
    for (size_t i = 0; i < block.count; i++) {
        const witness *it = witness_of(self->doubt, guids[block.first + i]);
        if (it && it->is_long && it->blocks == 1)
            return;
    }
    for (size_t i = 0; i < block.count; i++) {
        witness *it = witness_of(self->doubt, guids[block.first + i]);
        if (it)
            it->is_doubtful = true;
    }
}

static hdx_status inquire(inquiry *self, hdx_profraw_names *names,
                          const hdx_profraw_profile *profile, hdx_error *err)
{
    HDX_TRY(hdx_profraw_names_read(names, profile, &self->blocks, err));
    HDX_TRY(hdx_profraw_visit_records(names->env, profile, list_digests, self, err));
    for (size_t i = 0; i < self->blocks.count; i++)
        count_block(self, names->blocks.items[self->blocks.items[i]]);
    for (size_t i = 0; i < self->blocks.count; i++)
        judge_block(self, names->blocks.items[self->blocks.items[i]]);
    return HDX_OK;
}

hdx_status hdx_profraw_doubt_find(hdx_profraw_names *names, const hdx_profraw_profile *profile,
                                  hdx_profraw_doubt *doubt, hdx_error *err)
{
    const uint32_t version = profile->dialect.version;
    inquiry self = {.names = names, .doubt = doubt};
    doubt->flags = (version >= HDX_PROFRAW_SHARED_VERSION ? HDX_PGO_MAY_BE_CUT : 0) |
                   (version <= HDX_PROFRAW_SHARED_VERSION ? HDX_PGO_MAY_BE_OLD : 0);
    if (version == HDX_PROFRAW_SHARED_VERSION && !(profile->dialect.kind & HDX_PGO_IR))
        HDX_TRY(hdx_profraw_visit_records(names->env, profile, count_digests, &self, err));
    if (self.long_count == 0 || self.cut_count == 0)
        return hdx_profraw_names_read(names, profile, NULL, err);
    const hdx_status status = inquire(&self, names, profile, err);
    hdx_vec_free(names->env, &self.blocks);
    return status;
}

unsigned hdx_profraw_flags_of(const hdx_profraw_doubt *doubt, const hdx_profraw_record *record)
{
    const witness *it = doubt->witnesses.count && !hdx_pgo_is_long_hash(record->hash)
                            ? witness_of(doubt, record->guid)
                            : NULL;
    return it && it->blocks && !it->is_doubtful && !it->is_long ? HDX_PGO_MAY_BE_OLD : doubt->flags;
}

void hdx_profraw_doubt_free(const hdx_env *env, hdx_profraw_doubt *doubt)
{
    hdx_set_free(env, &doubt->functions);
    hdx_vec_free(env, &doubt->witnesses);
}
