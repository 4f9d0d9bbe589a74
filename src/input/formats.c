#include "input/formats.h"

#include "counters/raw_header.h"
#include "counters/text.h"
#include "heap/hdx/native.h"
#include "heap/llvm/read.h"
#include "heap/raw/raw.h"
#include "heap/yaml/yaml.h"
#include "input/inputs.h"
#include "input/plain.h"

_Static_assert(HDX_HEAD_SIZE == HDX_YAML_HEAD_SIZE,
               "hdx_yaml_sniff() tells a cut head by its size");

hdx_format hdx_format_of(hdx_bytes head)
{
    if (hdx_raw_sniff(head))
        return HDX_FORMAT_RAW;
    if (hdx_native_sniff(head))
        return HDX_FORMAT_HDX;
    if (hdx_llvm_sniff(head))
        return HDX_FORMAT_LLVM;
    if (hdx_profraw_sniff(head))
        return HDX_FORMAT_PROFRAW;
    if (hdx_yaml_sniff(head))
        return HDX_FORMAT_YAML;
    return hdx_pgo_sniff_text(head) ? HDX_FORMAT_PROFTEXT : HDX_FORMAT_AUTO;
}

static hdx_status check_profile(const char *name, hdx_bytes head, hdx_error *err)
{
    return hdx_format_of(head) == HDX_FORMAT_AUTO ? hdx_refuse_mistaken_kind(name, head, err)
                                                  : HDX_OK;
}

static hdx_status check_profile_or_zstd(const char *name, hdx_bytes head, hdx_error *err)
{
    return hdx_zstd_sniff(head) ? HDX_OK : check_profile(name, head, err);
}

/* Gives HDX_FORMAT_AUTO for what passes `check` without being a profile. */
static hdx_status identify(const hdx_env *env, const hdx_file *file, hdx_head_check check,
                           hdx_format *format, hdx_error *err)
{
    uint8_t magic[sizeof(uint64_t)] = {0};
    HDX_TRY(hdx_file_read(file, 0, magic, HDX_MIN(sizeof magic, file->size), err));
    *format = HDX_FORMAT_PROFRAW;
    if (hdx_profraw_sniff((hdx_bytes){magic, sizeof magic}))
        return HDX_OK; /* they come by the thousand, and many are hardly larger than a head */
    hdx_scanner in = hdx_scan_file(env, file, 0, file->size, HDX_HEAD_SIZE);
    const hdx_bytes head = hdx_scan_head(&in);
    *format = hdx_format_of(head);
    hdx_status status = hdx_scan_check(&in, NULL, err);
    if (status == HDX_OK && *format == HDX_FORMAT_AUTO)
        status = check(file->name, head, err);
    hdx_scan_close(&in);
    return status;
}

static hdx_status open_and_identify(const hdx_env *env, const hdx_input *input, hdx_file *file,
                                    hdx_format *format, hdx_error *err)
{
    if (input->data.data)
        HDX_TRY(hdx_file_wrap(env, input->path, input->data.data, input->data.size, file, err));
    else
        HDX_TRY(hdx_plain_open(env, input->path, check_profile_or_zstd, file, err));
    HDX_TRY(identify(env, file, check_profile_or_zstd, format, err));
    if (*format != HDX_FORMAT_AUTO)
        return HDX_OK;

    hdx_file packed = *file;
    const hdx_status status = hdx_plain_unpack(env, &packed, check_profile, file, err);
    hdx_file_close(env, &packed);
    HDX_TRY(status);
    return identify(env, file, check_profile, format, err);
}

hdx_status hdx_input_open(const hdx_env *env, const hdx_input *input, hdx_file *file,
                          hdx_format *format, hdx_error *err)
{
    const hdx_status status = open_and_identify(env, input, file, format, err);
    if (status != HDX_OK)
        hdx_file_close(env, file);
    return status;
}
