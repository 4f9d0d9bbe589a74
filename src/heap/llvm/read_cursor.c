#include "heap/llvm/read_cursor.h"

static hdx_extent extent_of(const hdx_llvm_map *map, hdx_extent array, const hdx_table *table)
{
    return map->dialect.has_arrays ? array : (hdx_extent){table->payload, table->end};
}

void hdx_llvm_cursor_open(const hdx_env *env, const hdx_llvm_map *map, size_t cache_size,
                          hdx_llvm_cursor *cursor)
{
    *cursor = (hdx_llvm_cursor){.map = map,
                                .sites = hdx_llvm_sites_open(env, map),
                                .data = {.map = map, .pages = &cursor->pages, .text.env = env}};
    cursor->data.in = hdx_scan_file(env, map->file, 0, 0, 0);
    cursor->pages = hdx_llvm_pages_open(env, map->file, cache_size,
                                        extent_of(map, map->frame_array, &map->frames),
                                        extent_of(map, map->stack_array, &map->stacks));
}

void hdx_llvm_cursor_close(hdx_llvm_cursor *cursor)
{
    hdx_llvm_data_close(&cursor->data);
    hdx_llvm_stack_free(cursor->pages.env, &cursor->alloc_stack);
    hdx_llvm_stack_free(cursor->pages.env, &cursor->call_stack);
    hdx_llvm_sites_close(&cursor->sites);
    hdx_llvm_pages_close(&cursor->pages);
}

/* Enters `record` if `found` is HDX_OK, and else leaves the record before. */
static hdx_status arrive(hdx_llvm_cursor *cursor, hdx_status found, const hdx_table_item *record,
                         hdx_error *err)
{
    HDX_TRY(hdx_llvm_sites_enter(&cursor->sites, found == HDX_OK ? record : NULL, err));
    return found;
}

hdx_status hdx_llvm_cursor_find(hdx_llvm_cursor *cursor, uint64_t guid, hdx_error *err)
{
    if (!cursor->map->container.memprof)
        return HDX_NOT_FOUND;
    hdx_table_item record;
    const hdx_status found =
        hdx_table_find(&cursor->map->records, &cursor->pages, guid, guid, &record, err);
    return arrive(cursor, found, &record, err);
}

hdx_status hdx_llvm_cursor_next(hdx_llvm_cursor *cursor, uint64_t *guid, hdx_error *err)
{
    if (!cursor->map->container.memprof)
        return HDX_END;
    hdx_table_item record;
    const hdx_status found =
        hdx_table_next(&cursor->map->records, &cursor->pages, &cursor->walk, &record, err);
    if (found == HDX_OK)
        *guid = record.key;
    return arrive(cursor, found, &record, err);
}
