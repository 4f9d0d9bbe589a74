#include "counters/model/finish.h"

#include <inttypes.h>

enum {
    MAX_NAMED_CONFLICTS = 10
};

static uint64_t total_of(const hdx_pgo_sum *sum)
{
    uint64_t total = 0;
    for (size_t i = sum->shape.is_mark; i < sum->shape.counter_count; i++)
        total = hdx_saturating_add(total, sum->counters.items[i]);
    return total;
}

/* Of the variants of one hash, that which has counted most comes first. */
static int compare_sums(const void *left, const void *right)
{
    const hdx_pgo_sum *first = left, *second = right;
    const hdx_pgo_shape *a = &first->shape, *b = &second->shape;
    if (a->hash != b->hash)
        return HDX_ORDER(a->hash, b->hash);
    const uint64_t keys[][2] = {
        {total_of(second), total_of(first)},    {a->is_mark, b->is_mark},
        {a->counter_count, b->counter_count},   {a->bitmap_size, b->bitmap_size},
        {a->site_counts[0], b->site_counts[0]}, {a->site_counts[1], b->site_counts[1]},
        {a->site_counts[2], b->site_counts[2]}};
    for (size_t i = 0; i < HDX_COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return HDX_ORDER(keys[i][0], keys[i][1]);
    return 0;
}

void hdx_pgo_function_sort(hdx_pgo_function *function)
{
    hdx_sort_array(function->sums.items, function->sum_count, sizeof(hdx_pgo_sum), compare_sums);
}

static hdx_status reconcile(hdx_pgo_function *function, hdx_pgo_sum *kept, const hdx_pgo_sum *other,
                            hdx_pgo_losses *losses, hdx_error *err)
{
    const hdx_pgo_shape *a = &kept->shape, *b = &other->shape;
    const bool counters_agree = a->counter_count == b->counter_count && a->is_mark == b->is_mark;
    const char *change = !counters_agree ? "basic block count change detected (counter mismatch)"
                         : a->bitmap_size != b->bitmap_size
                             ? "bitmap size change detected (bitmap size mismatch)"
                             : "value site count change detected (counter mismatch)";
    if (losses->conflict_count++ < MAX_NAMED_CONFLICTS) {
        hdx_put_format(&losses->conflicts,
                       "%.500s: function %s: the inputs disagree on their number for hash %#" PRIx64
                       ", and those of the variant that counted less are left out",
                       hdx_pgo_name(function), change, a->hash);
        hdx_put_u8(&losses->conflicts, 0);
        HDX_TRY(hdx_buffer_check(&losses->conflicts, err));
    }
    return counters_agree ? hdx_pgo_sum_absorb(function, kept, other, err) : HDX_OK;
}

/* Those that go become spare room. */
static hdx_status drop_variants(hdx_pgo_function *function, hdx_pgo_losses *losses, hdx_error *err)
{
    hdx_pgo_sum *sums = function->sums.items;
    size_t last = 0;
    for (size_t i = 1; i < function->sum_count; i++) {
        if (sums[i].shape.hash == sums[last].shape.hash) {
            HDX_TRY(reconcile(function, &sums[last], &sums[i], losses, err));
        } else {
            const hdx_pgo_sum spare = sums[++last];
            sums[last] = sums[i];
            sums[i] = spare;
        }
    }
    function->sum_count = last + 1;
    return HDX_OK;
}

size_t hdx_pgo_function_order_sites(hdx_pgo_function *function)
{
    size_t cut_sites = 0;
    for (size_t number = 0; number < function->sum_count; number++) {
        hdx_pgo_sum *sum = &function->sums.items[number];
        for (size_t kind = 0, site = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
            for (size_t i = 0; i < sum->shape.site_counts[kind]; i++)
                cut_sites += hdx_pgo_tally_finish(&sum->sites.items[site++], kind,
                                                  sum->flags & HDX_PGO_IS_SUM);
    }
    return cut_sites;
}

hdx_status hdx_pgo_function_finish(hdx_pgo_function *function, hdx_pgo_losses *losses,
                                   hdx_error *err)
{
    if (function->sum_count > 1) {
        hdx_pgo_function_sort(function);
        HDX_TRY(drop_variants(function, losses, err));
    }
    losses->cut_sites += hdx_pgo_function_order_sites(function);
    return HDX_OK;
}

void hdx_pgo_losses_tell(const hdx_pgo_losses *losses)
{
    const hdx_env *env = losses->conflicts.env;
    const char *lines = (const char *)losses->conflicts.data;
    for (size_t at = 0; at < losses->conflicts.size; at += strlen(lines + at) + 1)
        hdx_warn(env, NULL,
                 "Make sure that all profile data to be merged is generated from the same binary.",
                 "%s", lines + at);
    if (losses->conflict_count > MAX_NAMED_CONFLICTS)
        hdx_warn(env, NULL, NULL, "the inputs disagree on %" PRIu64 " more functions",
                 losses->conflict_count - MAX_NAMED_CONFLICTS);
    if (losses->cut_sites)
        hdx_note(env, NULL, NULL,
                 "%" PRIu64 " value sites keep only their %d most frequent values, all that the "
                 "format holds",
                 losses->cut_sites, HDX_PGO_MAX_SITE_VALUES);
}

bool hdx_pgo_function_has_run(const hdx_pgo_function *function)
{
    for (size_t number = 0; number < function->sum_count; number++) {
        const hdx_pgo_sum *sum = &function->sums.items[number];
        for (size_t i = 0; i < sum->shape.counter_count; i++)
            if (sum->counters.items[i])
                return true;
        for (size_t i = 0; i < sum->shape.bitmap_size; i++)
            if (sum->bitmap.items[i])
                return true;
    }
    return false;
}
