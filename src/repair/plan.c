/* A function that the build still has succeeds itself. One that is gone may be succeeded by one
   that the profile lacks: by what its callers now call in its place, or else by the only one with
   its name or with its calls. Each successor shows more of the callers' calls, so this goes in
   rounds. */
#include "repair/plan.h"

#include "repair/following.h"
#include "repair/rules.h"

enum {
    MAX_CANDIDATES = 64 /* with one name, or with one call */
};

typedef const hdx_outline_function function;

typedef struct claim {
    uint32_t first_frame; /* in the profile's catalog */
    uint32_t candidate;   /* in the build's outline, plus 1; HDX_NO_ID if there are several */
    bool is_planned;
} claim;

/* Something that a function of the build has, by which it can be sought. */
typedef struct trait {
    uint64_t key;
    uint64_t function;
} trait;

typedef struct planner {
    const hdx_repair_facts *facts;
    const hdx_outline *profile, *build;
    hdx_frame *frames;
    function **successors;
    claim *claims;       /* by the profile's functions */
    uint32_t *claimants; /* by the build's: how many want it; HDX_NO_ID once it is taken */
    hdx_following following;
    hdx_alignment alignment, trial;
    HDX_VEC(trait) traits;
} planner;

static size_t number_of(const hdx_outline *outline, function *member)
{
    return (size_t)(member - outline->functions.items);
}

static bool is_gone(const planner *self, function *old)
{
    return old && !self->successors[number_of(self->profile, old)] && !old->has_namesakes &&
           !hdx_outline_find(self->build, old->guid);
}

static bool is_new(const planner *self, function *new)
{
    return new && !new->has_namesakes && !hdx_outline_find(self->profile, new->guid) &&
           self->claimants[number_of(self->build, new)] != HDX_NO_ID;
}

/* A diff pairs equal lines, also those of two functions. Then it says nothing of either. */
static bool follows(const planner *self, const hdx_alignment *alignment, function *old,
                    function *new, const hdx_patched_file **file)
{
    if (!hdx_is_followed(&self->following, old, file) || !new->call_count)
        return false;
    const uint32_t last = hdx_calls_of(self->build, new)[new->call_count - 1].line_offset;
    for (size_t i = 0; i < alignment->spots.count; i++) {
        const uint32_t line =
            hdx_patch_line(self->facts->patch, *file,
                           old->symbol.line + alignment->spots.items[i].old.line_offset);
        if (line && line - new->symbol.line > last)
            return false;
    }
    return true;
}

/* A line that the diff leaves alone is where the diff says, or nowhere. Gives its file if the diff
   is followed. */
static const hdx_patched_file *pin_spots(const planner *self, hdx_alignment *alignment,
                                         function *old, function *new)
{
    const hdx_patched_file *file;
    if (!follows(self, alignment, old, new, &file))
        return NULL;
    for (size_t i = 0; i < alignment->spots.count; i++) {
        hdx_spot *spot = &alignment->spots.items[i];
        const uint32_t line =
            hdx_patch_line(self->facts->patch, file, old->symbol.line + spot->old.line_offset);
        spot->new = (hdx_position){line - new->symbol.line, spot->old.column};
        spot->is_pinned = line != 0;
        spot->is_named = spot->is_found =
            line &&
            hdx_build_has(self->facts->build, new->guid, spot->new.line_offset, spot->new.column);
    }
    return file;
}

/* And one that it changes cannot have become one that it leaves alone. */
static hdx_status align(const planner *self, hdx_alignment *alignment, function *old, function *new,
                        hdx_error *err)
{
    HDX_TRY(hdx_list_spots(alignment, old, err));
    const hdx_patched_file *file = pin_spots(self, alignment, old, new);
    HDX_TRY(hdx_align(alignment, new, err));
    const bool is_in_place =
        file && hdx_patch_line(self->facts->patch, file, old->symbol.line) == new->symbol.line &&
        strcmp(basename(hdx_file_of(old)), basename(hdx_file_of(new))) == 0;
    for (size_t i = 0; i < alignment->spots.count && is_in_place; i++) {
        hdx_spot *spot = &alignment->spots.items[i];
        if (!spot->is_pinned && spot->is_found &&
            hdx_patch_kept(self->facts->patch, file, new->symbol.line + spot->new.line_offset))
            spot->is_found = false;
    }
    return HDX_OK;
}

/* A function of the same name must have some of the old one's calls. One of another name must have
   all, in their columns. Without a caller to vouch for it, they must also be as far apart. */
static hdx_status resembles(planner *self, function *old, function *new, bool is_called,
                            bool *result, hdx_error *err)
{
    HDX_TRY(align(self, &self->trial, old, new, err));
    const hdx_spot *spots = self->trial.spots.items;
    const size_t count = self->trial.spots.count;
    size_t found = 0, named = 0, alike = 0, in_step = 0, pinned = 0;
    for (const hdx_spot *spot = spots; spot < spots + count; spot++) {
        if (!spot->is_found)
            continue;
        found++;
        named += spot->is_named;
        pinned += spot->is_pinned;
        alike += spot->new.column == spot->old.column;
        in_step += spot->new.line_offset - spot->old.line_offset ==
                   spots->new.line_offset - spots->old.line_offset;
    }
    if (old->label == new->label || (is_called && old->base_name == new->base_name))
        *result = found && 2 * found >= count;
    else if (is_called)
        *result = found && alike == count;
    else
        *result = named && alike == count && in_step == count &&
                  (pinned || named > 1 || old->base_name == new->base_name);
    return HDX_OK;
}

static hdx_status propose(planner *self, function *old, function *new, bool is_called,
                          hdx_error *err)
{
    if (!is_gone(self, old) || !is_new(self, new) || !old->call_count)
        return HDX_OK;
    uint32_t *candidate = &self->claims[number_of(self->profile, old)].candidate;
    const uint32_t number = (uint32_t)number_of(self->build, new) + 1;
    bool is_alike = false;
    if (*candidate != number && *candidate != HDX_NO_ID)
        HDX_TRY(resembles(self, old, new, is_called, &is_alike, err));
    if (is_alike)
        *candidate = *candidate ? HDX_NO_ID : number;
    return HDX_OK;
}

static hdx_status propose_callees(planner *self, const hdx_spot *spot, function *new,
                                  hdx_error *err)
{
    size_t count;
    const hdx_outline_call *calls = hdx_calls_at(self->build, new, spot->new, &count);
    for (size_t i = 0; i < spot->call_count * count; i++) {
        const hdx_outline_call *was = &spot->calls[i / count], *is = &calls[i % count];
        if (was->label == is->label || spot->call_count == 1)
            HDX_TRY(propose(self, hdx_outline_find(self->profile, was->callee),
                            hdx_outline_find(self->build, is->callee), true, err));
    }
    return HDX_OK;
}

/* Whether clang finds all of a function's frames, and neither the build nor the diff speaks against
   any. Its spots are then found where they are. */
static hdx_status stays(planner *self, function *old, function *new, bool *result, hdx_error *err)
{
    const hdx_catalog *catalog = self->facts->profile;
    HDX_TRY(hdx_list_spots(&self->alignment, old, err));
    pin_spots(self, &self->alignment, old, new);
    *result = old->guid == new->guid;
    for (uint32_t id = self->claims[number_of(self->profile, old)].first_frame;
         id < hdx_set_count(&catalog->frames) &&
         hdx_catalog_frame(catalog, id).function == old->guid;
         id++)
        *result &= self->facts->verdicts[id] != HDX_FRAME_IS_STALE;
    for (size_t i = 0; i < self->alignment.spots.count; i++) {
        hdx_spot *spot = &self->alignment.spots.items[i];
        *result &= spot->is_pinned ? hdx_compare_positions(spot->old, spot->new) == 0
                                   : !hdx_is_contradicted(&self->alignment, spot, new);
        spot->new = spot->old;
        spot->is_found = true;
    }
    return HDX_OK;
}

/* A frame that is not found stays in its old function, where it can do no harm that it did not. */
static void move_frames(planner *self, function *old, function *new)
{
    const hdx_catalog *catalog = self->facts->profile;
    const hdx_spot *spots = self->alignment.spots.items;
    size_t at = 0;
    for (uint32_t id = self->claims[number_of(self->profile, old)].first_frame;
         id < hdx_set_count(&catalog->frames) &&
         hdx_catalog_frame(catalog, id).function == old->guid;
         id++) {
        hdx_frame *frame = &self->frames[id];
        const hdx_position position = {frame->line_offset, frame->column};
        while (at < self->alignment.spots.count &&
               hdx_compare_positions(spots[at].old, position) < 0)
            at++;
        if (at < self->alignment.spots.count && spots[at].is_found &&
            hdx_compare_positions(spots[at].old, position) == 0 &&
            self->facts->verdicts[id] != HDX_FRAME_IS_UNPLACED)
            *frame = (hdx_frame){new->guid, spots[at].new.line_offset,
                                 position.column ? spots[at].new.column : 0, frame->is_inline};
    }
}

static hdx_status plan_function(planner *self, function *old, function *new, hdx_error *err)
{
    bool is_unchanged;
    HDX_TRY(hdx_check_cancelled(self->profile->env, err));
    HDX_TRY(stays(self, old, new, &is_unchanged, err));
    if (!is_unchanged) {
        HDX_TRY(align(self, &self->alignment, old, new, err));
        move_frames(self, old, new);
    }
    for (size_t i = 0; i < self->alignment.spots.count; i++)
        if (self->alignment.spots.items[i].is_found)
            HDX_TRY(propose_callees(self, &self->alignment.spots.items[i], new, err));
    return HDX_OK;
}

/* Grants the claims that have no rival, and tells whether there were any. */
static bool grant_claims(planner *self)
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
        if (self->claimants[wanted] == 1)
            self->successors[i] = &self->build->functions.items[wanted];
        has_any |= self->claimants[wanted] == 1;
        self->claimants[wanted] = self->claimants[wanted] == 1 ? HDX_NO_ID : 0;
    }
    return has_any;
}

static hdx_status follow_callers(planner *self, hdx_error *err)
{
    do {
        for (size_t i = 0; i < self->profile->functions.count; i++) {
            if (self->successors[i] && !self->claims[i].is_planned)
                HDX_TRY(plan_function(self, &self->profile->functions.items[i], self->successors[i],
                                      err));
            self->claims[i].is_planned = self->successors[i] != NULL;
        }
    } while (grant_claims(self));
    return HDX_OK;
}

static uint64_t key_of_call(const hdx_outline_call *call)
{
    return call->label + UINT64_C(0x9e3779b97f4a7c15) * (call->column + 1);
}

static hdx_status list_traits(planner *self, hdx_error *err)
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
static hdx_status try_trait(planner *self, function *old, uint64_t key, bool *has_tried,
                            hdx_error *err)
{
    const size_t end = hdx_vec_count_up_to(&self->traits, key);
    const size_t first = key ? hdx_vec_count_up_to(&self->traits, key - 1) : 0;
    *has_tried = end > first && end - first <= MAX_CANDIDATES;
    for (size_t i = first; i < end && *has_tried; i++)
        HDX_TRY(propose(self, old, &self->build->functions.items[self->traits.items[i].function],
                        false, err));
    return HDX_OK;
}

/* For the functions that are called indirectly, or by nothing that was found. */
static hdx_status seek_the_rest(planner *self, bool by_name, hdx_error *err)
{
    for (size_t i = 0; i < self->profile->functions.count; i++) {
        function *old = &self->profile->functions.items[i];
        bool has_tried = !is_gone(self, old) || self->claims[i].candidate;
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

static hdx_status plan(planner *self, hdx_error *err)
{
    const hdx_catalog *catalog = self->facts->profile;
    for (uint32_t id = hdx_set_count(&catalog->frames); id-- > 0;) {
        self->frames[id] = hdx_catalog_frame(catalog, id);
        function *old = hdx_outline_find(self->profile, self->frames[id].function);
        function *same = hdx_outline_find(self->build, old->guid);
        self->claims[number_of(self->profile, old)].first_frame = id;
        self->successors[number_of(self->profile, old)] =
            same && !same->has_namesakes && !old->has_namesakes ? same : NULL;
    }
    HDX_TRY(hdx_following_open(&self->following, self->facts, err));
    HDX_TRY(follow_callers(self, err));
    HDX_TRY(seek_the_rest(self, true, err));
    return seek_the_rest(self, false, err);
}

hdx_status hdx_plan_repair(const hdx_repair_facts *facts, hdx_frame *frames,
                           const hdx_outline_function **successors, hdx_error *err)
{
    const hdx_outline *profile = facts->profile_outline, *build = facts->build_outline;
    const hdx_env *env = profile->env;
    planner self = {.facts = facts,
                    .profile = profile,
                    .build = build,
                    .frames = frames,
                    .successors = successors,
                    .claims = hdx_new_array(env, claim, profile->functions.count),
                    .claimants = hdx_new_array(env, uint32_t, build->functions.count),
                    .alignment = {.profile = profile, .build = build},
                    .trial = {.profile = profile, .build = build}};
    const hdx_status status =
        self.claims && self.claimants ? plan(&self, err) : hdx_fail_memory(err);
    hdx_free(env, self.claims);
    hdx_free(env, self.claimants);
    hdx_following_free(&self.following);
    hdx_alignment_free(&self.alignment);
    hdx_alignment_free(&self.trial);
    hdx_vec_free(env, &self.traits);
    return status;
}
