#include "repair/align.h"

enum {
    FOR_A_LABEL = 8,
    FOR_A_GUESS = 2, /* an indirect call, or one of a function that may have been renamed */
    FOR_A_COLUMN = 2,
    FOR_A_DISTANCE = 2, /* from the pair before, or from the function's first line */
    FOR_A_PIN = 1000,
    MAX_PAIRINGS = 3000, /* their cost grows with the square */
    MAX_COMPARISONS = 25000000
};

typedef struct hdx_pairing {
    uint32_t spot;
    hdx_position new;
    bool is_named;
    int64_t worth, before, after; /* its own; the best of those that end, or begin, with it */
} pairing;

void hdx_alignment_free(hdx_alignment *alignment)
{
    hdx_vec_free(alignment->profile->env, &alignment->spots);
    hdx_vec_free(alignment->profile->env, &alignment->pairings);
}

hdx_status hdx_list_spots(hdx_alignment *self, const hdx_outline_function *old, hdx_error *err)
{
    self->spots.count = 0;
    for (size_t i = 0; i < old->call_count; i++) {
        const hdx_outline_call *call = &hdx_calls_of(self->profile, old)[i];
        const hdx_spot spot = {.old = hdx_position_of(call), .calls = call};
        if (i == 0 || hdx_compare_positions(spot.old, hdx_position_of(call - 1)) != 0)
            HDX_TRY(hdx_vec_push(self->profile->env, &self->spots, spot, err));
        self->spots.items[self->spots.count - 1].call_count++;
    }
    return HDX_OK;
}

const hdx_outline_call *hdx_calls_at(const hdx_outline *outline,
                                     const hdx_outline_function *function, hdx_position position,
                                     size_t *count)
{
    *count = 0;
    if (!function->call_count)
        return NULL;
    const hdx_outline_call *calls = hdx_calls_of(outline, function);
    size_t low = 0;
    for (size_t high = function->call_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (hdx_compare_positions(hdx_position_of(&calls[middle]), position) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + *count < function->call_count &&
           hdx_compare_positions(hdx_position_of(&calls[low + *count]), position) == 0)
        ++*count;
    return calls + low;
}

static int worth_of_callee(const hdx_alignment *self, const hdx_outline_call *old,
                           const hdx_outline_call *new)
{
    if (old->label == new->label)
        return FOR_A_LABEL;
    if (old->label == HDX_LABEL_ALLOCATOR || new->label == HDX_LABEL_ALLOCATOR)
        return 0;
    const bool may_be_renamed = !hdx_outline_find(self->build, old->callee) &&
                                !hdx_outline_find(self->profile, new->callee);
    return new->label == HDX_LABEL_UNKNOWN || may_be_renamed ? FOR_A_GUESS : 0;
}

static int worth_of_callees(const hdx_alignment *self, const hdx_spot *spot,
                            const hdx_outline_call *calls, size_t count)
{
    int best = 0;
    for (size_t i = 0; i < spot->call_count * count; i++) {
        const int worth = worth_of_callee(self, &spot->calls[i / count], &calls[i % count]);
        best = HDX_MAX(best, worth);
    }
    return best;
}

/* A call into a library without frames, which allocates or calls back, leaves any label open. */
bool hdx_is_contradicted(const hdx_alignment *self, const hdx_spot *spot,
                         const hdx_outline_function *new)
{
    size_t count;
    const hdx_outline_call *calls = hdx_calls_at(self->build, new, spot->old, &count);
    for (size_t i = 0; i < count; i++)
        if (calls[i].label != HDX_LABEL_ALLOCATOR &&
            !hdx_outline_find(self->build, calls[i].callee))
            return false;
    return count && worth_of_callees(self, spot, calls, count) == 0;
}

static hdx_status list_pairings(hdx_alignment *self, uint32_t number,
                                const hdx_outline_function *new, hdx_error *err)
{
    const hdx_spot *spot = &self->spots.items[number];
    pairing found = {number, spot->new, spot->is_named, FOR_A_PIN, 0, 0};
    if (spot->is_pinned)
        return spot->is_found ? hdx_vec_push(self->profile->env, &self->pairings, found, err)
                              : HDX_OK;
    for (size_t i = 0, count; i < new->call_count; i += count) {
        const hdx_outline_call *calls = &hdx_calls_of(self->build, new)[i];
        found.new = hdx_position_of(calls);
        for (count = 1; i + count < new->call_count &&
                        hdx_compare_positions(hdx_position_of(&calls[count]), found.new) == 0;)
            count++;
        const int worth = worth_of_callees(self, spot, calls, count);
        const bool has_column = found.new.column == spot->old.column;
        found.is_named = worth == FOR_A_LABEL;
        found.worth = worth + (has_column ? FOR_A_COLUMN : 0);
        if (found.is_named || (worth && has_column))
            HDX_TRY(hdx_vec_push(self->profile->env, &self->pairings, found, err));
    }
    return HDX_OK;
}

static uint32_t shift_of(const hdx_alignment *self, const pairing *pair)
{
    return pair->new.line_offset - self->spots.items[pair->spot].old.line_offset;
}

/* What it is worth that `second` follows `first`, or -1 if it cannot. */
static int link_of(const hdx_alignment *self, const pairing *first, const pairing *second)
{
    if (first->spot >= second->spot || hdx_compare_positions(first->new, second->new) >= 0)
        return -1;
    return shift_of(self, first) == shift_of(self, second) ? FOR_A_DISTANCE : 0;
}

static int64_t score_pairings(hdx_alignment *self)
{
    pairing *all = self->pairings.items;
    const size_t count = self->pairings.count;
    int64_t best = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t most = shift_of(self, &all[i]) == 0 ? FOR_A_DISTANCE / 2 : 0;
        for (size_t k = 0; k < i; k++) {
            const int link = link_of(self, &all[k], &all[i]);
            most = link < 0 ? most : HDX_MAX(most, all[k].before + link);
        }
        all[i].before = most + all[i].worth;
        best = HDX_MAX(best, all[i].before);
    }
    for (size_t i = count; i-- > 0;) {
        all[i].after = 0;
        for (size_t k = i + 1; k < count; k++) {
            const int link = link_of(self, &all[i], &all[k]);
            all[i].after =
                link < 0 ? all[i].after : HDX_MAX(all[i].after, all[k].worth + all[k].after + link);
        }
    }
    return best;
}

/* Whether some rival for the pair's spot or for its position scores at least `least`. */
static bool has_rival(const hdx_alignment *self, const pairing *pair, int64_t least,
                      bool only_named)
{
    for (size_t i = 0; i < self->pairings.count; i++) {
        const pairing *other = &self->pairings.items[i];
        if (other != pair && other->before + other->after >= least &&
            (other->is_named || !only_named) &&
            (other->spot == pair->spot || hdx_compare_positions(other->new, pair->new) == 0))
            return true;
    }
    return false;
}

/* A call that has changed places with another is found by a label that only it has. */
hdx_status hdx_align(hdx_alignment *self, const hdx_outline_function *new, hdx_error *err)
{
    self->pairings.count = 0;
    if (self->spots.count * new->call_count > MAX_COMPARISONS)
        return HDX_OK;
    for (uint32_t i = 0; i < self->spots.count && self->pairings.count <= MAX_PAIRINGS; i++)
        HDX_TRY(list_pairings(self, i, new, err));
    if (self->pairings.count > MAX_PAIRINGS)
        return HDX_OK;
    const int64_t best = score_pairings(self);
    for (size_t i = 0; i < self->pairings.count; i++) {
        const pairing *pair = &self->pairings.items[i];
        hdx_spot *spot = &self->spots.items[pair->spot];
        const bool is_alone = pair->is_named && !has_rival(self, pair, 0, true);
        const bool is_best =
            pair->before + pair->after == best && !has_rival(self, pair, best, false);
        if (spot->is_pinned || !(is_alone || (is_best && !spot->is_found)))
            continue;
        spot->new = pair->new;
        spot->is_found = true;
        spot->is_named = pair->is_named;
    }
    return HDX_OK;
}
