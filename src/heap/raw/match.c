#include "heap/raw/match.h"

#define PAGE_MASK UINT64_C(0xfff)
#define ID_TEXT_SIZE (2 * HDX_MAX_BUILD_ID_LENGTH + 1)

static hdx_raw_mapping match_by_build_id(const hdx_binaries *binaries, const hdx_segment *segment)
{
    const size_t length = (size_t)segment->build_id_length;
    const hdx_binary *binary =
        length ? hdx_binaries_find(binaries, segment->build_id, length) : NULL;
    hdx_raw_mapping mapping = {
        segment->start, segment->end, segment->offset, {HDX_NO_BINARY, 0, {0}}, 0};
    if (binary) {
        mapping.module.binary = (uint64_t)(binary - binaries->list.items);
    } else {
        mapping.module.build_id_length = length;
        memcpy(mapping.module.build_id, segment->build_id, length);
    }
    return mapping;
}

/* The code of `binary` that the loader would map as `segment`, or NULL. */
static const hdx_code_segment *code_shaped_like(const hdx_binary *binary,
                                                const hdx_segment *segment)
{
    for (size_t i = 0; i < binary->segments.count; i++) {
        const hdx_code_segment *code = &binary->segments.items[i];
        const uint64_t size = ((code->address & PAGE_MASK) + code->memory_size + PAGE_MASK);
        if ((code->file_offset & ~PAGE_MASK) == segment->offset &&
            (size & ~PAGE_MASK) == segment->end - segment->start)
            return code;
    }
    return NULL;
}

static bool is_only_one_of_its_shape(const hdx_segments *segments, const hdx_segment *segment)
{
    for (size_t i = 0; i < segments->count; i++) {
        const hdx_segment *other = &segments->items[i];
        if (other != segment && other->offset == segment->offset &&
            other->end - other->start == segment->end - segment->start)
            return false;
    }
    return true;
}

/* Version 2 has no build ids, so the size and file offset of the code must do. */
static hdx_status match_by_shape(const hdx_binaries *binaries, const char *name,
                                 const hdx_segments *segments, const hdx_segment *segment,
                                 hdx_raw_mapping *mapping, hdx_error *err)
{
    *mapping = (hdx_raw_mapping){segment->start, segment->end, 0, {HDX_NO_BINARY, 0, {0}}, 0};
    for (size_t i = 0; i < binaries->list.count; i++) {
        const hdx_binary *binary = &binaries->list.items[i];
        const hdx_code_segment *code = code_shaped_like(binary, segment);
        /* The program comes first. A library is taken only if it cannot be mistaken. */
        if (!code || (segment != segments->items && !is_only_one_of_its_shape(segments, segment)))
            continue;
        if (mapping->module.binary != HDX_NO_BINARY) {
            hdx_error_set(err, HDX_ERR_SYMBOLS, name, NULL, HDX_NO_OFFSET,
                          "a raw profile of version 2 has no build ids, and both %s and %s fit it",
                          binaries->list.items[mapping->module.binary].path, binary->path);
            hdx_error_hint(err, "convert the runs of each build to .hdx apart, then merge those");
            return HDX_ERR_SYMBOLS;
        }
        mapping->module.binary = i;
        mapping->bias = segment->start - (code->address & ~PAGE_MASK);
    }
    return HDX_OK;
}

static bool is_mapped(const hdx_raw_mappings *mappings, size_t binary)
{
    for (size_t i = 0; i < mappings->count; i++)
        if (mappings->items[i].module.binary == binary)
            return true;
    return false;
}

/* Of the binaries that are not in the dump, the one that the user most likely took for its
   program, or NULL. */
static const hdx_binary *find_suspect(const hdx_binaries *binaries,
                                      const hdx_raw_mappings *mappings)
{
    for (size_t i = 0; i < binaries->list.count; i++) {
        const hdx_binary *binary = &binaries->list.items[i];
        if ((binary->was_named || binaries->list.count == 1) && !is_mapped(mappings, i))
            return binary;
    }
    return NULL;
}

static hdx_status explain_mismatch(const hdx_binaries *binaries, const hdx_binary *suspect,
                                   const char *name, uint32_t version, const hdx_segment *program,
                                   hdx_error *err)
{
    char wanted[ID_TEXT_SIZE], given[ID_TEXT_SIZE];
    hdx_hex(wanted, sizeof wanted,
            (hdx_bytes){program->build_id, (size_t)program->build_id_length});
    const char *hint =
        "pass the binary that was profiled with hdx_inputs_add_binary(), or skip this input with "
        "HDX_FAIL_NEVER";
    hdx_buffer cause = {.env = binaries->env};
    if (binaries->list.count == 0) {
        hdx_put_text(&cause, "a raw profile needs the binary that it was recorded from");
        if (wanted[0])
            hdx_put_format(&cause, ", which has build id %s", wanted);
        hint = "pass it with hdx_inputs_add_binary()";
    } else if (version == 2) {
        hdx_put_format(&cause,
                       "recorded from a program whose code has another size than that of %s",
                       suspect ? suspect->path : "any binary given");
    } else if (!wanted[0]) {
        hdx_put_text(&cause, "recorded from a program that has no build id");
        hint = "link the program with -Wl,--build-id, and profile it again";
    } else if (!suspect) {
        hdx_put_format(&cause, "recorded from build id %s, which none of the %zu binaries has",
                       wanted, binaries->list.count);
    } else {
        hdx_hex(given, sizeof given, (hdx_bytes){suspect->build_id, suspect->build_id_length});
        hdx_put_format(&cause, "recorded from build id %s, but %s has %s", wanted, suspect->path,
                       given[0] ? given : "no build id");
    }
    const char *text = hdx_buffer_text(&cause);
    hdx_status status = hdx_buffer_check(&cause, err);
    if (status == HDX_OK) {
        status = hdx_fail(err, HDX_ERR_SYMBOLS, name, "%s", text);
        hdx_error_hint(err, "%s", hint);
    }
    hdx_buffer_free(&cause);
    return status;
}

hdx_status hdx_match_segments(const hdx_binaries *binaries, const char *name, uint32_t version,
                              const hdx_segments *segments, hdx_raw_mappings *mappings,
                              hdx_error *err)
{
    if (segments->count == 0)
        return hdx_fail(err, HDX_ERR_CORRUPT, name, "damaged: a dump lists no segments");
    HDX_TRY(hdx_vec_reserve(binaries->env, mappings, segments->count, err));
    bool has_match = false;
    for (mappings->count = 0; mappings->count < segments->count; mappings->count++) {
        const hdx_segment *segment = &segments->items[mappings->count];
        hdx_raw_mapping *mapping = &mappings->items[mappings->count];
        if (version == 2)
            HDX_TRY(match_by_shape(binaries, name, segments, segment, mapping, err));
        else
            *mapping = match_by_build_id(binaries, segment);
        if (mapping->module.binary == HDX_NO_BINARY)
            continue;
        mapping->entry = binaries->list.items[mapping->module.binary].entry;
        has_match = true;
    }
    if (mappings->items[0].module.binary != HDX_NO_BINARY)
        return HDX_OK;
    /* Libraries alone will do, unless something was meant to be the program. */
    const hdx_binary *suspect = find_suspect(binaries, mappings);
    if (has_match && !suspect)
        return HDX_OK;
    return explain_mismatch(binaries, suspect, name, version, segments->items, err);
}
