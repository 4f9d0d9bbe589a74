#include "report/heap/names.h"

#include "binary/demangle.h"
#include "heap/model/namesakes.h"
#include "port/path.h"
#include "report/heap/library.h"
#include "report/print/text.h"

#include <xxhash.h>

static hdx_status add_text(hdx_names *names, const char *text, uint32_t *id, hdx_error *err)
{
    return hdx_set_add(names->catalog->env, &names->strings, text, strlen(text) + 1, id, err);
}

static hdx_status add_printable(hdx_names *names, const char *text, uint32_t *id, hdx_error *err)
{
    hdx_buffer printable = {.env = names->catalog->env};
    hdx_put_printable(&printable, text, HDX_MAX_SHOWN_LENGTH);
    const char *result = hdx_buffer_text(&printable);
    const hdx_status status =
        printable.failed ? hdx_fail_memory(err) : add_text(names, result, id, err);
    hdx_buffer_free(&printable);
    return status;
}

static hdx_status label(hdx_names *names, hdx_name *name, const char *symbol, hdx_error *err)
{
    hdx_buffer text = {.env = names->catalog->env};
    hdx_demangle_short(&text, symbol);
    name->is_library =
        hdx_is_library_function(hdx_buffer_text(&text), hdx_names_text(names, name->file));
    if (names->are_full)
        hdx_demangle_full(&text, symbol);
    const char *result = hdx_buffer_text(&text);
    const hdx_status status =
        text.failed ? hdx_fail_memory(err) : add_printable(names, result, &name->label, err);
    hdx_buffer_free(&text);
    return status;
}

static hdx_status describe(hdx_names *names, hdx_name *name, const hdx_function *function,
                           hdx_error *err)
{
    name->is_known = true;
    name->lesson = names->lessons;
    name->line = function->line;
    HDX_TRY(add_printable(names, function->name, &name->symbol, err));
    HDX_TRY(add_printable(names, function->file, &name->file, err));
    return label(names, name, function->name, err);
}

static uint32_t entry_of(const hdx_names *names, uint64_t guid)
{
    return hdx_set_find(&names->guids, &guid, sizeof guid);
}

static hdx_status is_another(hdx_names *names, const hdx_name *name, const hdx_function *function,
                             bool *result, hdx_error *err)
{
    uint32_t file;
    HDX_TRY(add_printable(names, function->file, &file, err));
    *result = hdx_are_namesakes(hdx_names_text(names, name->file), name->line,
                                hdx_names_text(names, file), function->line);
    return HDX_OK;
}

/* Names a function, if the profile has it and it had no name before this lesson. */
static hdx_status offer(hdx_names *names, const hdx_function *function, hdx_error *err)
{
    const uint32_t id = entry_of(names, function->guid);
    if (id == HDX_NO_ID || !function->name[0])
        return HDX_OK;
    hdx_name *name = &names->list.items[id];
    if (name->is_known && (name->lesson != names->lessons || name->is_shared))
        return HDX_OK;
    names->unknown_count -= !name->is_known;
    if (!name->is_known || (!name->line && function->line))
        return describe(names, name, function, err);
    HDX_TRY(is_another(names, name, function, &name->is_shared, err));
    name->line = name->is_shared ? 0 : name->line;
    return name->is_shared ? add_text(names, "", &name->file, err) : HDX_OK;
}

static bool has_mark(const hdx_names *names, uint32_t entry, uint32_t mark)
{
    while (entry && names->list.items[entry].mark != mark)
        entry = names->list.items[entry].namesake;
    return entry != 0;
}

hdx_status hdx_names_find_namesake(hdx_names *names, const hdx_catalog *from,
                                   const hdx_namesake *row, uint32_t *entry, hdx_error *err)
{
    const hdx_function function = {.guid = row->function,
                                   .name = hdx_catalog_string(from, row->name),
                                   .file = hdx_catalog_string(from, row->file),
                                   .line = row->line};
    const uint32_t id = entry_of(names, row->function);
    *entry = HDX_NO_ID;
    if (id == HDX_NO_ID || !names->list.items[id].is_shared)
        return HDX_OK;
    const uint32_t first = names->list.items[id].namesake;
    for (*entry = first; *entry; *entry = names->list.items[*entry].namesake) {
        bool differs;
        HDX_TRY(is_another(names, &names->list.items[*entry], &function, &differs, err));
        if (!differs)
            return HDX_OK;
    }
    const char *file = hdx_base_name(function.file);
    hdx_name name = {.guid = row->function, .namesake = first};
    for (name.mark = (uint32_t)XXH3_64bits(file, strlen(file));
         !name.mark || has_mark(names, first, name.mark);)
        name.mark++;
    HDX_TRY(describe(names, &name, &function, err));
    *entry = (uint32_t)names->list.count;
    HDX_TRY(hdx_vec_push(names->catalog->env, &names->list, name, err));
    names->list.items[id].namesake = *entry;
    return HDX_OK;
}

/* `entries` has the one of each of `frames`: HDX_NO_ID if the rows do not agree. */
static hdx_status read_rows(hdx_names *names, const hdx_catalog *from, hdx_set *frames,
                            hdx_u32_vec *entries, hdx_error *err)
{
    for (uint32_t i = 0, entry, id; i < hdx_set_count(&from->namesakes); i++) {
        const hdx_namesake *row = &hdx_set_array(&from->namesakes, hdx_namesake)[i];
        const hdx_frame_key key = {row->function, row->line_offset, row->column, 0};
        const uint32_t base = entry_of(names, row->function);
        if (row->origin || hdx_is_disclaimer(row) || base == HDX_NO_ID ||
            names->list.items[base].lesson != names->lessons)
            continue;
        HDX_TRY(hdx_names_find_namesake(names, from, row, &entry, err));
        HDX_TRY(hdx_set_add(from->env, frames, &key, sizeof key, &id, err));
        if (id == entries->count)
            HDX_TRY(hdx_vec_push(from->env, entries, entry, err));
        else if (entries->items[id] != entry)
            entries->items[id] = HDX_NO_ID;
    }
    return HDX_OK;
}

static hdx_status learn_namesakes(hdx_names *names, const hdx_catalog *from, hdx_error *err)
{
    hdx_set frames = {0};
    hdx_u32_vec entries = {0};
    const hdx_status status = read_rows(names, from, &frames, &entries, err);
    for (uint32_t i = 0; i < names->of_frame.count && entries.count && status == HDX_OK; i++) {
        const hdx_frame frame = hdx_catalog_frame(names->catalog, i);
        const hdx_frame_key key = {frame.function, frame.line_offset, frame.column, 0};
        const uint32_t id = hdx_set_find(&frames, &key, sizeof key);
        if (id != HDX_NO_ID && entries.items[id] != HDX_NO_ID)
            names->of_frame.items[i] = entries.items[id];
    }
    hdx_set_free(from->env, &frames);
    hdx_vec_free(from->env, &entries);
    return status;
}

static hdx_status learn_other_files(hdx_names *names, const hdx_catalog *from, hdx_error *err)
{
    const hdx_env *env = names->catalog->env;
    for (uint32_t i = 0, id; i < hdx_set_count(&from->namesakes); i++) {
        const hdx_namesake *row = &hdx_set_array(&from->namesakes, hdx_namesake)[i];
        const hdx_frame_key key = {row->function, row->line_offset, row->column, 0};
        if (row->origin != HDX_ORIGIN_OF_OTHER_FILES)
            continue;
        hdx_other_file other = {.line = row->line};
        HDX_TRY(add_printable(names, hdx_catalog_string(from, row->file), &other.file, err));
        HDX_TRY(hdx_set_add(env, &names->displaced, &key, sizeof key, &id, err));
        if (id == names->other_files.count)
            HDX_TRY(hdx_vec_push(env, &names->other_files, other, err));
    }
    return HDX_OK;
}

hdx_status hdx_names_learn(hdx_names *names, const hdx_catalog *other, hdx_error *err)
{
    names->lessons++;
    for (uint32_t i = 0; i < hdx_set_count(&other->symbols); i++) {
        const hdx_symbol *symbol = &hdx_set_array(&other->symbols, hdx_symbol)[i];
        const hdx_function function = {.guid = symbol->guid,
                                       .name = hdx_catalog_string(other, symbol->name),
                                       .file = hdx_catalog_string(other, symbol->file),
                                       .line = symbol->line};
        HDX_TRY(hdx_check_cancelled(names->catalog->env, err));
        HDX_TRY(offer(names, &function, err));
    }
    HDX_TRY(learn_other_files(names, other, err));
    return names->goes_by_guid ? HDX_OK : learn_namesakes(names, other, err);
}

static hdx_function function_of(const hdx_names *names, const hdx_name *name)
{
    return (hdx_function){.guid = name->guid,
                          .name = hdx_names_text(names, name->symbol),
                          .file = hdx_names_text(names, name->file),
                          .line = name->line};
}

/* A function that has namesakes only in the other profile takes its mark from there. */
static hdx_status share_mark(hdx_names *names, const hdx_function *function, uint32_t mark,
                             hdx_error *err)
{
    const uint32_t id = entry_of(names, function->guid);
    if (id == HDX_NO_ID || !names->list.items[id].line)
        return HDX_OK;
    bool differs;
    HDX_TRY(is_another(names, &names->list.items[id], function, &differs, err));
    names->list.items[id].mark = differs ? names->list.items[id].mark : mark;
    return HDX_OK;
}

hdx_status hdx_names_share(hdx_names *names, const hdx_names *other, hdx_error *err)
{
    names->lessons++;
    for (size_t i = 0; i < other->list.count; i++) {
        const hdx_name *name = &other->list.items[i];
        const hdx_function function = function_of(other, name);
        const uint32_t id = entry_of(names, name->guid);
        HDX_TRY(i < hdx_set_count(&other->guids) ? offer(names, &function, err)
                                                 : share_mark(names, &function, name->mark, err));
        if (id != HDX_NO_ID && names->list.items[id].lesson == names->lessons)
            names->list.items[id].is_shared |= name->is_shared;
    }
    HDX_TRY(learn_other_files(names, other->catalog, err));
    return learn_namesakes(names, other->catalog, err);
}

hdx_status hdx_names_adopt(hdx_names *names, const hdx_names *other, const hdx_name *name,
                           uint32_t *entry, hdx_error *err)
{
    for (*entry = entry_of(names, name->guid); *entry != HDX_NO_ID;) {
        const hdx_name *own = &names->list.items[*entry];
        if (own->mark == name->mark)
            return HDX_OK;
        *entry = own->namesake ? own->namesake : HDX_NO_ID;
    }
    hdx_name copy = *name;
    uint32_t *const strings[] = {&copy.label, &copy.symbol, &copy.file};
    for (size_t i = 0; i < HDX_COUNT_OF(strings); i++)
        HDX_TRY(add_text(names, hdx_names_text(other, *strings[i]), strings[i], err));
    copy.namesake = 0;
    *entry = (uint32_t)names->list.count;
    return hdx_vec_push(names->catalog->env, &names->list, copy, err);
}

static hdx_status list_function(hdx_names *names, uint64_t guid, uint32_t empty, hdx_error *err)
{
    const hdx_env *env = names->catalog->env;
    uint32_t id;
    HDX_TRY(hdx_set_add(env, &names->guids, &guid, sizeof guid, &id, err));
    HDX_TRY(hdx_vec_push(env, &names->of_frame, id, err));
    if (id < names->list.count)
        return HDX_OK;
    hdx_name name = {.guid = guid, .symbol = empty, .file = empty};
    HDX_TRY(add_text(names, hdx_guid_text(guid).text, &name.label, err));
    names->unknown_count++;
    return hdx_vec_push(env, &names->list, name, err);
}

hdx_status hdx_names_init(hdx_names *names, const hdx_catalog *catalog, bool are_full,
                          bool goes_by_guid, hdx_error *err)
{
    *names = (hdx_names){.catalog = catalog, .are_full = are_full, .goes_by_guid = goes_by_guid};
    hdx_set_expect(&names->guids, hdx_order_u64);
    hdx_set_expect(&names->strings, hdx_bytes_compare);
    uint32_t empty;
    HDX_TRY(add_text(names, "", &empty, err));
    for (uint32_t frame = 0; frame < hdx_set_count(&catalog->frames); frame++)
        HDX_TRY(list_function(names, hdx_catalog_frame(catalog, frame).function, empty, err));
    return hdx_names_learn(names, catalog, err);
}

void hdx_names_free(hdx_names *names)
{
    if (!names->catalog)
        return;
    const hdx_env *env = names->catalog->env;
    hdx_set_free(env, &names->guids);
    hdx_vec_free(env, &names->list);
    hdx_vec_free(env, &names->of_frame);
    hdx_set_free(env, &names->strings);
    hdx_set_free(env, &names->displaced);
    hdx_vec_free(env, &names->other_files);
}
