#include "repair/align.h"

#include "repair/classes.h"

enum {
    FOR_A_PAIR = 2,
    FOR_EVIDENCE = 3,   /* for each unit */
    FOR_A_DISTANCE = 2, /* from the pair before, or from the function's first line */
    FOR_A_PIN = 1000,
    MAX_PAIRINGS = 3000, /* their cost grows with the square */
    MAX_COMPARISONS = 25000000
};

void hdx_alignment_free(hdx_alignment *alignment)
{
    hdx_vec_free(alignment->profile->env, &alignment->spots);
    hdx_vec_free(alignment->profile->env, &alignment->pairings);
}

static bool is_same(hdx_position a, hdx_position b)
{
    return hdx_compare_positions(a, b) == 0;
}

/* Those at the position of the function's call number `first`. */
static hdx_calls calls_from(const hdx_outline *outline, const hdx_outline_function *function,
                            size_t first)
{
    const hdx_outline_call *items = hdx_calls_of(outline, function) + first;
    hdx_calls calls = {items, 0, items->size};
    for (; first + calls.count < function->call_count &&
           is_same(hdx_position_of(&items[calls.count]), hdx_position_of(items));
         calls.count++)
        if (items[calls.count].label != HDX_LABEL_ALLOCATOR ||
            items[calls.count].size != calls.size)
            calls.size = 0;
    return calls;
}

hdx_calls hdx_calls_at(const hdx_outline *outline, const hdx_outline_function *function,
                       hdx_position position)
{
    size_t low = 0, high = function->call_count;
    bool is_there = false;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        const int side = hdx_compare_positions(
            hdx_position_of(&hdx_calls_of(outline, function)[middle]), position);
        is_there |= side == 0;
        if (side < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return is_there ? calls_from(outline, function, low) : (hdx_calls){0};
}

hdx_status hdx_list_spots(hdx_alignment *self, const hdx_outline_function *old,
                          const hdx_outline_function *new, hdx_error *err)
{
    self->old = old;
    self->new = new;
    self->lines = NULL;
    self->is_in_place = self->has_too_many = false;
    self->spots.count = self->pairings.count = 0;
    hdx_spot spot = {0};
    for (size_t i = 0; i < old->call_count; i += spot.calls.count) {
        spot.calls = calls_from(self->profile, old, i);
        spot.old = hdx_position_of(spot.calls.items);
        HDX_TRY(hdx_vec_push(self->profile->env, &self->spots, spot, err));
    }
    return HDX_OK;
}

/* An indirect call, or one into a library without frames, may allocate or call anything. */
static bool is_opaque(const hdx_alignment *self, const hdx_outline_call *call)
{
    return call->label != HDX_LABEL_ALLOCATOR && !hdx_outline_find(self->build, call->callee);
}

/* Only in its column is a call taken for one of what may be the same function. */
static unsigned compare_callees(const hdx_alignment *self, const hdx_outline_call *old,
                                const hdx_outline_call *new)
{
    const unsigned column = old->column == new->column ? HDX_SAME_COLUMN : 0;
    if (old->label == new->label)
        return HDX_SAME_CALLEE | column;
    if (!column || new->label == HDX_LABEL_ALLOCATOR)
        return 0;
    if (old->label == HDX_LABEL_ALLOCATOR)
        return is_opaque(self, new) ? HDX_SAME_CALLEE | column : 0;
    const bool may_be_renamed = !hdx_outline_find(self->build, old->callee) &&
                                !hdx_outline_find(self->profile, new->callee);
    return new->label == HDX_LABEL_UNKNOWN || may_be_renamed ? column : 0;
}

static unsigned best_of_callees(const hdx_alignment *self, hdx_calls old, hdx_calls new)
{
    unsigned best = 0;
    for (size_t i = 0; i < old.count * new.count; i++) {
        const unsigned each =
            compare_callees(self, &old.items[i / new.count], &new.items[i % new.count]);
        best = HDX_MAX(best, each);
    }
    return best;
}

static bool differ_in_size(hdx_calls old, hdx_calls new)
{
    return old.size && new.size && old.size != new.size;
}

static bool is_allocation(const hdx_spot *spot)
{
    return spot->calls.items->label == HDX_LABEL_ALLOCATOR;
}

static hdx_kinship kinship_of(const hdx_alignment *self, const hdx_spot *spot, uint32_t line_offset)
{
    return self->lines ? hdx_kinship_of(self->lines, self->old->symbol.line + spot->old.line_offset,
                                        self->new->symbol.line + line_offset)
                       : HDX_LINES_UNKNOWN;
}

/* Where its function is in place, a line that the diff takes out cannot have become one that it
   leaves alone, and an allocation there is not one that is merely alike elsewhere. */
static bool may_be_same(const hdx_alignment *self, const hdx_spot *spot, hdx_calls calls,
                        hdx_kinship kinship)
{
    if (kinship >= HDX_LINES_REWRITTEN)
        return true;
    if (kinship == HDX_LINES_DIFFER || differ_in_size(spot->calls, calls))
        return false;
    if (self->is_in_place)
        return kinship == HDX_LINES_ALIKE && !is_allocation(spot);
    return !self->lines || self->old->label == self->new->label;
}

/* 0 if the spot cannot have become these calls. */
static uint8_t evidence_for(const hdx_alignment *self, const hdx_spot *spot, hdx_calls calls)
{
    const unsigned callee = best_of_callees(self, spot->calls, calls);
    if (!callee)
        return 0;
    const hdx_kinship kinship = kinship_of(self, spot, calls.items->line_offset);
    if (!may_be_same(self, spot, calls, kinship))
        return 0;
    return (uint8_t)(callee | (kinship == HDX_LINES_EQUAL ? HDX_SAME_TEXT : 0) |
                     (calls.size && calls.size == spot->calls.size ? HDX_SAME_SIZE : 0));
}

bool hdx_is_displaced(const hdx_alignment *self, const hdx_spot *spot)
{
    const hdx_calls calls = hdx_calls_at(self->build, self->new, spot->old);
    for (size_t i = 0; i < calls.count; i++)
        if (is_opaque(self, &calls.items[i]))
            return false;
    return calls.count && !best_of_callees(self, spot->calls, calls);
}

/* With a `size` of 0, any will do. */
static bool has_call(const hdx_alignment *self, uint64_t label, uint64_t size)
{
    const hdx_outline_call *calls = hdx_calls_of(self->build, self->new);
    for (size_t i = 0; i < self->new->call_count; i++)
        if (calls[i].label == label && (!size || calls[i].size == size))
            return true;
    return false;
}

/* The call must also show up elsewhere: a stack may have lost the callee's frame, and a size may
   change with a type in another file. */
bool hdx_is_contradicted(const hdx_alignment *self, const hdx_spot *spot)
{
    if (spot->is_pinned || self->lines)
        return !spot->is_pinned || !is_same(spot->old, spot->new);
    const hdx_calls calls = hdx_calls_at(self->build, self->new, spot->old);
    if (differ_in_size(spot->calls, calls))
        return has_call(self, HDX_LABEL_ALLOCATOR, spot->calls.size);
    return hdx_is_displaced(self, spot) && has_call(self, spot->calls.items->label, 0);
}

static hdx_status pair_spot(hdx_alignment *self, uint32_t number, hdx_error *err)
{
    const hdx_spot *spot = &self->spots.items[number];
    hdx_pairing pair = {number, spot->new, spot->evidence, 0, 0};
    if (spot->is_pinned)
        return spot->evidence ? hdx_vec_push(self->profile->env, &self->pairings, pair, err)
                              : HDX_OK;
    hdx_calls calls;
    for (size_t i = 0; i < self->new->call_count; i += calls.count) {
        calls = calls_from(self->build, self->new, i);
        pair.new = hdx_position_of(calls.items);
        pair.evidence = evidence_for(self, spot, calls);
        if (pair.evidence)
            HDX_TRY(hdx_vec_push(self->profile->env, &self->pairings, pair, err));
    }
    return HDX_OK;
}

hdx_status hdx_list_pairings(hdx_alignment *self, hdx_error *err)
{
    self->has_too_many = (uint64_t)self->spots.count * self->new->call_count > MAX_COMPARISONS;
    for (uint32_t i = 0; i < self->spots.count && !self->has_too_many; i++) {
        HDX_TRY(pair_spot(self, i, err));
        self->has_too_many = self->pairings.count > MAX_PAIRINGS;
    }
    if (self->has_too_many)
        self->pairings.count = 0;
    return HDX_OK;
}

void hdx_keep_spots(hdx_alignment *self)
{
    for (size_t i = 0; i < self->spots.count; i++) {
        hdx_spot *spot = &self->spots.items[i];
        const hdx_calls calls = hdx_calls_at(self->build, self->new, spot->old);
        spot->new = spot->old;
        if (!spot->is_pinned && !differ_in_size(spot->calls, calls))
            spot->evidence = evidence_for(self, spot, calls) | HDX_SAME_COLUMN;
    }
}

static int64_t worth_of(const hdx_pairing *pair)
{
    return pair->evidence & HDX_SAME_LINE ? FOR_A_PIN : FOR_A_PAIR + FOR_EVIDENCE * pair->evidence;
}

static uint32_t shift_of(const hdx_alignment *self, const hdx_pairing *pair)
{
    return pair->new.line_offset - self->spots.items[pair->spot].old.line_offset;
}

/* What it is worth that `second` follows `first`, or -1 if it cannot. */
static int link_of(const hdx_alignment *self, const hdx_pairing *first, const hdx_pairing *second)
{
    if (first->spot >= second->spot || hdx_compare_positions(first->new, second->new) >= 0)
        return -1;
    return shift_of(self, first) == shift_of(self, second) ? FOR_A_DISTANCE : 0;
}

static int64_t score_pairings(hdx_alignment *self)
{
    hdx_pairing *all = self->pairings.items;
    const size_t count = self->pairings.count;
    int64_t best = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t most = shift_of(self, &all[i]) == 0 ? FOR_A_DISTANCE / 2 : 0;
        for (size_t k = 0; k < i; k++) {
            const int link = link_of(self, &all[k], &all[i]);
            most = link < 0 ? most : HDX_MAX(most, all[k].before + link);
        }
        all[i].before = most + worth_of(&all[i]);
        best = HDX_MAX(best, all[i].before);
    }
    for (size_t i = count; i-- > 0;) {
        all[i].after = 0;
        for (size_t k = i + 1; k < count; k++) {
            const int link = link_of(self, &all[i], &all[k]);
            if (link >= 0)
                all[i].after = HDX_MAX(all[i].after, worth_of(&all[k]) + all[k].after + link);
        }
    }
    return best;
}

/* Whether a call at `position` is the spot's at `new`. Without columns, a line is one call. */
static bool is_same_call(const hdx_spot *spot, hdx_position new, hdx_position position)
{
    return spot->old.column ? is_same(new, position) : new.line_offset == position.line_offset;
}

/* A column changes too easily to tell two calls apart by itself. */
static bool outweighs(unsigned evidence, unsigned other)
{
    return evidence > (other | HDX_SAME_COLUMN);
}

static bool is_chosen(const hdx_alignment *self, const hdx_pairing *pair, int64_t best)
{
    bool is_alone = outweighs(pair->evidence, 0), is_best = pair->before + pair->after == best;
    for (size_t i = 0; i < self->pairings.count && (is_alone || is_best); i++) {
        const hdx_pairing *rival = &self->pairings.items[i];
        if (rival == pair || (rival->spot != pair->spot &&
                              !is_same_call(&self->spots.items[pair->spot], pair->new, rival->new)))
            continue;
        is_alone &= outweighs(pair->evidence, rival->evidence);
        is_best &=
            rival->before + rival->after < best && !outweighs(rival->evidence, pair->evidence);
    }
    return is_alone || is_best;
}

void hdx_align(hdx_alignment *self)
{
    const int64_t best = score_pairings(self);
    for (size_t i = 0; i < self->pairings.count; i++) {
        const hdx_pairing *pair = &self->pairings.items[i];
        hdx_spot *spot = &self->spots.items[pair->spot];
        if (!spot->is_pinned && is_chosen(self, pair, best)) {
            spot->new = pair->new;
            spot->evidence = pair->evidence;
        }
    }
}

bool hdx_could_replace(const hdx_alignment *self, const hdx_pairing *pair, const hdx_spot *spot)
{
    return spot->evidence && pair->evidence >= spot->evidence &&
           (&self->spots.items[pair->spot] == spot || is_same(pair->new, spot->new));
}

static bool is_cold_at_stake(const hdx_spot *spot)
{
    return spot->classes & 1U << HDX_COLD;
}

static const hdx_spot *holder_of(const hdx_alignment *self, hdx_position position)
{
    for (const hdx_spot *spot = self->spots.items; spot < self->spots.items + self->spots.count;
         spot++)
        if (spot->evidence && is_same_call(spot, spot->new, position))
            return spot;
    return NULL;
}

/* Whether the spot's hints would be wrong if `pair` were the truth, as it may be. */
static bool casts_doubt(const hdx_alignment *self, const hdx_pairing *pair, const hdx_spot *spot)
{
    const hdx_spot *other = &self->spots.items[pair->spot];
    if ((other == spot) == is_same_call(spot, spot->new, pair->new) ||
        outweighs(spot->evidence, pair->evidence))
        return false;
    const bool is_weaker = pair->evidence < spot->evidence;
    if (other == spot) {
        other = holder_of(self, pair->new);
        if (!other)
            return !is_weaker || is_cold_at_stake(spot) || is_allocation(spot);
    }
    if (other->evidence && (is_weaker || other->evidence > pair->evidence))
        return false;
    return other->classes != spot->classes || !hdx_is_one_class(spot->classes);
}

bool hdx_is_doubtful(const hdx_alignment *self, const hdx_spot *spot)
{
    if (!spot->classes || spot->is_pinned)
        return false;
    if (self->is_in_place && is_cold_at_stake(spot) &&
        kinship_of(self, spot, spot->new.line_offset) == HDX_LINES_ALIKE)
        return true;
    for (size_t i = 0; i < self->pairings.count; i++)
        if (casts_doubt(self, &self->pairings.items[i], spot))
            return true;
    return self->has_too_many;
}
