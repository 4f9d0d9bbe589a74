#include "binary/dwarf/reader.h"

#include "binary/dwarf/package.h"

hdx_status hdx_dwarf_reader_open(const hdx_env *env, const hdx_dwarf_file *main,
                                 const hdx_dwarf_file *shared, hdx_dwarf_reader *reader,
                                 hdx_error *err)
{
    *reader = (hdx_dwarf_reader){.env = env};
    HDX_TRY(hdx_dwarf_cache_open(env, main, &reader->main, err));
    return shared->object.env ? hdx_dwarf_cache_open(env, shared, &reader->shared, err) : HDX_OK;
}

void hdx_dwarf_close_units(hdx_dwarf_reader *reader)
{
    for (size_t i = 0; i < reader->units.count; i++)
        hdx_free(reader->env, reader->units.items[i]);
    for (size_t i = 0; i < reader->tables.count; i++) {
        hdx_dwarf_abbreviations_free(reader->env, reader->tables.items[i]);
        hdx_free(reader->env, reader->tables.items[i]);
    }
    hdx_vec_free(reader->env, &reader->units);
    hdx_vec_free(reader->env, &reader->tables);
    hdx_set_free(reader->env, &reader->unit_keys);
    hdx_set_free(reader->env, &reader->table_keys);
    hdx_dwarf_cache_close(&reader->split);
}

void hdx_dwarf_reader_close(hdx_dwarf_reader *reader)
{
    if (!reader->env)
        return;
    hdx_dwarf_close_units(reader);
    hdx_dwarf_cache_close(&reader->main);
    hdx_dwarf_cache_close(&reader->shared);
    reader->env = NULL;
}

hdx_status hdx_dwarf_list_units(hdx_dwarf_cache *cache, hdx_error *err)
{
    if (cache->unit_offsets.count)
        return HDX_OK;
    for (uint64_t offset = 0; offset < cache->sections[HDX_DEBUG_INFO].size;) {
        hdx_scanner *in = hdx_dwarf_at(cache, HDX_DEBUG_INFO, offset);
        const uint64_t length = hdx_dwarf_scan_length(in, &(hdx_dwarf_format){0});
        HDX_TRY(hdx_dwarf_check(in, HDX_DEBUG_INFO, err));
        if (length) /* or else it is padding */
            HDX_TRY(hdx_vec_push(cache->env, &cache->unit_offsets, offset, err));
        offset = hdx_dwarf_offset(cache, HDX_DEBUG_INFO, in) + length;
    }
    return HDX_OK;
}

/* Each split file that is tried has keys of its own, though all pass through one cache. */
static uint64_t key_of(const hdx_dwarf_reader *reader, const hdx_dwarf_cache *cache)
{
    return cache == &reader->split ? 2 + reader->split_files : cache == &reader->shared;
}

static hdx_status find_table(hdx_dwarf_reader *reader, hdx_dwarf_unit *unit, hdx_error *err)
{
    const hdx_dwarf_format format = unit->format;
    const uint64_t key[] = {key_of(reader, unit->cache), unit->abbreviations_offset, format.version,
                            format.address_size, format.offset_size};
    const uint32_t id = hdx_set_find(&reader->table_keys, key, sizeof key);
    if (id != HDX_NO_ID) {
        unit->abbreviations = reader->tables.items[id];
        return HDX_OK;
    }
    HDX_TRY(hdx_vec_reserve(reader->env, &reader->tables, reader->tables.count + 1, err));
    unit->abbreviations = hdx_new(reader->env, hdx_dwarf_abbreviations);
    if (!unit->abbreviations)
        return hdx_fail_memory(err);
    *unit->abbreviations = (hdx_dwarf_abbreviations){
        .cache = unit->cache, .format = format, .unread = unit->abbreviations_offset};
    reader->tables.items[reader->tables.count++] = unit->abbreviations;
    return hdx_set_add(reader->env, &reader->table_keys, key, sizeof key, NULL, err);
}

static hdx_status read_root(hdx_dwarf_reader *reader, hdx_dwarf_unit *unit, hdx_error *err)
{
    HDX_TRY(hdx_dwarf_read_header(unit, err));
    HDX_TRY(find_table(reader, unit, err));
    if (unit->root.offset == unit->end) /* it has no entries */
        return HDX_OK;
    HDX_TRY(hdx_dwarf_read_entry(unit, unit->root.offset, &unit->root, err));
    if (hdx_dwarf_has(&unit->root, HDX_AT_DWO_ID))
        unit->split_id = hdx_dwarf_number(&unit->root, HDX_AT_DWO_ID);
    return HDX_OK;
}

hdx_status hdx_dwarf_open_unit(hdx_dwarf_reader *reader, hdx_dwarf_cache *cache, uint64_t offset,
                               hdx_dwarf_unit **unit, hdx_error *err)
{
    const uint64_t key[] = {key_of(reader, cache), offset};
    const uint32_t id = hdx_set_find(&reader->unit_keys, key, sizeof key);
    if (id != HDX_NO_ID) {
        *unit = reader->units.items[id];
        return HDX_OK;
    }
    HDX_TRY(hdx_vec_reserve(reader->env, &reader->units, reader->units.count + 1, err));
    *unit = hdx_new(reader->env, hdx_dwarf_unit);
    if (!*unit)
        return hdx_fail_memory(err);
    **unit = (hdx_dwarf_unit){.cache = cache,
                              .shared = &reader->shared,
                              .offset = offset,
                              .is_split = cache == &reader->split};
    reader->units.items[reader->units.count++] = *unit;
    HDX_TRY(hdx_set_add(reader->env, &reader->unit_keys, key, sizeof key, NULL, err));
    return read_root(reader, *unit, err);
}

hdx_status hdx_dwarf_open_split_unit(hdx_dwarf_reader *reader, const hdx_dwarf_unit *skeleton,
                                     const hdx_dwarf_file *file, hdx_dwarf_unit **unit,
                                     hdx_error *err)
{
    hdx_dwarf_cache *cache = &reader->split;
    hdx_dwarf_cache_close(cache);
    reader->split_files++;
    HDX_TRY(hdx_dwarf_cache_open(reader->env, file, cache, err));
    if (cache->sections[HDX_DEBUG_CU_INDEX].size)
        HDX_TRY(hdx_dwarf_narrow_to_unit(cache, skeleton->split_id, err));
    HDX_TRY(hdx_dwarf_list_units(cache, err));
    /* Units of types come first. */
    for (size_t i = cache->unit_offsets.count; i-- > 0;) {
        HDX_TRY(hdx_dwarf_open_unit(reader, cache, cache->unit_offsets.items[i], unit, err));
        if (!(*unit)->holds_types && (*unit)->split_id == skeleton->split_id) {
            (*unit)->skeleton = skeleton;
            return HDX_OK;
        }
    }
    return HDX_NOT_FOUND;
}

static hdx_status move_to_owner(hdx_dwarf_reader *reader, hdx_dwarf_cache *cache, uint64_t offset,
                                const hdx_dwarf_unit **unit, hdx_error *err)
{
    if (cache == (*unit)->cache && offset >= (*unit)->offset && offset < (*unit)->end)
        return HDX_OK;
    HDX_TRY(hdx_dwarf_list_units(cache, err));
    const size_t count = hdx_vec_count_up_to(&cache->unit_offsets, offset);
    if (count == 0)
        return hdx_dwarf_fail(*unit, (*unit)->offset, "a reference leads to no unit", err);
    hdx_dwarf_unit *owner;
    HDX_TRY(hdx_dwarf_open_unit(reader, cache, cache->unit_offsets.items[count - 1], &owner, err));
    *unit = owner;
    return HDX_OK;
}

hdx_status hdx_dwarf_follow(hdx_dwarf_reader *reader, const hdx_dwarf_unit **unit,
                            hdx_dwarf_value reference, hdx_dwarf_entry *entry, hdx_error *err)
{
    uint64_t offset = reference.number;
    if (reference.meaning == HDX_DWARF_UNIT_REFERENCE)
        offset = hdx_saturating_add(offset, (*unit)->offset);
    else if (reference.meaning == HDX_DWARF_FILE_REFERENCE)
        HDX_TRY(move_to_owner(reader, (*unit)->cache, offset, unit, err));
    else if (reference.meaning == HDX_DWARF_SHARED_REFERENCE)
        HDX_TRY(move_to_owner(reader, &reader->shared, offset, unit, err));
    else
        return HDX_NOT_FOUND;
    return hdx_dwarf_read_entry(*unit, offset, entry, err);
}
