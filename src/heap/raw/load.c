/* Divides a file's dumps into runs: adjacent dumps with identical segments are one. */
#include "heap/raw/raw.h"

#include "heap/raw/pair.h"

typedef struct loading {
    const hdx_env *env;
    const hdx_file *file;
    const hdx_binaries *binaries;
    hdx_part *part;
    hdx_raw_places *places;
    hdx_raw_facts *facts;
    bool may_step; /* see hdx_pair_in_step() */

    HDX_VEC(hdx_dump) dumps; /* of the run at hand */
    hdx_segments segments, next_segments;
} loading;

static hdx_status load_run(loading *self, hdx_error *err)
{
    const hdx_dump *dumps = self->dumps.items;
    const size_t count = self->dumps.count;
    self->dumps.count = 0;
    hdx_part_catalog(self->part)->traits.tallies[HDX_TALLY_RUNS]++;

    hdx_raw_mappings mappings = {0};
    hdx_status status = hdx_match_segments(self->binaries, self->file->name, dumps->version,
                                           &self->segments, &mappings, err);
    if (status != HDX_OK) {
        hdx_vec_free(self->env, &mappings);
        return status;
    }
    hdx_raw_run run;
    status = hdx_raw_run_open(self->env, self->part, self->places, &mappings, &run, err);
    if (status == HDX_OK)
        status = count == 1 && self->may_step ? hdx_pair_in_step(self->file, dumps, &run, err)
                                              : hdx_pair_by_id(self->file, dumps, count, &run, err);
    hdx_raw_run_close(&run);
    return status;
}

static bool begins_another_run(const loading *self, const hdx_dump *dump)
{
    return self->dumps.count && (dump->version != self->dumps.items[0].version ||
                                 hdx_segments_differ(&self->segments, &self->next_segments));
}

static void add_facts(hdx_raw_facts *facts, const hdx_dump *dump)
{
    const uint64_t starts[] = {dump->header, dump->segments, dump->mibs, dump->stacks, dump->end};
    for (size_t i = 0; i < HDX_RAW_SECTION_COUNT; i++)
        facts->sections[i].bytes += starts[i + 1] - starts[i];
    facts->version = HDX_MAX(facts->version, dump->version);
}

static hdx_status load_runs(loading *self, hdx_error *err)
{
    hdx_part_catalog(self->part)->traits = (hdx_traits){0};
    *self->facts =
        (hdx_raw_facts){.sections = {{"headers", 0}, {"segments", 0}, {"mibs", 0}, {"stacks", 0}}};
    hdx_dump dump = {0};
    do {
        HDX_TRY(hdx_dump_open(self->env, self->file, dump.end, &dump, &self->next_segments, err));
        add_facts(self->facts, &dump);
        if (begins_another_run(self, &dump))
            HDX_TRY(load_run(self, err));
        const hdx_segments spare = self->segments;
        self->segments = self->next_segments;
        self->next_segments = spare;
        HDX_TRY(hdx_vec_push(self->env, &self->dumps, dump, err));
    } while (dump.end < self->file->size);
    return load_run(self, err);
}

hdx_status hdx_raw_load(const hdx_env *env, const hdx_file *file, const hdx_binaries *binaries,
                        hdx_part *part, hdx_raw_places *places, hdx_raw_facts *facts,
                        hdx_error *err)
{
    loading self = {env, file, binaries, part, places, facts, .may_step = true};
    hdx_status status = load_runs(&self, err);
    if (status == HDX_NOT_FOUND) {
        hdx_part_reset(part);
        hdx_raw_places_free(env, places);
        self.may_step = false;
        status = load_runs(&self, err);
    }
    hdx_vec_free(env, &self.dumps);
    hdx_vec_free(env, &self.segments);
    hdx_vec_free(env, &self.next_segments);
    return status;
}
