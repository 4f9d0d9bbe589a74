#include "input/formats.h"

#include "container/container.h"
#include "counters/raw/header.h"
#include "counters/text/text.h"
#include "heap/hdx/native.h"
#include "heap/raw/raw.h"
#include "heap/yaml/yaml.h"
#include "input/plain.h"
#include "samples/binary/tables.h"
#include "samples/text/read.h"

#define COUNTERS HDX_KIND_BIT(HDX_KIND_COUNTERS)
#define HEAP HDX_KIND_BIT(HDX_KIND_HEAP)
#define SAMPLES HDX_KIND_BIT(HDX_KIND_SAMPLES)

_Static_assert(HDX_HEAD_SIZE == HDX_YAML_HEAD_SIZE,
               "hdx_yaml_sniff() tells a cut head by its size");

/* In the order in which they are tried: those with a magic number, then the texts. */
static const struct format {
    hdx_format format;
    uint32_t kinds;
    bool is_text;
    bool (*sniff)(hdx_bytes head);
} formats[] = {{HDX_FORMAT_RAW, HEAP, false, hdx_raw_sniff},
               {HDX_FORMAT_HDX, HEAP, false, hdx_native_sniff},
               {HDX_FORMAT_LLVM, COUNTERS | HEAP, false, hdx_container_sniff},
               {HDX_FORMAT_PROFRAW, COUNTERS, false, hdx_profraw_sniff},
               {HDX_FORMAT_SAMPLES_BINARY, SAMPLES, false, hdx_samples_sniff_plain},
               {HDX_FORMAT_SAMPLES_EXTBINARY, SAMPLES, false, hdx_samples_sniff_binary},
               {HDX_FORMAT_YAML, HEAP, true, hdx_yaml_sniff},
               {HDX_FORMAT_SAMPLES_TEXT, SAMPLES, true, hdx_samples_sniff_text},
               {HDX_FORMAT_PROFTEXT, COUNTERS, true, hdx_pgo_sniff_text}};

static struct format row_of(hdx_format format)
{
    for (size_t i = 0; i < HDX_COUNT_OF(formats); i++)
        if (formats[i].format == format)
            return formats[i];
    return (struct format){0};
}

uint32_t hdx_format_kinds(hdx_format format)
{
    return row_of(format).kinds;
}

bool hdx_format_is_text(hdx_format format)
{
    return row_of(format).is_text;
}

static hdx_format sniff(hdx_bytes head, bool tries_texts)
{
    for (size_t i = 0; i < HDX_COUNT_OF(formats) && (tries_texts || !formats[i].is_text); i++)
        if (formats[i].sniff(head))
            return formats[i].format;
    return HDX_FORMAT_AUTO;
}

hdx_format hdx_format_of(hdx_bytes head)
{
    return sniff(head, true);
}

hdx_status hdx_file_kinds(const hdx_env *env, const hdx_file *file, hdx_format format,
                          uint32_t *kinds, hdx_error *err)
{
    *kinds = hdx_format_kinds(format);
    if (format != HDX_FORMAT_LLVM)
        return HDX_OK;
    hdx_container container;
    HDX_TRY(hdx_container_read(env, file, &container, err));
    *kinds = container.memprof ? *kinds : COUNTERS;
    return HDX_OK;
}

static hdx_status read_raw_version(const hdx_env *env, const hdx_input *input, uint32_t *version,
                                   hdx_error *err)
{
    uint8_t room[2 * sizeof(uint64_t)];
    hdx_bytes head = input->data;
    if (!head.data && hdx_is_same_file(input->path, input->path)) {
        hdx_file file;
        HDX_TRY(hdx_file_open(env, input->path, &file, err));
        head = (hdx_bytes){room, (size_t)HDX_MIN(file.size, sizeof room)};
        const hdx_status status = hdx_file_read(&file, 0, room, head.size, err);
        hdx_file_close(env, &file);
        HDX_TRY(status);
    }
    *version = hdx_profraw_sniff(head) ? hdx_profraw_version(head) : 0;
    return HDX_OK;
}

/* A bad input is left for the merge to complain of. */
hdx_status hdx_inputs_newest_clang(const hdx_inputs *inputs, uint32_t *clang, hdx_error *err)
{
    static const uint8_t last_clang_of[HDX_PROFRAW_SHARED_VERSION + 1] = {[8] = 17, [9] = 18};
    uint32_t newest = 0;
    for (size_t i = 0; i < inputs->list.count && newest < HDX_PROFRAW_SHARED_VERSION; i++) {
        uint32_t version = 0;
        hdx_error why;
        if (read_raw_version(&inputs->env, &inputs->list.items[i], &version, &why) != HDX_OK &&
            !hdx_is_fault_of_input(&inputs->env, &why))
            return hdx_error_copy(err, &why);
        newest = HDX_MAX(newest, version);
    }
    *clang = last_clang_of[HDX_MIN(newest, (uint32_t)HDX_PROFRAW_SHARED_VERSION)];
    return HDX_OK;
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
    uint8_t magic[2 * sizeof(uint64_t)];
    const size_t size = (size_t)HDX_MIN(sizeof magic, file->size);
    HDX_TRY(hdx_file_read(file, 0, magic, size, err));
    if ((*format = sniff((hdx_bytes){magic, size}, false)) != HDX_FORMAT_AUTO)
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
