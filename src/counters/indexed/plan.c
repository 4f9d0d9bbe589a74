#include "counters/indexed/plan.h"

#include <inttypes.h>

enum {
    CONTEXT_SENSITIVE_BIT = 60 /* of a function's hash */
};

void hdx_pgo_census_open(hdx_pgo_census *census, const hdx_env *env, hdx_spool *spool)
{
    const hdx_pgo_summarizer empty = {.histogram = {.env = env, .spool = spool}};
    *census = (hdx_pgo_census){.summaries = {empty, empty}};
}

hdx_status hdx_pgo_census_add(hdx_pgo_census *census, const hdx_pgo_function *function,
                              hdx_error *err)
{
    census->names++;
    census->records += function->sum_count;
    for (size_t i = 0; i < function->sum_count; i++) {
        const hdx_pgo_sum *sum = &function->sums.items[i];
        census->has_bitmaps |= sum->shape.bitmap_size > 0;
        census->has_vtable_sites |= sum->shape.site_counts[HDX_PGO_VTABLES] > 0;
        if (!sum->shape.is_mark)
            HDX_TRY(hdx_pgo_summarizer_add(
                &census->summaries[sum->shape.hash >> CONTEXT_SENSITIVE_BIT & 1],
                sum->counters.items, sum->shape.counter_count, err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_census_finish(hdx_pgo_census *census, hdx_error *err)
{
    HDX_TRY(hdx_pgo_summarizer_finish(&census->summaries[0], err));
    return hdx_pgo_summarizer_finish(&census->summaries[1], err);
}

void hdx_pgo_census_free(hdx_pgo_census *census)
{
    const hdx_env *env = census->summaries[0].histogram.env;
    if (!env)
        return;
    hdx_histogram_free(&census->summaries[0].histogram);
    hdx_histogram_free(&census->summaries[1].histogram);
    hdx_set_free(env, &census->evidence.cut_hashes);
}

/* Something that some containers have no place for. */
typedef struct feature {
    const char *name;
    uint32_t since;
    bool is_used;
} feature;

static bool is_for_cut_hashes(hdx_pgo_target target)
{
    return target.clang && hdx_last_container_of(target.clang) >= HDX_SINCE_CUT_HASHES;
}

/* The hashes of the first containers are of another making altogether, and only there. */
static uint32_t suit_front_end(const hdx_pgo_census *census, uint32_t version,
                               hdx_pgo_target target)
{
    const bool cuts =
        is_for_cut_hashes(target) || hdx_pgo_evidence_proves_cutting(&census->evidence);
    return cuts && version >= HDX_SINCE_THIRD_HASH
               ? HDX_MAX(version, (uint32_t)HDX_SINCE_CUT_HASHES)
               : version;
}

static uint32_t suit_target(uint32_t suited, bool is_converted, hdx_pgo_target target)
{
    const uint32_t last = target.clang ? hdx_last_container_of(target.clang) : 0;
    if (last && (last < suited || last >= HDX_SINCE_BITMAP_BYTES))
        suited = last;
    if (target.container && (target.container < suited || is_converted))
        return target.container;
    return HDX_MAX(suited, target.least_container);
}

hdx_pgo_plan hdx_pgo_choose_plan(const hdx_env *env, const hdx_pgo_census *census,
                                 const hdx_pgo_metadata *metadata, hdx_pgo_target target)
{
    if (target.is_partial)
        return (hdx_pgo_plan){.version = HDX_SINCE_BITMAP_BYTES, .is_partial = true};
    const feature features[] = {
        {"binary ids", HDX_SINCE_BINARY_IDS, hdx_set_count(&metadata->binary_ids)},
        {"temporal traces", HDX_SINCE_TRACES, metadata->kind & HDX_PGO_TEMPORAL},
        {"MC/DC bitmaps", HDX_SINCE_BITMAPS, census->has_bitmaps},
        {"vtable profiles", HDX_SINCE_VTABLES,
         census->has_vtable_sites || hdx_set_count(&metadata->vtable_names)}};
    const bool is_front_end = !(metadata->kind & HDX_PGO_IR);
    uint32_t version = HDX_MAX(metadata->container, (uint32_t)HDX_SINCE_SUMMARY);
    for (size_t i = 0; i < HDX_COUNT_OF(features); i++)
        version = features[i].is_used ? HDX_MAX(version, features[i].since) : version;
    if (is_front_end)
        version = suit_front_end(census, version, target);
    version = suit_target(version, metadata->is_converted, target);
    for (size_t i = 0; i < HDX_COUNT_OF(features); i++)
        if (features[i].is_used && version < features[i].since)
            hdx_warn(env, NULL, NULL,
                     "%s are left out: container %" PRIu32 " has no place for them",
                     features[i].name, version);
    return (hdx_pgo_plan){.version = version,
                          .has_aliases = is_front_end,
                          .is_for_cut_hashes = is_for_cut_hashes(target)};
}
