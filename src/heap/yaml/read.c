#include "heap/yaml/read.h"

#include "heap/yaml/yaml.h"

/* Tells whether the document has any key. LLVM prints one with only comments before the real one.
 */
static bool read_document(hdx_yaml_in *in, hdx_part *part)
{
    enum {
        RECORDS,
        DATA
    };
    static const hdx_yaml_shape shape = {
        "a heap profile", {"HeapProfileRecords", "DataAccessProfiles"}, .repeatable = UINT32_MAX};

    hdx_yaml_advance(in);
    hdx_yaml_mapping map = hdx_yaml_begin_mapping(in, &shape);
    while (hdx_yaml_next_key(in, &map)) {
        if (map.key == RECORDS)
            hdx_yaml_read_records(in, part);
        else
            hdx_yaml_read_data(in, hdx_part_catalog(part));
    }
    hdx_yaml_advance(in);
    return map.seen != 0;
}

static void read_stream(hdx_yaml_in *in, hdx_part *part)
{
    hdx_yaml_advance(in);
    const hdx_yaml_place start = in->event.place;
    bool has_content = false;
    while (in->event.type == YAML_DOCUMENT_START_EVENT)
        has_content |= read_document(in, part);
    if (!has_content)
        hdx_yaml_fail(in, HDX_ERR_CORRUPT, start,
                      "the profile is empty: it has neither HeapProfileRecords nor "
                      "DataAccessProfiles");
}

hdx_status hdx_yaml_load(const hdx_env *env, const hdx_file *file, hdx_part *part, hdx_error *err)
{
    /* Only the text as it is decides whether the file is faulty, and where. */
    for (bool may_shorten = true;; may_shorten = false) {
        hdx_yaml_in in;
        hdx_error why;
        hdx_yaml_open(&in, env, file, may_shorten, &why);
        read_stream(&in, part);
        const bool was_shortened = hdx_yaml_feed_has_shortened(&in.feed);
        const hdx_status status = hdx_yaml_close(&in);
        if (status == HDX_OK)
            return HDX_OK;
        if (!was_shortened || (status != HDX_ERR_CORRUPT && status != HDX_ERR_LIMIT))
            return hdx_error_copy(err, &why);
        hdx_part_reset(part);
    }
}
