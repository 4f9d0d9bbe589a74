/* A function that the build still has succeeds itself. One that is gone may be succeeded by one
   that the profile lacks: by what its callers now call in its place, or else by the only one with
   its name or with its calls. Each successor shows more of the callers' calls, so this goes in
   rounds. */
#include "repair/successors.h"

#include "repair/matching.h"

enum {
    MAX_CANDIDATES = 64 /* with one name, or with one call */
};

typedef const hdx_outline_function function;

typedef struct claim {
    uint32_t candidate; /* in the build's outline, plus 1; HDX_NO_ID if there are several */
    bool is_firm;       /* the candidate is more than a rival's */
    bool is_replaced;   /* a caller has some new function in its place */
    bool is_followed;
} claim;

/* Why a function is thought of as a successor. */
typedef enum reason {
    HAS_TRAIT,
    IS_CALLED,
    MAY_BE_CALLED /* if calls have swapped places; it can only stand in the way of other claims */
} reason;

/* Something that a function of the build has, by which it can be sought. */
typedef struct trait {
    uint64_t key;
    uint64_t function;
} trait;

typedef struct search {
    const hdx_following *following;
    const hdx_outline *profile, *build;
    function **successors;
    claim *claims;       /* by the profile's functions */
    uint32_t *claimants; /* by the build's: how many want it; HDX_NO_ID once it is taken */
    hdx_alignment alignment, trial;
    HDX_VEC(trait) traits;
} search;

static size_t number_of(const hdx_outline *outline, function *member)
{
    return (size_t)(member - outline->functions.items);
}

static bool is_gone(const search *self, function *old)
{
    return old && !self->successors[number_of(self->profile, old)] && !old->has_namesakes &&
           !hdx_outline_find(self->build, old->guid);
}

static bool is_new(const search *self, function *new)
{
    return new && !new->has_namesakes && !hdx_outline_find(self->profile, new->guid) &&
           self->claimants[number_of(self->build, new)] != HDX_NO_ID;
}

/* A function that the diff puts in the old one's place needs only one of its calls, and one of the
   same name half of them. Any other must have all, in their columns. Without a caller to vouch for
   it, they must also be as far apart. */
static hdx_status resembles(search *self, function *old, function *new, bool is_called,
                            bool *result, hdx_error *err)
{
    bool stays;
    HDX_TRY(hdx_begin_matching(&self->trial, self->following, old, new, &stays, err));
    HDX_TRY(hdx_finish_matching(&self->trial, stays, err));
    const hdx_spot *spots = self->trial.spots.items;
    const size_t count = self->trial.spots.count;
    size_t found = 0, named = 0, alike = 0, in_step = 0, pinned = 0;
    for (const hdx_spot *spot = spots; spot < spots + count; spot++) {
        if (!spot->evidence)
            continue;
        found++;
        named += (spot->evidence & HDX_SAME_CALLEE) != 0;
        pinned += spot->is_pinned;
        alike += (spot->evidence & (HDX_SAME_COLUMN | HDX_SAME_TEXT)) != 0;
        in_step += spot->new.line_offset - spot->old.line_offset ==
                   spots->new.line_offset - spots->old.line_offset;
    }
    if (self->trial.is_in_place)
        *result = found;
    else if (old->label == new->label || (is_called && old->base_name == new->base_name))
        *result = found && 2 * found >= count;
    else if (is_called)
        *result = found && alike == count;
    else
        *result = named && alike == count && in_step == count &&
                  (pinned || old->base_name == new->base_name ||
                   (named > 1 && !self->claims[number_of(self->profile, old)].is_replaced));
    return HDX_OK;
}

static hdx_status propose(search *self, function *old, function *new, reason why, hdx_error *err)
{
    if (!is_gone(self, old) || !is_new(self, new) || !old->call_count)
        return HDX_OK;
    claim *ours = &self->claims[number_of(self->profile, old)];
    const uint32_t number = (uint32_t)number_of(self->build, new) + 1;
    ours->is_replaced |= why == IS_CALLED;
    if (ours->candidate == HDX_NO_ID || (ours->candidate == number && ours->is_firm))
        return HDX_OK;
    bool is_alike;
    HDX_TRY(resembles(self, old, new, why != HAS_TRAIT, &is_alike, err));
    if (is_alike) {
        ours->candidate = ours->candidate && ours->candidate != number ? HDX_NO_ID : number;
        ours->is_firm = why != MAY_BE_CALLED;
    }
    return HDX_OK;
}

static hdx_status propose_callees(search *self, const hdx_spot *spot, hdx_position position,
                                  reason why, hdx_error *err)
{
    const hdx_calls old = spot->calls,
                    new = hdx_calls_at(self->build, self->alignment.new, position);
    for (size_t i = 0; i < old.count * new.count; i++) {
        const hdx_outline_call *was = &old.items[i / new.count], *is = &new.items[i % new.count];
        if (was->label != HDX_LABEL_ALLOCATOR && is->label != HDX_LABEL_ALLOCATOR &&
            (was->label == is->label || old.count == 1))
            HDX_TRY(propose(self, hdx_outline_find(self->profile, was->callee),
                            hdx_outline_find(self->build, is->callee), why, err));
    }
    return HDX_OK;
}

static bool calls_what_is_gone(const search *self, function *old)
{
    for (size_t i = 0; i < old->call_count; i++) {
        const hdx_outline_call *call = &hdx_calls_of(self->profile, old)[i];
        if (call->label != HDX_LABEL_ALLOCATOR &&
            is_gone(self, hdx_outline_find(self->profile, call->callee)))
            return true;
    }
    return false;
}

static hdx_status follow_calls(search *self, function *old, function *new, hdx_error *err)
{
    hdx_alignment *alignment = &self->alignment;
    bool stays;
    HDX_TRY(hdx_begin_matching(alignment, self->following, old, new, &stays, err));
    HDX_TRY(hdx_finish_matching(alignment, stays, err));
    const hdx_spot *spots = alignment->spots.items;
    for (size_t i = 0; i < alignment->spots.count; i++) {
        if (spots[i].evidence)
            HDX_TRY(propose_callees(self, &spots[i], spots[i].new, IS_CALLED, err));
        for (size_t k = 0; k < alignment->pairings.count; k++) {
            const hdx_pairing *pair = &alignment->pairings.items[k];
            if (hdx_could_replace(alignment, pair, &spots[i]))
                HDX_TRY(propose_callees(self, &spots[pair->spot], pair->new, MAY_BE_CALLED, err));
        }
    }
    return HDX_OK;
}

/* Grants the claims that have no rival, and tells whether there were any. */
static bool grant_claims(search *self)
{
    const size_t count = self->profile->functions.count;
    bool has_any = false;
    for (size_t i = 0; i < count; i++)
        if (self->claims[i].candidate - 1 < self->build->functions.count && !self->successors[i] &&
            self->claimants[self->claims[i].candidate - 1] != HDX_NO_ID)
            self->claimants[self->claims[i].candidate - 1]++;
    for (size_t i = 0; i < count; i++) {
        const uint32_t wanted = self->claims[i].candidate - 1;
        if (wanted >= self->build->functions.count || self->claimants[wanted] == HDX_NO_ID)
            continue;
        const bool is_granted = self->claimants[wanted] == 1 && self->claims[i].is_firm;
        if (is_granted)
            self->successors[i] = &self->build->functions.items[wanted];
        has_any |= is_granted;
        self->claimants[wanted] = is_granted ? HDX_NO_ID : 0;
    }
    return has_any;
}

static hdx_status follow_callers(search *self, hdx_error *err)
{
    do {
        for (size_t i = 0; i < self->profile->functions.count; i++) {
            function *old = &self->profile->functions.items[i];
            if (self->successors[i] && !self->claims[i].is_followed &&
                calls_what_is_gone(self, old))
                HDX_TRY(follow_calls(self, old, self->successors[i], err));
            self->claims[i].is_followed = self->successors[i] != NULL;
        }
    } while (grant_claims(self));
    return HDX_OK;
}

static uint64_t key_of_call(const hdx_outline_call *call)
{
    return call->label + UINT64_C(0x9e3779b97f4a7c15) * (call->column + 1);
}

static hdx_status list_traits(search *self, hdx_error *err)
{
    const hdx_env *env = self->profile->env;
    for (size_t i = 0; i < self->build->functions.count; i++) {
        function *new = &self->build->functions.items[i];
        if (!is_new(self, new))
            continue;
        HDX_TRY(hdx_vec_push(env, &self->traits, ((trait){new->label, i}), err));
        for (size_t k = 0; k < new->call_count; k++)
            HDX_TRY(hdx_vec_push(env, &self->traits,
                                 ((trait){key_of_call(&hdx_calls_of(self->build, new)[k]), i}),
                                 err));
    }
    hdx_vec_sort(&self->traits, hdx_compare_u64);
    return HDX_OK;
}

/* Tries all functions with a trait, unless they are too many; `*has_tried` tells. */
static hdx_status try_trait(search *self, function *old, uint64_t key, bool *has_tried,
                            hdx_error *err)
{
    const size_t end = hdx_vec_count_up_to(&self->traits, key);
    const size_t first = key ? hdx_vec_count_up_to(&self->traits, key - 1) : 0;
    *has_tried = end > first && end - first <= MAX_CANDIDATES;
    for (size_t i = first; i < end && *has_tried; i++)
        HDX_TRY(propose(self, old, &self->build->functions.items[self->traits.items[i].function],
                        HAS_TRAIT, err));
    return HDX_OK;
}

/* For the functions that are called indirectly, or by nothing that was found. */
static hdx_status seek_the_rest(search *self, bool by_name, hdx_error *err)
{
    for (size_t i = 0; i < self->profile->functions.count; i++) {
        function *old = &self->profile->functions.items[i];
        bool has_tried = !is_gone(self, old) || self->claims[i].is_firm;
        if (!has_tried && !self->traits.count)
            HDX_TRY(list_traits(self, err));
        if (!has_tried && by_name)
            HDX_TRY(try_trait(self, old, old->label, &has_tried, err));
        for (size_t k = 0; k < old->call_count && !has_tried && !by_name; k++)
            HDX_TRY(try_trait(self, old, key_of_call(&hdx_calls_of(self->profile, old)[k]),
                              &has_tried, err));
    }
    return grant_claims(self) ? follow_callers(self, err) : HDX_OK;
}

static hdx_status find_all(search *self, hdx_error *err)
{
    for (size_t i = 0; i < self->profile->functions.count; i++) {
        function *old = &self->profile->functions.items[i];
        function *same = hdx_outline_find(self->build, old->guid);
        self->successors[i] = same && !same->has_namesakes && !old->has_namesakes ? same : NULL;
    }
    HDX_TRY(follow_callers(self, err));
    HDX_TRY(seek_the_rest(self, true, err));
    return seek_the_rest(self, false, err);
}

hdx_status hdx_find_successors(const hdx_following *following,
                               const hdx_outline_function **successors, hdx_error *err)
{
    const hdx_outline *profile = following->facts->profile_outline;
    const hdx_outline *build = following->facts->build_outline;
    const hdx_env *env = profile->env;
    search self = {.following = following,
                   .profile = profile,
                   .build = build,
                   .successors = successors,
                   .claims = hdx_new_array(env, claim, profile->functions.count),
                   .claimants = hdx_new_array(env, uint32_t, build->functions.count),
                   .alignment = {.profile = profile, .build = build},
                   .trial = {.profile = profile, .build = build}};
    const hdx_status status =
        self.claims && self.claimants ? find_all(&self, err) : hdx_fail_memory(err);
    hdx_free(env, self.claims);
    hdx_free(env, self.claimants);
    hdx_alignment_free(&self.alignment);
    hdx_alignment_free(&self.trial);
    hdx_vec_free(env, &self.traits);
    return status;
}
