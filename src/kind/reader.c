#include "kind/reader.h"

#include "base/bytes.h"

hdx_status hdx_reader_add(const hdx_env *env, hdx_reader **reader, hdx_kind kind,
                          hdx_kind_reader *added, hdx_error *err)
{
    if (!*reader && (*reader = hdx_new(env, hdx_reader)))
        (*reader)->env = *env;
    if (!added)
        return *reader ? HDX_OK : hdx_fail_memory(err);
    if (!*reader) {
        added->close(added);
        return hdx_fail_memory(err);
    }
    (*reader)->kinds[kind] = added;
    (*reader)->info.kinds |= HDX_KIND_BIT(kind);
    return HDX_OK;
}

hdx_status hdx_reader_set_sections(hdx_reader *reader, const hdx_section *sections, size_t count,
                                   hdx_error *err)
{
    hdx_section *copy = hdx_new_array(&reader->env, hdx_section, count);
    if (!copy)
        return hdx_fail_memory(err);
    memcpy(copy, sections, count * sizeof *copy);
    hdx_free(&reader->env, reader->sections);
    reader->info.sections = reader->sections = copy;
    reader->info.section_count = count;
    return HDX_OK;
}

void hdx_reader_close(hdx_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < HDX_KIND_COUNT; i++)
        if (reader->kinds[i])
            reader->kinds[i]->close(reader->kinds[i]);
    hdx_free(&reader->env, reader->sections);
    hdx_free(&reader->env, reader);
}

const hdx_reader_info *hdx_reader_get_info(const hdx_reader *reader)
{
    return &reader->info;
}
