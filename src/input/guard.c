/* Keeps an output from destroying what it is made from. With the output's name forgotten,
   `-o run*.memprofraw` names a file that is no input at all, so the old content counts too. */
#include "input/inputs.h"

#include "counters/raw_header.h"
#include "heap/raw/raw.h"
#include "heap/recording/layout.h"
#include "input/plain.h"

#include <elf.h>
#include <sys/stat.h>

enum {
    MAGIC_SIZE = 8,
    FIRST_ZSTD_BLOCK = 256 * HDX_KIB /* with room for the headers before it */
};

/* Standard input may be redirected from the very file. */
static bool names(const char *name, const char *path)
{
    return hdx_is_same_file(path, hdx_is_standard_input(name) ? "/dev/stdin" : name);
}

static bool is_among(const hdx_paths *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++)
        if (names(paths->items[i], path))
            return true;
    return false;
}

bool hdx_inputs_include(const hdx_inputs *inputs, const char *path)
{
    for (size_t i = 0; i < inputs->list.count; i++)
        if (!inputs->list.items[i].data.data && names(inputs->list.items[i].path, path))
            return true;
    return false;
}

static const char *irreplaceable_kind(hdx_bytes head)
{
    if (head.size < MAGIC_SIZE)
        return NULL;
    if (memcmp(head.data, ELFMAG, SELFMAG) == 0)
        return "an ELF binary";
    if (hdx_raw_sniff(head) || hdx_profraw_sniff(head))
        return "a raw profile";
    return hdx_load_u64(head.data) == HDX_RECORDING_MAGIC ? "a saved recording" : NULL;
}

static hdx_status judge_content(const hdx_env *env, const hdx_file *file, const char **kind,
                                hdx_error *err)
{
    hdx_scanner in = hdx_scan_file(env, file, 0, file->size, FIRST_ZSTD_BLOCK);
    hdx_bytes head = {.size = (size_t)HDX_MIN(file->size, FIRST_ZSTD_BLOCK)};
    head.data = hdx_scan_take(&in, head.size);
    hdx_status status = hdx_scan_check(&in, NULL, err);
    uint8_t unpacked[MAGIC_SIZE];
    if (status == HDX_OK && hdx_zstd_sniff(head)) {
        size_t size = sizeof unpacked;
        status = hdx_zstd_peek(head, unpacked, &size, err);
        head = (hdx_bytes){unpacked, size};
    }
    if (status == HDX_OK)
        *kind = irreplaceable_kind(head);
    hdx_scan_close(&in);
    return status;
}

/* A file that may be written but not read gets the benefit of the doubt. */
static hdx_status judge_file(const hdx_env *env, const char *path, const char **kind,
                             hdx_error *err)
{
    hdx_file file;
    hdx_error why;
    hdx_status status = hdx_file_open(env, path, &file, &why);
    if (status == HDX_OK)
        status = judge_content(env, &file, kind, &why);
    hdx_file_close(env, &file);
    return status == HDX_OK || hdx_is_fault_of_input(env, &why) ? HDX_OK
                                                                : hdx_error_copy(err, &why);
}

static const char *role_among(const hdx_inputs *inputs, const char *path)
{
    if (hdx_inputs_include(inputs, path))
        return "the profile that it is made from";
    if (is_among(&inputs->list_files, path))
        return "the list of its inputs";
    return is_among(&inputs->binaries, path) ? "the profiled program" : NULL;
}

hdx_status hdx_inputs_check_output(const hdx_inputs *inputs, const char *path, hdx_error *err)
{
    static const hdx_inputs none = {.env.size = sizeof none.env};
    inputs = inputs ? inputs : &none;
    struct stat about;
    if (!path || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return HDX_OK;
    const char *victim = NULL;
    if (!hdx_inputs_include(inputs, path))
        HDX_TRY(judge_file(&inputs->env, path, &victim, err));
    const char *hint =
        victim ? "name another output, or remove this file first" : "name another output";
    victim = victim ? victim : role_among(inputs, path);
    if (!victim)
        return HDX_OK;
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, path, NULL, HDX_NO_OFFSET,
                  "the output would replace %s", victim);
    hdx_error_hint(err, "%s", hint);
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status guard(const hdx_inputs *inputs, const hdx_destination *destination,
                        bool takes_over, hdx_error *err)
{
    hdx_destination to;
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    if (to.write || !to.path || (takes_over && hdx_inputs_include(inputs, to.path)))
        return HDX_OK;
    return hdx_inputs_check_output(inputs, to.path, err);
}

hdx_status hdx_guard_output(const hdx_inputs *inputs, const hdx_destination *destination,
                            hdx_error *err)
{
    return guard(inputs, destination, false, err);
}

hdx_status hdx_guard_merged_output(const hdx_inputs *inputs, const hdx_destination *destination,
                                   hdx_error *err)
{
    return guard(inputs, destination, true, err);
}
