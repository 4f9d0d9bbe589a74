/* Keeps an output from destroying or doubling what it is made from. With the output's name
   forgotten, `-o run*.memprofraw` names a file that is no input at all, so the old content counts
   too. */
#include "input/inputs.h"

#include "container/container.h"
#include "counters/raw/header.h"
#include "heap/raw/raw.h"
#include "heap/recording/layout.h"
#include "input/plain.h"

#include <stdio.h>

enum {
    MAGIC_SIZE = 8,
    HEAD_SIZE = 16,
    FIRST_ZSTD_BLOCK = 256 * HDX_KIB /* with room for the headers before it */
};

/* Which of the profiles that were named an output may replace. */
typedef enum takeover {
    TAKES_NOTHING,
    TAKES_COUNTERS, /* an indexed file of counters alone */
    TAKES_ANY
} takeover;

/* What lies at an output's path now. */
typedef struct old_file {
    const char *path;
    bool has_content;
    uint8_t head[HEAD_SIZE]; /* unpacked, and zero where there is none */
    bool is_named, is_found; /* as an input */
} old_file;

/* Standard input may be redirected from the very file. */
static const char *path_of(const char *name)
{
    return hdx_is_standard_input(name) ? "/dev/stdin" : name;
}

static bool is_at(const hdx_input *input, const char *path)
{
    return !input->data.data && hdx_is_same_file(path, path_of(input->path));
}

static bool has_content(const char *path)
{
    hdx_file_info info;
    return hdx_examine(path, &info) == 0 && info.type == HDX_REGULAR_FILE && info.size > 0;
}

/* Where a write goes. A file that is yet to be created is known by its directory and its name. */
typedef struct target {
    hdx_file_info info;
    char path[HDX_MAX_PATH];
    const char *name;
} target;

/* Gives false for a device, which any number of outputs may share. */
static bool find_target(const char *path, target *it)
{
    it->name = "";
    if (hdx_examine(path, &it->info) == 0)
        return it->info.type == HDX_REGULAR_FILE || it->info.is_pipe;
    if (hdx_follow_links(path, it->path, &it->info) != 0)
        return false;
    it->name = hdx_base_name(it->path);
    char directory[HDX_MAX_PATH + 1];
    (void)snprintf(directory, sizeof directory, "%.*s.", hdx_directory_length(it->path), it->path);
    return hdx_examine(directory, &it->info) == 0;
}

static bool is_same_target(const char *first, const char *second)
{
    target a, b;
    return first && second && find_target(first, &a) && find_target(second, &b) &&
           memcmp(&a.info.identity, &b.info.identity, sizeof a.info.identity) == 0 &&
           strcmp(a.name, b.name) == 0;
}

static hdx_status read_head(const hdx_env *env, const hdx_file *file, old_file *old, hdx_error *err)
{
    hdx_scanner in = hdx_scan_file(env, file, 0, file->size, FIRST_ZSTD_BLOCK);
    hdx_bytes head = {.size = (size_t)HDX_MIN(file->size, FIRST_ZSTD_BLOCK)};
    head.data = hdx_scan_take(&in, head.size);
    hdx_status status = hdx_scan_check(&in, NULL, err);
    if (status == HDX_OK && hdx_zstd_sniff(head))
        status = hdx_zstd_peek(head, old->head, &(size_t){sizeof old->head}, err);
    else if (status == HDX_OK && head.size >= MAGIC_SIZE)
        memcpy(old->head, head.data, HDX_MIN(head.size, sizeof old->head));
    hdx_scan_close(&in);
    return status;
}

/* A file that may be written but not read gets the benefit of the doubt. */
static hdx_status examine(const hdx_inputs *inputs, old_file *old, hdx_error *err)
{
    if (!hdx_is_same_file(old->path, old->path))
        return HDX_OK;
    old->has_content = has_content(old->path);
    for (size_t i = 0; i < inputs->list.count; i++) {
        const hdx_input *input = &inputs->list.items[i];
        if (is_at(input, old->path))
            *(input->was_found ? &old->is_found : &old->is_named) = true;
    }
    hdx_file file;
    hdx_error why;
    hdx_status status = hdx_file_open(&inputs->env, old->path, &file, &why);
    if (status == HDX_OK)
        status = read_head(&inputs->env, &file, old, &why);
    hdx_file_close(&inputs->env, &file);
    return status == HDX_OK || hdx_is_fault_of_input(&inputs->env, &why)
               ? HDX_OK
               : hdx_error_copy(err, &why);
}

static const char *irreplaceable_kind(const old_file *old)
{
    const hdx_bytes head = {old->head, sizeof old->head};
    if (memcmp(head.data, "\177ELF", 4) == 0)
        return "an ELF binary";
    if (hdx_raw_sniff(head) || hdx_profraw_sniff(head))
        return "a raw profile";
    return hdx_load_u64(head.data) == HDX_RECORDING_MAGIC ? "a saved recording" : NULL;
}

static bool may_take_over(const old_file *old, takeover takes)
{
    if (takes != TAKES_COUNTERS || !old->has_content)
        return takes != TAKES_NOTHING;
    return hdx_load_u64(old->head) == HDX_CONTAINER_MAGIC &&
           !(hdx_load_u64(old->head + MAGIC_SIZE) & HDX_CONTAINER_HAS_MEMPROF);
}

static hdx_status refuse(const char *path, const char *victim, const char *hint, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, path, NULL, HDX_NO_OFFSET,
                  "the output would replace %s", victim);
    hdx_error_hint(err, "%s", hint ? hint : "name another output");
    return HDX_ERR_INCOMPATIBLE;
}

static hdx_status spare_file(const char *written, const char *spared, const char *role,
                             hdx_error *err)
{
    return is_same_target(written, spared) ? refuse(written, role, NULL, err) : HDX_OK;
}

static hdx_status spare_other_files(const hdx_inputs *inputs, const char *output, hdx_error *err)
{
    for (size_t i = 0; i < inputs->protected_files.count; i++) {
        const hdx_protected *file = &inputs->protected_files.items[i];
        HDX_TRY(spare_file(output, path_of(file->path), file->role, err));
    }
    for (size_t i = 0; i < inputs->binaries.count; i++)
        HDX_TRY(spare_file(output, inputs->binaries.items[i], "the profiled program", err));
    return HDX_OK;
}

/* Leaves it to the caller to judge a file that was found in a directory and could be taken over. */
static hdx_status judge(const hdx_inputs *inputs, old_file *old, takeover takes, hdx_error *err)
{
    static const char remove_first[] = "name another output, or remove this file first";
    if (!old->path)
        return HDX_OK;
    HDX_TRY(examine(inputs, old, err));
    if (!old->is_named && irreplaceable_kind(old))
        return refuse(old->path, irreplaceable_kind(old), remove_first, err);
    if ((old->is_named || (old->is_found && old->has_content)) && !may_take_over(old, takes))
        return refuse(old->path, "the profile that it is made from",
                      old->is_named ? NULL : remove_first, err);
    return spare_other_files(inputs, old->path, err);
}

static hdx_status refuse_found(const char *path, const char *hint, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_INCOMPATIBLE, path, NULL, HDX_NO_OFFSET,
                  "the output lies in a directory of inputs: if it was made from the files there, "
                  "they would count twice");
    hdx_error_hint(err, "%s", hint);
    return HDX_ERR_INCOMPATIBLE;
}

hdx_status hdx_inputs_check_output(const hdx_inputs *inputs, const char *path, hdx_error *err)
{
    static const hdx_inputs none = {.env.size = sizeof none.env};
    return judge(inputs ? inputs : &none, &(old_file){.path = path}, TAKES_NOTHING, err);
}

/* Gives NULL for a destination that is no file. */
static hdx_status path_of_destination(const hdx_destination *destination, const char **path,
                                      hdx_error *err)
{
    hdx_destination to;
    HDX_TRY(hdx_options_copy(&to, sizeof to, destination, err));
    *path = to.write ? NULL : to.path;
    return HDX_OK;
}

hdx_status hdx_guard_output(const hdx_inputs *inputs, const hdx_destination *destination,
                            hdx_error *err)
{
    const char *path;
    HDX_TRY(path_of_destination(destination, &path, err));
    return hdx_inputs_check_output(inputs, path, err);
}

hdx_status hdx_guard_merged_output(const hdx_inputs *inputs, const hdx_destination *destination,
                                   hdx_error *err)
{
    old_file old = {0};
    HDX_TRY(path_of_destination(destination, &old.path, err));
    HDX_TRY(judge(inputs, &old, TAKES_ANY, err));
    return old.is_found ? refuse_found(old.path, "remove it, or name the inputs one by one", err)
                        : HDX_OK;
}

hdx_status hdx_guard_file(const hdx_destination *destination, const char *path, const char *role,
                          hdx_error *err)
{
    const char *output;
    HDX_TRY(path_of_destination(destination, &output, err));
    return spare_file(output, path, role, err);
}

hdx_status hdx_guard_skipped(const hdx_input *input, const hdx_destination *destination,
                             hdx_error *err)
{
    const char *output;
    HDX_TRY(path_of_destination(destination, &output, err));
    if (output && is_at(input, output) && has_content(output))
        return refuse(output, "an input that could not be read",
                      "name another output, or remove this file first", err);
    return HDX_OK;
}

/* What was found of the output in a directory goes behind the list's end: it is read as the input
   that was named, or holds nothing. */
static hdx_status admit_merged_output(hdx_inputs *inputs, const char *path, takeover takes,
                                      hdx_error *err)
{
    old_file old = {.path = path};
    HDX_TRY(judge(inputs, &old, takes, err));
    if (!old.is_found)
        return HDX_OK;
    if (!old.is_named && old.has_content)
        return refuse_found(path, "remove it to start afresh, or name it as an input to add to it",
                            err);
    hdx_input *items = inputs->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->list.count; i++) {
        const hdx_input input = items[i];
        if (!input.was_found || !is_at(&input, path)) {
            items[i] = items[kept];
            items[kept++] = input;
        }
    }
    inputs->list.count = kept;
    return HDX_OK;
}

static hdx_status admit_merge(hdx_inputs *inputs, const char *output, const char *counters_output,
                              hdx_error *err)
{
    HDX_TRY(spare_file(counters_output, output, "the other output", err));
    HDX_TRY(admit_merged_output(inputs, output, TAKES_ANY, err));
    return admit_merged_output(inputs, counters_output, TAKES_COUNTERS, err);
}

hdx_status hdx_inputs_check_merge(hdx_inputs *inputs, const char *output,
                                  const char *counters_output, hdx_error *err)
{
    const size_t count = inputs->list.count;
    const hdx_status status = admit_merge(inputs, output, counters_output, err);
    for (size_t i = inputs->list.count; i < count; i++)
        hdx_free(&inputs->env, inputs->list.items[i].path);
    return status;
}

hdx_status hdx_guard_merge(const hdx_inputs *inputs, const hdx_destination *destination,
                           const hdx_pgo_options *pgo, hdx_inputs *merged, hdx_error *err)
{
    const hdx_env *env = &inputs->env;
    *merged = *inputs;
    memset(&merged->list, 0, sizeof merged->list);
    for (size_t i = 0; i < inputs->list.count; i++)
        HDX_TRY(hdx_vec_push(env, &merged->list, inputs->list.items[i], err));

    hdx_destination to[2];
    HDX_TRY(hdx_options_copy(&to[0], sizeof *to, destination, err));
    HDX_TRY(hdx_options_copy(&to[1], sizeof *to, pgo->destination, err));
    if (to[0].write && to[0].write == to[1].write && to[0].context == to[1].context)
        return refuse(to[0].path, "the other output", NULL, err);
    for (size_t i = 0; i < HDX_COUNT_OF(to); i++)
        HDX_TRY(hdx_guard_file(&to[i], pgo->remapping_file, "the remapping file", err));
    return admit_merge(merged, to[0].write ? NULL : to[0].path, to[1].write ? NULL : to[1].path,
                       err);
}
