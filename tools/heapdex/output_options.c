#include "output_options.h"

hdx_status parse_output_format(const char *text, void *target, hdx_error *err)
{
    unsigned index;
    const hdx_status status = option_choice(text, "hdx|llvm|yaml|proftext", &index, err);
    const hdx_format formats[] = {HDX_FORMAT_HDX, HDX_FORMAT_LLVM, HDX_FORMAT_YAML,
                                  HDX_FORMAT_PROFTEXT};
    if (status == HDX_OK)
        *(hdx_format *)target = formats[index];
    return status;
}

hdx_status parse_clang(const char *text, void *target, hdx_error *err)
{
    return option_number(text, 16, 23, target, err);
}

hdx_status parse_memprof_version(const char *text, void *target, hdx_error *err)
{
    uint32_t version = 0;
    const hdx_status status = option_number(text, 0, 4, &version, err);
    *(hdx_memprof_version *)target = (hdx_memprof_version)(HDX_MEMPROF_V0 + version);
    return status;
}
