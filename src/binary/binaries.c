#include "binary/binaries.h"

#include "base/set.h"
#include "base/walk.h"

enum {
    RAW_BUILD_ID_LENGTH = 32,
    SMALLEST_ELF_HEADER = 52
};

typedef struct search {
    hdx_binaries *binaries;
    hdx_set seen; /* device and inode, so that a file with two names counts once */
} search;

static hdx_bytes build_id_of(const hdx_binary *binary)
{
    return (hdx_bytes){binary->build_id, binary->build_id_length};
}

static void free_binary(const hdx_env *env, hdx_binary *binary)
{
    for (size_t i = 0; i < binary->copies.count; i++)
        hdx_free(env, binary->copies.items[i]);
    hdx_vec_free(env, &binary->copies);
    hdx_vec_free(env, &binary->segments);
    hdx_free(env, binary->path);
    *binary = (hdx_binary){0};
}

static hdx_status describe(const hdx_env *env, const hdx_sections *sections, hdx_binary *binary,
                           hdx_error *err)
{
    const char *path = sections->file.name;
    if (!sections->is_linked)
        return hdx_fail(err, HDX_ERR_FORMAT, path, "is neither a program nor a shared library");
    memcpy(binary->build_id, sections->build_id, sizeof binary->build_id);
    binary->build_id_length = sections->build_id_length;
    binary->entry = sections->entry;
    for (size_t i = 0; i < sections->code.count; i++)
        HDX_TRY(hdx_vec_push(env, &binary->segments, sections->code.items[i], err));
    binary->path = hdx_copy_text(env, path);
    return binary->path ? HDX_OK : hdx_fail_memory(err);
}

static hdx_status add_file(search *found, const char *path, const hdx_file_identity *identity,
                           bool was_named, hdx_error *err)
{
    const hdx_env *env = found->binaries->env;
    if (hdx_set_find(&found->seen, identity, sizeof *identity) != HDX_NO_ID)
        return HDX_OK;
    HDX_TRY(hdx_set_add(env, &found->seen, identity, sizeof *identity, NULL, err));

    hdx_sections sections;
    hdx_binary binary = {.was_named = was_named};
    hdx_status status = hdx_sections_open(env, path, &sections, err);
    if (status == HDX_OK)
        status = describe(env, &sections, &binary, err);
    if (status == HDX_OK)
        status = hdx_vec_push(env, &found->binaries->list, binary, err);
    if (status != HDX_OK)
        free_binary(env, &binary);
    hdx_sections_close(&sections);
    return status;
}

static hdx_status add_if_file(search *found, const char *path, hdx_error *err)
{
    hdx_file_info info;
    const int code = hdx_examine(path, &info);
    if (code)
        return hdx_fail_system(err, code, path, "open");
    const hdx_status status =
        info.type == HDX_DIRECTORY ? HDX_OK : add_file(found, path, &info.identity, true, err);
    if (status != HDX_ERR_FORMAT)
        return status;
    hdx_error_hint(err,
                   "hdx_inputs_add_binary() takes the program or shared library that was profiled");
    if (err)
        err->status = HDX_ERR_SYMBOLS;
    return HDX_ERR_SYMBOLS;
}

/* What is no binary is passed over in silence, and what cannot be read with a warning. */
static hdx_status add_entry(void *context, const hdx_tree_entry *entry, hdx_error *err)
{
    search *found = context;
    hdx_error problem;
    hdx_status status = HDX_OK;
    if (entry->problem && entry->problem != ENOENT)
        status = hdx_fail_system(&problem, entry->problem, entry->path, "list");
    else if (entry->info.type == HDX_REGULAR_FILE)
        status = add_file(found, entry->path, &entry->info.identity, false, &problem);

    if (status == HDX_ERR_MEMORY)
        return hdx_error_copy(err, &problem);
    if (status != HDX_OK && status != HDX_ERR_FORMAT)
        hdx_warn_of(found->binaries->env, &problem);
    return hdx_check_cancelled(found->binaries->env, err);
}

/* A file of debug info alone keeps the segments, but not their bytes or their file offsets. */
static bool holds_code(const hdx_binary *binary)
{
    return binary->segments.count && binary->segments.items[0].file_size;
}

/* By build id; the copy that stands for the others comes first. */
static int compare_binaries(const void *left, const void *right)
{
    const hdx_binary *a = left, *b = right;
    int order = hdx_bytes_compare(build_id_of(a), build_id_of(b));
    if (!order)
        order = HDX_ORDER(holds_code(b), holds_code(a));
    if (!order)
        order = HDX_ORDER(b->was_named, a->was_named);
    return order ? order : strcmp(a->path, b->path);
}

static hdx_status fold_copies(hdx_binaries *binaries, hdx_error *err)
{
    hdx_vec_sort(&binaries->list, compare_binaries);
    size_t kept = 0;
    for (size_t i = 0; i < binaries->list.count; i++) {
        hdx_binary *next = &binaries->list.items[i];
        hdx_binary *last = kept ? &binaries->list.items[kept - 1] : NULL;
        if (last && next->build_id_length &&
            hdx_bytes_compare(build_id_of(last), build_id_of(next)) == 0) {
            HDX_TRY(hdx_vec_push(binaries->env, &last->copies, next->path, err));
            last->was_named |= next->was_named;
            next->path = NULL;
            free_binary(binaries->env, next);
        } else {
            const hdx_binary moved = *next;
            *next = (hdx_binary){0};
            binaries->list.items[kept++] = moved;
        }
    }
    binaries->list.count = kept;
    return HDX_OK;
}

hdx_status hdx_binaries_open(const hdx_env *env, const hdx_paths *paths,
                             const hdx_paths *debug_dirs, hdx_binaries *binaries, hdx_error *err)
{
    *binaries = (hdx_binaries){.env = env, .debug_dirs = debug_dirs};
    search found = {.binaries = binaries};
    hdx_status status = HDX_OK;
    /* Files go first: one that was named counts as such even if a directory holds it too. */
    for (size_t i = 0; i < paths->count && status == HDX_OK; i++)
        status = add_if_file(&found, paths->items[i], err);
    for (size_t i = 0; i < paths->count && status == HDX_OK; i++)
        status = hdx_walk_tree(env, paths->items[i], HDX_TREE_WITHIN, add_entry, &found, err);
    hdx_set_free(env, &found.seen);
    return status == HDX_OK ? fold_copies(binaries, err) : status;
}

void hdx_binaries_close(hdx_binaries *binaries)
{
    if (!binaries->env)
        return;
    for (size_t i = 0; i < binaries->list.count; i++)
        free_binary(binaries->env, &binaries->list.items[i]);
    hdx_vec_free(binaries->env, &binaries->list);
}

const hdx_binary *hdx_binaries_find(const hdx_binaries *binaries, const uint8_t *build_id,
                                    size_t length)
{
    for (size_t i = 0; length && i < binaries->list.count; i++) {
        const hdx_binary *binary = &binaries->list.items[i];
        const bool may_be_cut = length == RAW_BUILD_ID_LENGTH && binary->build_id_length > length;
        if ((may_be_cut || binary->build_id_length == length) &&
            memcmp(binary->build_id, build_id, length) == 0)
            return binary;
    }
    return NULL;
}

bool hdx_binary_has_code_at(const hdx_binary *binary, uint64_t address)
{
    /* Linkers put discarded code at 0 or 1, where an executable segment may hold the ELF header. */
    if (address < SMALLEST_ELF_HEADER)
        return false;
    for (size_t i = 0; i < binary->segments.count; i++) {
        const hdx_code_segment *segment = &binary->segments.items[i];
        if (address >= segment->address && address - segment->address < segment->memory_size)
            return true;
    }
    return false;
}
