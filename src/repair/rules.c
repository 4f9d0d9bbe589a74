#include "repair/rules.h"

typedef struct judge {
    const hdx_catalog *profile, *build;
    hdx_set lines; /* the build's frames without their columns, once they are needed */
    const hdx_symbol *symbol, *symbols_end; /* the profile's, from the function at hand on */
} judge;

bool hdx_build_has(const hdx_catalog *build, uint64_t function, uint32_t line_offset,
                   uint32_t column)
{
    for (uint64_t is_inline = 0; is_inline <= 1; is_inline++) {
        const hdx_frame_key key = {function, line_offset, column, is_inline};
        if (hdx_set_find(&build->frames, &key, sizeof key) != HDX_NO_ID)
            return true;
    }
    return false;
}

static hdx_status has_line(judge *self, hdx_frame frame, bool *result, hdx_error *err)
{
    const uint32_t count = hdx_set_count(&self->lines) ? 0 : hdx_set_count(&self->build->frames);
    for (uint32_t i = 0; i < count; i++) {
        const hdx_frame each = hdx_catalog_frame(self->build, i);
        const uint64_t key[] = {each.function, each.line_offset};
        HDX_TRY(hdx_set_add(self->build->env, &self->lines, key, sizeof key, NULL, err));
    }
    const uint64_t key[] = {frame.function, frame.line_offset};
    *result = hdx_set_find(&self->lines, key, sizeof key) != HDX_NO_ID;
    return HDX_OK;
}

/* Line 0 gives the negative of the function's own line. A profile without names cannot tell that
   from a call above its function which has no column. */
static bool is_unplaced(const judge *self, hdx_frame frame)
{
    const hdx_symbol *each = self->symbol;
    if (each == self->symbols_end || each->guid != frame.function)
        return !frame.column && frame.line_offset > HDX_MAX_LINE_OFFSET;
    for (; each < self->symbols_end && each->guid == frame.function; each++)
        if (each->line + frame.line_offset == 0)
            return true;
    return false;
}

static hdx_status judge_function(judge *self, uint32_t first, uint32_t end, uint8_t *verdicts,
                                 hdx_error *err)
{
    bool has_columns = false;
    for (uint32_t id = first; id < end; id++)
        has_columns |= hdx_catalog_frame(self->profile, id).column != 0;
    for (uint32_t id = first; id < end; id++) {
        const hdx_frame frame = hdx_catalog_frame(self->profile, id);
        while (self->symbol < self->symbols_end && self->symbol->guid < frame.function)
            self->symbol++;
        verdicts[id] = is_unplaced(self, frame) ? HDX_FRAME_IS_UNPLACED : HDX_FRAME_IS_STALE;
        if (verdicts[id] == HDX_FRAME_IS_UNPLACED || frame.line_offset > HDX_MAX_LINE_OFFSET)
            continue;
        bool matches = hdx_build_has(self->build, frame.function, frame.line_offset, frame.column);
        if (!matches && !has_columns)
            HDX_TRY(has_line(self, frame, &matches, err));
        verdicts[id] = matches ? HDX_FRAME_MATCHES : HDX_FRAME_IS_STALE;
    }
    return HDX_OK;
}

hdx_status hdx_judge_frames(const hdx_catalog *profile, const hdx_catalog *build, uint8_t *verdicts,
                            hdx_error *err)
{
    const hdx_symbol *symbols = hdx_set_array(&profile->symbols, hdx_symbol);
    const uint32_t count = hdx_set_count(&profile->frames);
    judge self = {.profile = profile,
                  .build = build,
                  .symbol = symbols,
                  .symbols_end = symbols ? symbols + hdx_set_count(&profile->symbols) : NULL};
    hdx_status status = HDX_OK;
    for (uint32_t first = 0, end = 0; first < count && status == HDX_OK; first = end) {
        while (end < count && hdx_catalog_frame(profile, end).function ==
                                  hdx_catalog_frame(profile, first).function)
            end++;
        status = judge_function(&self, first, end, verdicts, err);
    }
    hdx_set_free(build->env, &self.lines);
    return status;
}
