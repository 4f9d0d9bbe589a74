/* One record as text. */
#include "counters/text/text.h"

#include "base/digits.h"

typedef struct printer {
    hdx_pgo_namer name;
    void *context;
    hdx_sink *sink;
} printer;

static hdx_status print_site(const printer *self, size_t kind, hdx_pgo_site site, hdx_error *err)
{
    hdx_buffer *out = &self->sink->bytes;
    hdx_put_labelled(out, "", site.value_count, "\n");
    for (size_t i = 0; i < site.value_count; i++) {
        const char *name;
        if (kind == HDX_PGO_MEMORY_SIZES) {
            hdx_put_labelled(out, "", site.values[i].value, "");
        } else {
            HDX_TRY(self->name(self->context, site.values[i].value, &name, err));
            hdx_put_text(out, name[0] ? name : HDX_PGO_UNKNOWN_TARGET);
        }
        hdx_put_labelled(out, ":", site.values[i].count, "\n");
        HDX_TRY(hdx_sink_drain(self->sink, err));
    }
    return HDX_OK;
}

static hdx_status print_sites(const printer *self, const hdx_pgo_record *record, hdx_error *err)
{
    static const char *const headings[] = {"# ValueKind = IPVK_IndirectCallTarget:\n",
                                           "# ValueKind = IPVK_MemOPSize:\n",
                                           "# ValueKind = IPVK_VTableTarget:\n"};
    hdx_buffer *out = &self->sink->bytes;
    const size_t *counts = record->site_counts;
    const uint64_t kinds = (uint64_t)!!counts[0] + !!counts[1] + !!counts[2];
    if (kinds)
        hdx_put_labelled(out, "# Num Value Kinds:\n", kinds, "\n");
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++) {
        if (counts[kind] == 0)
            continue;
        hdx_put_labelled(out, headings[kind], kind, "\n");
        hdx_put_labelled(out, "# NumValueSites:\n", counts[kind], "\n");
        for (size_t i = 0; i < counts[kind]; i++)
            HDX_TRY(print_site(self, kind, record->sites[kind][i], err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_print_record(const hdx_pgo_record *record, hdx_pgo_namer name, void *context,
                                hdx_sink *sink, hdx_error *err)
{
    hdx_buffer *out = &sink->bytes;
    hdx_put_text(out, record->name);
    hdx_put_labelled(out, "\n# Func Hash:\n", record->hash, "\n");
    hdx_put_labelled(out, "# Num Counters:\n", record->counter_count, "\n# Counter Values:\n");
    for (size_t i = 0; i < record->counter_count; i++)
        hdx_put_labelled(out, "", record->counters[i], "\n");
    if (record->bitmap_size) {
        hdx_put_labelled(out, "# Num Bitmap Bytes:\n$", record->bitmap_size,
                         "\n# Bitmap Byte Values:\n");
        for (size_t i = 0; i < record->bitmap_size; i++)
            hdx_put_format(out, "0x%x\n", record->bitmap[i]);
        hdx_put_u8(out, '\n');
    }
    HDX_TRY(print_sites(&(printer){name, context, sink}, record, err));
    hdx_put_u8(out, '\n');
    return hdx_sink_drain(sink, err);
}
