#include "counters/indexed/file.h"

#include "counters/model/encodings.h"

enum {
    WORD = 8,
    WINDOW_SIZE = 64 * HDX_KIB
};

hdx_status hdx_pgo_file_open(const hdx_env *env, hdx_file *file, hdx_pgo_file *self, hdx_error *err)
{
    *self = (hdx_pgo_file){.file = *file};
    *file = (hdx_file){0};
    const hdx_container *container = &self->container;
    HDX_TRY(hdx_container_read(env, &self->file, &self->container, err));
    if (container->version >= HDX_SINCE_CUT_HASHES &&
        container->remark >> 32 == HDX_PGO_REMARK >> 32)
        self->remarks = (uint32_t)container->remark;
    self->table = (hdx_table){.section = HDX_PGO_SECTION,
                              .payload = container->counters.start,
                              .directory = container->counter_directory};
    HDX_TRY(hdx_keyed_open(&self->table, env, &self->file, err));
    hdx_container_parts parts;
    hdx_container_list_parts(container, &parts);
    return hdx_container_measure_parts(&parts, &self->file, err);
}

void hdx_pgo_file_close(const hdx_env *env, hdx_pgo_file *self)
{
    hdx_file_close(env, &self->file);
}

static hdx_status read_binary_ids(const hdx_env *env, hdx_scanner *in, hdx_pgo_metadata *metadata,
                                  hdx_error *err)
{
    (void)hdx_scan_u64(in);
    for (hdx_bytes id; hdx_pgo_scan_binary_id(in, HDX_LITTLE_ENDIAN, &id);)
        HDX_TRY(hdx_set_add(env, &metadata->binary_ids, id.data, id.size, NULL, err));
    return HDX_OK;
}

static hdx_status read_trace(const hdx_env *env, hdx_scanner *in, hdx_pgo_traces *traces,
                             hdx_u64_vec *functions, hdx_error *err)
{
    const uint64_t weight = hdx_scan_u64(in);
    const size_t length = (size_t)hdx_scan_fits(in, hdx_scan_u64(in), WORD);
    HDX_TRY(hdx_vec_reserve(env, functions, length, err));
    for (size_t i = 0; i < length; i++)
        functions->items[i] = hdx_scan_u64(in);
    return hdx_pgo_traces_append(env, traces, (hdx_pgo_trace){weight, functions->items, length},
                                 err);
}

static hdx_status read_traces(const hdx_env *env, hdx_scanner *in, hdx_pgo_metadata *metadata,
                              hdx_error *err)
{
    uint64_t left = hdx_scan_fits(in, hdx_scan_u64(in), 2 * (size_t)WORD);
    metadata->traces.stream_size = hdx_scan_u64(in);
    hdx_u64_vec functions = {0};
    hdx_status status = HDX_OK;
    for (; left && status == HDX_OK; left--)
        status = read_trace(env, in, &metadata->traces, &functions, err);
    hdx_vec_free(env, &functions);
    return status;
}

static hdx_status read_vtable_names(const hdx_env *env, hdx_scanner *in, hdx_pgo_metadata *metadata,
                                    hdx_error *err)
{
    (void)hdx_scan_u64(in);
    return hdx_pgo_scan_names(env, in, &metadata->vtable_names, err);
}

hdx_status hdx_pgo_file_metadata(const hdx_env *env, const hdx_pgo_file *self,
                                 hdx_pgo_metadata *metadata, hdx_error *err)
{
    static hdx_status (*const readers[])(const hdx_env *, hdx_scanner *, hdx_pgo_metadata *,
                                         hdx_error *) = {[HDX_TRAILER_BINARY_IDS] = read_binary_ids,
                                                         [HDX_TRAILER_TRACES] = read_traces,
                                                         [HDX_TRAILER_VTABLE_NAMES] =
                                                             read_vtable_names};
    const bool is_partial = self->remarks & HDX_PGO_IS_PARTIAL;
    const uint32_t wanted = (uint8_t)(self->remarks >> HDX_PGO_CONTAINER_SHIFT);
    metadata->kind = self->container.flags & HDX_PGO_KIND_BITS;
    metadata->has_functions = self->table.item_count > 0;
    metadata->container =
        is_partial ? HDX_MIN(wanted, (uint32_t)HDX_LAST_CONTAINER) : self->container.version;
    metadata->is_converted = self->remarks & HDX_PGO_IS_CONVERTED;
    for (size_t i = 0; i < HDX_TRAILER_COUNT; i++) {
        const hdx_extent extent = self->container.trailers[i];
        if (!extent.start)
            continue;
        hdx_scanner in = hdx_scan_file(env, &self->file, extent.start, extent.end, WINDOW_SIZE);
        const hdx_status status = readers[i](env, &in, metadata, err);
        hdx_scan_close(&in);
        HDX_TRY(status);
        HDX_TRY(hdx_scan_check(&in, hdx_trailer_name((hdx_trailer)i), err));
    }
    return HDX_OK;
}
