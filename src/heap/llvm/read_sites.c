#include "heap/llvm/read_sites.h"

#define WINDOW_SIZE (16 * HDX_KIB)

hdx_llvm_sites hdx_llvm_sites_open(const hdx_env *env, const hdx_llvm_map *map)
{
    return (hdx_llvm_sites){.env = env,
                            .map = map,
                            .in = hdx_scan_file(env, map->file, map->records.payload,
                                                map->records.directory, WINDOW_SIZE)};
}

void hdx_llvm_sites_close(hdx_llvm_sites *sites)
{
    hdx_scan_close(&sites->in);
    hdx_vec_free(sites->env, &sites->callees);
}

/* Reads a count of items of at least `item_size` bytes, which must fit into the record. */
static uint64_t read_count(hdx_llvm_sites *sites, uint64_t item_size)
{
    const uint64_t count = hdx_scan_u64(&sites->in);
    const uint64_t end =
        hdx_saturating_add(hdx_scan_offset(&sites->in), hdx_saturating_multiply(count, item_size));
    return hdx_scan_require(&sites->in, end <= sites->end, "a count exceeds its record") ? count
                                                                                         : 0;
}

static size_t least_reference_size(const hdx_llvm_sites *sites)
{
    const size_t size = sites->map->dialect.reference_size;
    return size ? size : sizeof(uint64_t);
}

static hdx_llvm_place begin_list(hdx_llvm_sites *sites, uint64_t site_size)
{
    const uint64_t count = read_count(sites, site_size);
    return (hdx_llvm_place){hdx_scan_offset(&sites->in), count};
}

hdx_status hdx_llvm_sites_enter(hdx_llvm_sites *sites, const hdx_table_item *record, hdx_error *err)
{
    if (!hdx_scan_ok(&sites->in)) { /* one damaged record does not hide the others */
        hdx_llvm_sites_close(sites);
        *sites = hdx_llvm_sites_open(sites->env, sites->map);
    }
    sites->end = record ? record->end : 0;
    sites->alloc_sites = sites->call_sites = (hdx_llvm_place){0};
    if (!record)
        return HDX_OK;
    hdx_scan_seek(&sites->in, record->data);
    sites->alloc_sites =
        begin_list(sites, least_reference_size(sites) + sites->map->schema.mib_size);
    return hdx_scan_check(&sites->in, "records", err);
}

static uint64_t read_reference(hdx_llvm_sites *sites)
{
    hdx_scanner *in = &sites->in;
    const size_t size = sites->map->dialect.reference_size;
    if (size)
        return size == sizeof(uint32_t) ? hdx_scan_u32(in) : hdx_scan_u64(in);
    const uint64_t offset = hdx_scan_offset(in);
    hdx_scan_skip(in, 8 * read_count(sites, 8));
    return offset;
}

static hdx_status end_site(hdx_llvm_sites *sites, hdx_llvm_place *place, hdx_error *err)
{
    place->offset = hdx_scan_offset(&sites->in);
    place->left--;
    hdx_scan_require(&sites->in, place->offset <= sites->end, "a site runs past its record");
    return hdx_scan_check(&sites->in, "records", err);
}

static hdx_status end_list(const hdx_llvm_sites *sites, hdx_error *err)
{
    HDX_TRY(hdx_scan_check(&sites->in, "records", err));
    return HDX_END;
}

hdx_status hdx_llvm_next_alloc_site(hdx_llvm_sites *sites, uint64_t *reference, const uint8_t **mib,
                                    hdx_error *err)
{
    if (sites->alloc_sites.left == 0)
        return end_list(sites, err);
    hdx_scan_seek(&sites->in, sites->alloc_sites.offset);
    *reference = read_reference(sites);
    *mib = hdx_scan_take(&sites->in, sites->map->schema.mib_size);
    return end_site(sites, &sites->alloc_sites, err);
}

static void find_call_sites(hdx_llvm_sites *sites)
{
    hdx_scanner *in = &sites->in;
    const hdx_llvm_map *map = sites->map;
    uint64_t left = sites->alloc_sites.left;
    hdx_scan_seek(in, sites->alloc_sites.offset);
    if (map->dialect.reference_size)
        hdx_scan_skip(in, left * (map->dialect.reference_size + map->schema.mib_size));
    for (; !map->dialect.reference_size && left && hdx_scan_ok(in); left--) {
        (void)read_reference(sites);
        hdx_scan_skip(in, map->schema.mib_size);
    }
    sites->call_sites = begin_list(sites, least_reference_size(sites));
}

static hdx_status read_callees(hdx_llvm_sites *sites, hdx_error *err)
{
    const uint64_t count = sites->map->dialect.has_extras ? read_count(sites, 8) : 0;
    hdx_u64_vec *callees = &sites->callees;
    HDX_TRY(hdx_vec_reserve(sites->env, callees, count, err));
    for (callees->count = 0; callees->count < count; callees->count++)
        callees->items[callees->count] = hdx_scan_u64(&sites->in);
    return HDX_OK;
}

hdx_status hdx_llvm_next_call_site(hdx_llvm_sites *sites, uint64_t *reference, hdx_error *err)
{
    hdx_llvm_place *place = &sites->call_sites;
    if (sites->end && place->offset == 0)
        find_call_sites(sites);
    if (place->left == 0) {
        hdx_scan_require(&sites->in, place->offset == sites->end,
                         "a record is longer than its sites");
        return end_list(sites, err);
    }
    hdx_scan_seek(&sites->in, place->offset);
    *reference = read_reference(sites);
    HDX_TRY(read_callees(sites, err));
    return end_site(sites, place, err);
}

void hdx_llvm_decode_mib(const hdx_llvm_schema *schema, const uint8_t *mib, uint32_t fields,
                         hdx_counters *counters)
{
    for (hdx_field field; (field = hdx_take_field(&fields));) {
        const uint8_t *at = mib + schema->offsets[field];
        counters->values[field] =
            hdx_fields[field].width == sizeof(uint32_t) ? hdx_load_u32(at) : hdx_load_u64(at);
    }
}
