#include "yaml/read.h"

#include "yaml/yaml.h"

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

hdx_status hdx_yaml_load(const hdx_env *env, const hdx_file *file, hdx_part *part, hdx_error *err)
{
    hdx_yaml_in in;
    hdx_yaml_open(&in, env, file, err);
    hdx_yaml_advance(&in);
    const hdx_yaml_place start = in.event.place;
    bool has_content = false;
    while (in.event.type == YAML_DOCUMENT_START_EVENT)
        has_content |= read_document(&in, part);
    if (!has_content)
        hdx_yaml_fail(&in, HDX_ERR_CORRUPT, start,
                      "the profile is empty: it has neither HeapProfileRecords nor "
                      "DataAccessProfiles");
    return hdx_yaml_close(&in);
}
