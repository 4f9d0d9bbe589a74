#include "reader/open.h"

#include "counters/indexed/cursor.h"
#include "heap/hdx/native.h"
#include "heap/llvm/read.h"
#include "samples/reader/reader.h"

/* The reader of a file without a heap profile, which would tell the same. */
static hdx_status describe_container(const hdx_env *env, const hdx_file *file,
                                     const hdx_container *container, hdx_reader **out,
                                     hdx_error *err)
{
    hdx_container_parts parts;
    hdx_container_list_parts(container, &parts);
    HDX_TRY(hdx_container_measure_parts(&parts, file, err));
    HDX_TRY(hdx_reader_add(env, out, HDX_KIND_COUNTERS, NULL, err));
    (*out)->info = (hdx_reader_info){.format = HDX_FORMAT_LLVM,
                                     .container_version = container->version,
                                     .file_size = file->size};
    return hdx_reader_set_sections(*out, parts.sections, parts.count, err);
}

static hdx_status open_container(const hdx_env *env, hdx_file *file,
                                 const hdx_reader_options *options, hdx_reader **out,
                                 hdx_error *err)
{
    hdx_container container;
    hdx_file shared;
    HDX_TRY(hdx_container_read(env, file, &container, err));
    if (container.memprof) {
        HDX_TRY(hdx_file_share(env, file, &shared, err));
        HDX_TRY(hdx_llvm_open(env, &shared, options, out, err));
    } else {
        HDX_TRY(describe_container(env, file, &container, out, err));
    }
    return hdx_pgo_reader_add(env, file, options, out, err);
}

static hdx_status open_by_magic(const hdx_env *env, hdx_file *file,
                                const hdx_reader_options *options, hdx_reader **out, hdx_error *err)
{
    uint8_t magic[2 * sizeof(uint64_t)];
    const hdx_bytes head = {magic, (size_t)HDX_MIN(file->size, sizeof magic)};
    HDX_TRY(hdx_file_read(file, 0, magic, head.size, err));
    if (hdx_container_sniff(head))
        return open_container(env, file, options, out, err);
    const hdx_status status =
        hdx_native_sniff(head) ? HDX_NOT_FOUND : hdx_samples_open_reader(env, file, out, err);
    return status == HDX_NOT_FOUND ? hdx_native_open(env, file, options, out, err) : status;
}

hdx_status hdx_reader_open_file(const hdx_env *env, hdx_file *file,
                                const hdx_reader_options *options, hdx_reader **out, hdx_error *err)
{
    *out = NULL;
    const hdx_status status = open_by_magic(env, file, options, out, err);
    hdx_file_close(env, file);
    if (status != HDX_OK) {
        hdx_reader_close(*out);
        *out = NULL;
    }
    return status;
}

static hdx_status env_of(const hdx_reader_options *theirs, hdx_env *env, hdx_error *err)
{
    hdx_reader_options options;
    HDX_TRY(hdx_options_copy(&options, sizeof options, theirs, err));
    return hdx_env_copy(env, options.env, err);
}

hdx_status hdx_reader_open(const char *path, const hdx_reader_options *options, hdx_reader **out,
                           hdx_error *err)
{
    hdx_env env;
    hdx_file file;
    *out = NULL;
    HDX_TRY(env_of(options, &env, err));
    HDX_TRY(hdx_file_open(&env, path, &file, err));
    return hdx_reader_open_file(&env, &file, options, out, err);
}

hdx_status hdx_reader_open_buffer(const void *data, size_t size, const hdx_reader_options *options,
                                  hdx_reader **out, hdx_error *err)
{
    hdx_env env;
    hdx_file file;
    *out = NULL;
    HDX_TRY(env_of(options, &env, err));
    HDX_TRY(hdx_file_wrap(&env, "(buffer)", data, size, &file, err));
    return hdx_reader_open_file(&env, &file, options, out, err);
}
