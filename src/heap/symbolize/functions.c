#include "heap/symbolize/functions.h"

/* What LLVM calls a function whose entries give no name. */
static const char nameless[] = "<invalid>";

enum {
    MAX_REFERENCES =
        32, /* from a function's entry to its declaration; compilers use two or three */
    FACTS =
        1 << HDX_AT_NAME | 1 << HDX_AT_LINKAGE_NAME | 1 << HDX_AT_DECL_FILE | 1 << HDX_AT_DECL_LINE
};

/* A value, and the unit that it stands in. */
typedef struct fact {
    const hdx_dwarf_unit *unit;
    hdx_dwarf_value value;
} fact;

typedef struct declaration {
    fact name, linkage_name, file, line;
    uint64_t named_at; /* the entry that has `name` */
} declaration;

hdx_dwarf_value hdx_function_origin(const hdx_dwarf_entry *entry)
{
    if (!(entry->attributes & FACTS) && hdx_dwarf_has(entry, HDX_AT_ORIGIN))
        return entry->values[HDX_AT_ORIGIN];
    return (hdx_dwarf_value){.number = entry->offset, .meaning = HDX_DWARF_FILE_REFERENCE};
}

/* The first entry that has a fact wins: a definition's line counts, not its declaration's. */
static void note(fact *known, const hdx_dwarf_unit *unit, const hdx_dwarf_entry *entry,
                 hdx_dwarf_attribute attribute)
{
    if (!known->unit && hdx_dwarf_has(entry, attribute))
        *known = (fact){unit, entry->values[attribute]};
}

static hdx_status gather(hdx_dwarf_reader *reader, const hdx_dwarf_unit *unit, hdx_dwarf_value next,
                         declaration *facts, hdx_error *err)
{
    for (int hops = 0; hops < MAX_REFERENCES; hops++) {
        hdx_dwarf_entry entry;
        const hdx_status status = hdx_dwarf_follow(reader, &unit, next, &entry, err);
        if (status != HDX_OK)
            return status == HDX_NOT_FOUND ? HDX_OK : status;
        facts->named_at = facts->name.unit ? facts->named_at : entry.offset;
        note(&facts->name, unit, &entry, HDX_AT_NAME);
        note(&facts->linkage_name, unit, &entry, HDX_AT_LINKAGE_NAME);
        note(&facts->file, unit, &entry, HDX_AT_DECL_FILE);
        note(&facts->line, unit, &entry, HDX_AT_DECL_LINE);
        if (facts->linkage_name.unit && facts->file.unit && facts->line.unit)
            return HDX_OK;
        next = hdx_dwarf_get(&entry, HDX_AT_ORIGIN);
    }
    return hdx_dwarf_fail(unit, unit->offset, "references go round in a circle", err);
}

/* clang 22 splits a coroutine into functions with these suffixes, but only after it has matched the
   profile under the coroutine's own name. */
static void cut_coroutine_suffix(hdx_buffer *texts, size_t name)
{
    static const char *const suffixes[] = {".resume", ".destroy", ".cleanup"};
    for (size_t i = 0; i < HDX_COUNT_OF(suffixes); i++) {
        const size_t length = strlen(suffixes[i]);
        if (texts->size - name > length &&
            memcmp(texts->data + texts->size - length, suffixes[i], length) == 0)
            texts->size -= length;
    }
}

/* Adds a function whose name has just been put into `texts`. */
static hdx_status push(const hdx_env *env, hdx_functions *functions, hdx_unit_function function,
                       hdx_error *err)
{
    cut_coroutine_suffix(&functions->texts, function.name);
    hdx_put_u8(&functions->texts, '\0');
    HDX_TRY(hdx_buffer_check(&functions->texts, err));
    function.guid = hdx_guid((const char *)functions->texts.data + function.name);
    function.number = (uint32_t)functions->list.count;
    return hdx_vec_push(env, &functions->list, function, err);
}

static hdx_status put_internal_name(hdx_functions *functions, hdx_dwarf_reader *reader,
                                    declaration *facts, hdx_error *err)
{
    const hdx_dwarf_unit *unit = facts->name.unit;
    if (!functions->internal_names || !unit || facts->linkage_name.unit)
        return HDX_NOT_FOUND;
    uint64_t around;
    hdx_dwarf_entry scope;
    HDX_TRY(hdx_put_internal_name(functions->internal_names, reader, unit, facts->named_at,
                                  &functions->texts, &around, err));
    HDX_TRY(hdx_dwarf_read_entry(unit, around, &scope, err));
    note(&facts->file, unit, &scope, HDX_AT_DECL_FILE);
    note(&facts->line, unit, &scope, HDX_AT_DECL_LINE);
    return HDX_OK;
}

static hdx_status put_name(hdx_functions *functions, hdx_dwarf_reader *reader, declaration *facts,
                           hdx_error *err)
{
    const hdx_status status = put_internal_name(functions, reader, facts, err);
    const fact name = facts->linkage_name.unit ? facts->linkage_name : facts->name;
    if (status != HDX_NOT_FOUND)
        return status;
    if (name.unit)
        return hdx_dwarf_put_text(name.unit, HDX_DEBUG_INFO, name.value, &functions->texts, err);
    hdx_put_text(&functions->texts, nameless);
    return HDX_OK;
}

hdx_status hdx_functions_add(hdx_functions *functions, hdx_dwarf_reader *reader,
                             hdx_dwarf_value origin, hdx_source_file seen_in, uint32_t *number,
                             hdx_error *err)
{
    functions->texts.env = reader->env;
    HDX_TRY(hdx_set_add(reader->env, &functions->origins, &origin, sizeof origin, number, err));
    if (*number < functions->list.count)
        return HDX_OK;
    declaration facts = {0};
    HDX_TRY(gather(reader, seen_in.unit, origin, &facts, err));
    const size_t name = functions->texts.size;
    HDX_TRY(put_name(functions, reader, &facts, err));
    const hdx_unit_function function = {
        .name = name,
        .file =
            facts.file.unit ? (hdx_source_file){facts.file.unit, facts.file.value.number} : seen_in,
        .line = (uint32_t)facts.line.value.number,
        .has_name = facts.name.unit || facts.linkage_name.unit};
    return push(reader->env, functions, function, err);
}

hdx_status hdx_functions_add_symbol(const hdx_env *env, hdx_functions *functions,
                                    const hdx_set *symbols, uint32_t symbol,
                                    hdx_source_file seen_in, uint32_t *number, hdx_error *err)
{
    functions->texts.env = env;
    HDX_TRY(hdx_set_add(env, &functions->origins, &symbol, sizeof symbol, number, err));
    if (*number < functions->list.count)
        return HDX_OK;
    const hdx_unit_function function = {
        .name = functions->texts.size, .file = seen_in, .has_name = true};
    hdx_put_text(&functions->texts, (const char *)hdx_set_member(symbols, symbol).data);
    return push(env, functions, function, err);
}

static uint64_t unit_order(const hdx_dwarf_unit *unit)
{
    return 2 * hdx_dwarf_linked_part(unit)->offset + (unit->cache == unit->shared);
}

static int compare_files(const void *left, const void *right)
{
    const hdx_unit_function *a = left, *b = right;
    int order = HDX_ORDER(unit_order(a->file.unit), unit_order(b->file.unit));
    if (!order)
        order = HDX_ORDER(a->file.number, b->file.number);
    return order ? order : HDX_ORDER(a->number, b->number);
}

static hdx_status find_paths(hdx_functions *functions, hdx_source_files *files, hdx_error *err)
{
    /* After link-time optimization they come from many units: read each one's files once. */
    hdx_vec_sort(&functions->list, compare_files);
    for (size_t i = 0; i < functions->list.count; i++) {
        hdx_unit_function *function = &functions->list.items[i];
        const hdx_source_file file = function->file;
        if (i && file.unit == function[-1].file.unit && file.number == function[-1].file.number) {
            function->path = function[-1].path;
            continue;
        }
        function->path = functions->texts.size;
        HDX_TRY(hdx_source_files_open(file.unit, files, err));
        HDX_TRY(hdx_source_files_put_path(files, file.number, &functions->texts, err));
        hdx_put_u8(&functions->texts, '\0');
    }
    return hdx_buffer_check(&functions->texts, err);
}

hdx_status hdx_functions_finish(hdx_functions *functions, hdx_source_files *files, hdx_error *err)
{
    const hdx_env *env = functions->texts.env;
    if (functions->list.count == 0)
        return HDX_OK;
    hdx_set_free(env, &functions->origins);
    size_t kept = 0;
    for (size_t i = 0; i < functions->list.count; i++)
        if (functions->list.items[i].is_used)
            functions->list.items[kept++] = functions->list.items[i];
    functions->list.count = kept;
    if (files)
        return find_paths(functions, files, err);
    hdx_functions_free(env, functions);
    return HDX_OK;
}

hdx_status hdx_functions_store(const hdx_functions *functions, hdx_build_id build_id,
                               hdx_catalog *catalog, hdx_u32_vec *symbols, hdx_error *err)
{
    const char *texts = (const char *)functions->texts.data;
    hdx_symbol symbol = {0};
    for (size_t i = 0; i < functions->list.count; i++) {
        const hdx_unit_function *function = &functions->list.items[i];
        if (i == 0)
            HDX_TRY(hdx_catalog_add_build_id(catalog, build_id, &symbol.build_id, err));
        if (i == 0 || function->path != function[-1].path)
            HDX_TRY(hdx_catalog_add_string(catalog, texts + function->path, &symbol.file, err));
        HDX_TRY(hdx_catalog_add_string(catalog, texts + function->name, &symbol.name, err));
        symbol.guid = function->guid;
        symbol.line = function->line;
        while (symbols->count <= function->number)
            HDX_TRY(hdx_vec_push(catalog->env, symbols, HDX_NO_ID, err));
        HDX_TRY(hdx_set_add(catalog->env, &catalog->symbols, &symbol, sizeof symbol,
                            &symbols->items[function->number], err));
    }
    return HDX_OK;
}

void hdx_functions_free(const hdx_env *env, hdx_functions *functions)
{
    hdx_vec_free(env, &functions->list);
    hdx_set_free(env, &functions->origins);
    if (functions->texts.env)
        hdx_buffer_free(&functions->texts);
}
