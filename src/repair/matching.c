#include "repair/matching.h"

#include "repair/rules.h"

static uint32_t line_after(const hdx_alignment *self, uint32_t line_offset)
{
    return hdx_line_after(self->lines, self->old->symbol.line + line_offset);
}

/* A diff pairs equal lines, also those of two functions. Then it does not tell where they go. */
static bool keeps_lines_within(const hdx_alignment *self)
{
    const hdx_outline_function *new = self->new;
    const uint32_t last =
        new->call_count ? hdx_calls_of(self->build, new)[new->call_count - 1].line_offset : 0;
    for (size_t i = 0; i < self->spots.count; i++) {
        const uint32_t line = line_after(self, self->spots.items[i].old.line_offset);
        if (line && line - new->symbol.line > last)
            return false;
    }
    return true;
}

/* A line that the diff leaves alone is where the diff says, or nowhere. */
static void pin_spots(hdx_alignment *self, const hdx_catalog *build)
{
    const hdx_outline_function *new = self->new;
    self->is_in_place = line_after(self, 0) == new->symbol.line ||
                        hdx_kinship_of(self->lines, self->old->symbol.line, new->symbol.line) ==
                            HDX_LINES_REWRITTEN;
    for (size_t i = 0; i < self->spots.count; i++) {
        hdx_spot *spot = &self->spots.items[i];
        const uint32_t line = line_after(self, spot->old.line_offset);
        if (!line)
            continue;
        spot->new = (hdx_position){line - new->symbol.line, spot->old.column};
        spot->is_pinned = true;
        if (!spot->old.column ||
            hdx_build_has(build, new->guid, spot->new.line_offset, spot->new.column))
            spot->evidence = HDX_SAME_LINE | HDX_SAME_CALLEE | HDX_SAME_COLUMN;
    }
}

hdx_status hdx_begin_matching(hdx_alignment *alignment, const hdx_following *following,
                              const hdx_outline_function *old, const hdx_outline_function *new,
                              bool *stays, hdx_error *err)
{
    const hdx_repair_facts *facts = following->facts;
    HDX_TRY(hdx_check_cancelled(alignment->profile->env, err));
    HDX_TRY(hdx_list_spots(alignment, old, new, err));
    alignment->lines = hdx_lines_between(following, old, new);
    if (alignment->lines && keeps_lines_within(alignment))
        pin_spots(alignment, facts->build);
    *stays = old->guid == new->guid;
    for (uint32_t id = old->first_frame; id < hdx_end_of_frames(facts, old); id++)
        *stays &= facts->verdicts[id] != HDX_FRAME_IS_STALE;
    for (size_t i = 0; i < alignment->spots.count && *stays; i++)
        *stays = !hdx_is_contradicted(alignment, &alignment->spots.items[i]);
    return HDX_OK;
}

hdx_status hdx_finish_matching(hdx_alignment *alignment, bool stays, hdx_error *err)
{
    HDX_TRY(hdx_list_pairings(alignment, err));
    for (size_t i = 0; i < alignment->spots.count && stays; i++)
        stays = !hdx_is_displaced(alignment, &alignment->spots.items[i]);
    if (stays)
        hdx_keep_spots(alignment);
    else
        hdx_align(alignment);
    return HDX_OK;
}
