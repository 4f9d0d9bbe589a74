/* Two calls that have swapped places may look like no edit at all. So a function that seems to fit
   is trusted only if the diff vouches for it, or if nothing shows that its file was edited. */
#include "repair/plan.h"

#include "repair/classes.h"
#include "repair/matching.h"
#include "repair/rules.h"
#include "repair/successors.h"

typedef const hdx_outline_function function;

typedef struct planner {
    const hdx_repair_facts *facts;
    const hdx_outline *profile;
    hdx_frame *frames;
    function **successors;
    hdx_following following;
    hdx_alignment alignment;
    bool *is_edited;  /* by the build's strings: a file that shows an edit */
    uint8_t *classes; /* by frame, once they are needed */
} planner;

/* A mere change of parameters does not count: a template's come from other files. */
static hdx_status note_edit(planner *self, function *old, function *new, hdx_error *err)
{
    hdx_alignment *alignment = &self->alignment;
    if (!new->described_in || self->is_edited[new->symbol.file])
        return HDX_OK;
    bool *is_edited = &self->is_edited[new->symbol.file], is_followed, stays;
    *is_edited = hdx_patched_source(&self->following, hdx_file_of(old), &is_followed) ||
                 old->label != new->label ||
                 (old->symbol.line && !old->has_other_line && !new->has_other_line &&
                  old->symbol.line != new->symbol.line);
    HDX_TRY(hdx_begin_matching(alignment, &self->following, old, new, &stays, err));
    if (!stays)
        HDX_TRY(hdx_finish_matching(alignment, stays, err));
    for (size_t i = 0; i < alignment->spots.count; i++) {
        const hdx_spot *spot = &alignment->spots.items[i];
        *is_edited |= spot->evidence && spot->old.line_offset != spot->new.line_offset;
    }
    return HDX_OK;
}

/* The spot of a frame, at or after number `*at`; NULL if the frame has no position. */
static hdx_spot *spot_of(const planner *self, uint32_t frame, size_t *at)
{
    const hdx_frame old = hdx_catalog_frame(self->facts->profile, frame);
    for (; *at < self->alignment.spots.count; ++*at) {
        hdx_spot *spot = &self->alignment.spots.items[*at];
        const int side =
            hdx_compare_positions(spot->old, (hdx_position){old.line_offset, old.column});
        if (side >= 0)
            return side == 0 ? spot : NULL;
    }
    return NULL;
}

static hdx_status class_spots(planner *self, function *old, hdx_error *err)
{
    const hdx_repair_facts *facts = self->facts;
    if (!self->classes) {
        const hdx_env *env = self->profile->env;
        self->classes = hdx_new_array(env, uint8_t, hdx_set_count(&facts->profile->frames));
        if (!self->classes)
            return hdx_fail_memory(err);
        HDX_TRY(hdx_frame_classes(env, facts->reader, facts->thresholds, self->classes, err));
    }
    size_t at = 0;
    for (uint32_t id = old->first_frame; id < hdx_end_of_frames(facts, old); id++) {
        hdx_spot *spot = spot_of(self, id, &at);
        if (spot)
            spot->classes |= self->classes[id];
    }
    return HDX_OK;
}

static void park(hdx_frame *frame)
{
    if (frame->line_offset <= HDX_MAX_LINE_OFFSET)
        frame->line_offset += HDX_PARKING_OFFSET;
}

/* The optimizer may have taken a call out of a line that the diff leaves in its place. */
static void place_frame(const planner *self, hdx_frame *frame, const hdx_spot *spot)
{
    const hdx_alignment *alignment = &self->alignment;
    const uint64_t guid = alignment->new->guid;
    if (spot && spot->evidence && !hdx_is_doubtful(alignment, spot))
        *frame = (hdx_frame){guid, spot->new.line_offset, frame->column ? spot->new.column : 0,
                             frame->is_inline};
    else if (frame->function == guid &&
             !(spot && spot->is_pinned && spot->new.line_offset == frame->line_offset))
        park(frame);
}

static hdx_status plan_function(planner *self, function *old, function *new, hdx_error *err)
{
    hdx_alignment *alignment = &self->alignment;
    bool stays;
    HDX_TRY(hdx_begin_matching(alignment, &self->following, old, new, &stays, err));
    if (stays && (alignment->lines || !new->described_in || !self->is_edited[new->symbol.file]))
        return HDX_OK;
    HDX_TRY(class_spots(self, old, err));
    HDX_TRY(hdx_finish_matching(alignment, stays, err));
    size_t at = 0;
    for (uint32_t id = old->first_frame; id < hdx_end_of_frames(self->facts, old); id++) {
        const hdx_spot *spot = spot_of(self, id, &at);
        if (self->facts->verdicts[id] != HDX_FRAME_IS_UNPLACED && (spot || !stays))
            place_frame(self, &self->frames[id], spot);
    }
    return HDX_OK;
}

/* Whether the diff moves or takes out a frame, if that is of the function that `symbol` describes.
 */
static bool is_disturbed(const planner *self, const hdx_symbol *symbol, hdx_frame frame)
{
    bool is_followed;
    const hdx_patched_file *file = hdx_patched_source(
        &self->following, hdx_catalog_string(self->facts->profile, symbol->file), &is_followed);
    return file && frame.line_offset <= HDX_MAX_LINE_OFFSET &&
           hdx_line_after(&file->lines, symbol->line + frame.line_offset) !=
               hdx_line_after(&file->lines, symbol->line) + frame.line_offset;
}

/* The frames of namesakes cannot be told apart, so all are parked if one may be out of place. */
static void plan_namesakes(planner *self, function *old)
{
    const hdx_repair_facts *facts = self->facts;
    const hdx_symbol *symbols = hdx_set_array(&facts->profile->symbols, hdx_symbol);
    const size_t count = hdx_count_up_to(symbols, hdx_set_count(&facts->profile->symbols),
                                         sizeof *symbols, old->guid);
    const uint32_t end = hdx_end_of_frames(facts, old);
    bool is_edited = false;
    for (uint32_t id = old->first_frame; id < end; id++) {
        const hdx_frame frame = self->frames[id];
        is_edited |=
            facts->verdicts[id] == HDX_FRAME_IS_STALE && frame.line_offset <= HDX_MAX_LINE_OFFSET;
        for (size_t i = count; i > 0 && symbols[i - 1].guid == old->guid && !is_edited; i--)
            is_edited = is_disturbed(self, &symbols[i - 1], frame);
    }
    for (uint32_t id = old->first_frame; id < end && is_edited; id++)
        if (facts->verdicts[id] != HDX_FRAME_IS_UNPLACED)
            park(&self->frames[id]);
}

static hdx_status plan(planner *self, hdx_error *err)
{
    const hdx_repair_facts *facts = self->facts;
    function *functions = self->profile->functions.items;
    for (uint32_t id = 0; id < hdx_set_count(&facts->profile->frames); id++)
        self->frames[id] = hdx_catalog_frame(facts->profile, id);
    HDX_TRY(hdx_following_open(&self->following, facts, err));
    HDX_TRY(hdx_find_successors(&self->following, self->successors, err));
    for (size_t i = 0; i < self->profile->functions.count; i++)
        if (self->successors[i])
            HDX_TRY(note_edit(self, &functions[i], self->successors[i], err));
    for (size_t i = 0; i < self->profile->functions.count; i++) {
        if (self->successors[i])
            HDX_TRY(plan_function(self, &functions[i], self->successors[i], err));
        else if (hdx_outline_find(facts->build_outline, functions[i].guid))
            plan_namesakes(self, &functions[i]);
    }
    return HDX_OK;
}

hdx_status hdx_plan_repair(const hdx_repair_facts *facts, hdx_frame *frames,
                           const hdx_outline_function **successors, hdx_error *err)
{
    const hdx_env *env = facts->profile_outline->env;
    planner self = {.facts = facts,
                    .profile = facts->profile_outline,
                    .frames = frames,
                    .successors = successors,
                    .alignment = {.profile = facts->profile_outline, .build = facts->build_outline},
                    .is_edited = hdx_new_array(env, bool, hdx_set_count(&facts->build->strings))};
    const hdx_status status = self.is_edited ? plan(&self, err) : hdx_fail_memory(err);
    hdx_following_free(&self.following);
    hdx_alignment_free(&self.alignment);
    hdx_free(env, self.is_edited);
    hdx_free(env, self.classes);
    return status;
}
