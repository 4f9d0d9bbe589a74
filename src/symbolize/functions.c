#include "symbolize/functions.h"

#include <dwarf.h>

/* What LLVM calls a function whose entries give no name. */
static const char nameless[] = "<invalid>";

enum {
    MAX_REFERENCES = 32 /* from a function's entry to its declaration; compilers use two or three */
};

typedef enum fact {
    LINKAGE_NAME,
    NAME,
    LINE,
    FILE_NUMBER,
    REFERENCE,
    FACT_COUNT
} fact;

typedef struct declaration {
    const char *name; /* to be loaded again before each use */
    uint64_t file;
    uint32_t unit; /* whose line table has the file, or HDX_NO_ID */
    uint32_t line;
} declaration;

typedef struct hdx_known_function {
    declaration declared;
    uint64_t guid;
    uint32_t number;
} known_function;

static fact fact_of(unsigned attribute)
{
    switch (attribute) {
    case DW_AT_linkage_name:
    case DW_AT_MIPS_linkage_name:
        return LINKAGE_NAME;
    case DW_AT_name:
        return NAME;
    case DW_AT_decl_line:
        return LINE;
    case DW_AT_decl_file:
        return FILE_NUMBER;
    case DW_AT_abstract_origin:
    case DW_AT_specification:
        return REFERENCE;
    default:
        return FACT_COUNT;
    }
}

static int note_fact(Dwarf_Attribute *attribute, void *context)
{
    Dwarf_Attribute *facts = context;
    const fact kind = fact_of(attribute->code);
    if (kind != FACT_COUNT && !facts[kind].code)
        facts[kind] = *attribute;
    return DWARF_CB_OK;
}

/* The first entry that has a fact wins: a definition's line counts, not its declaration's.
   dwarf_attr_integrate() would read entries that are not loaded. */
static bool gather(hdx_dwarf_view *view, Dwarf_Die entry, Dwarf_Attribute facts[FACT_COUNT])
{
    for (int hops = 0; hdx_dwarf_require(view, hops < MAX_REFERENCES); hops++) {
        facts[REFERENCE].code = 0;
        if (!hdx_dwarf_load(view, &entry))
            return false;
        (void)dwarf_getattrs(&entry, note_fact, facts, 0);
        if (!facts[REFERENCE].code ||
            (facts[LINKAGE_NAME].code && facts[LINE].code && facts[FILE_NUMBER].code))
            return true;
        (void)hdx_dwarf_require(view, dwarf_formref_die(&facts[REFERENCE], &entry) != NULL);
    }
    return false;
}

static uint64_t number_of(hdx_dwarf_view *view, Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    if (attribute->code)
        (void)hdx_dwarf_require(view, dwarf_formudata(attribute, &number) == 0);
    return number;
}

static hdx_status declare(hdx_functions *functions, Dwarf_Die entry, declaration *declared,
                          hdx_error *err)
{
    hdx_dwarf_view *view = functions->view;
    Dwarf_Attribute facts[FACT_COUNT] = {0};
    *declared = (declaration){.name = nameless, .unit = HDX_NO_ID};
    if (!gather(view, entry, facts))
        return hdx_dwarf_check(view, err);
    Dwarf_Attribute *name = &facts[facts[LINKAGE_NAME].code ? LINKAGE_NAME : NAME];
    if (name->code)
        declared->name = dwarf_formstring(name);
    declared->line = (uint32_t)number_of(view, &facts[LINE]);
    declared->file = number_of(view, &facts[FILE_NUMBER]);
    if (facts[FILE_NUMBER].code)
        HDX_TRY(hdx_set_add(view->env, &functions->units, (const void *)&facts[FILE_NUMBER].cu,
                            sizeof(Dwarf_CU *), &declared->unit, err));
    (void)hdx_dwarf_require(view, declared->name != NULL);
    return hdx_dwarf_check(view, err);
}

hdx_status hdx_functions_identify(hdx_functions *functions, Dwarf_Die entry, hdx_identity *identity,
                                  hdx_error *err)
{
    hdx_dwarf_view *view = functions->view;
    known_function function;
    HDX_TRY(declare(functions, entry, &function.declared, err));
    HDX_TRY(hdx_set_add(view->env, &functions->declarations, &function.declared,
                        sizeof function.declared, &function.number, err));
    if (function.number == functions->list.count) {
        function.guid = hdx_guid(hdx_dwarf_load_text(view, function.declared.name));
        HDX_TRY(hdx_vec_push(view->env, &functions->list, function, err));
    }
    *identity = (hdx_identity){functions->list.items[function.number].guid, function.declared.line,
                               function.declared.name != nameless};
    return hdx_dwarf_check(view, err);
}

static int compare_units(const void *left, const void *right)
{
    const known_function *a = left, *b = right;
    const int order = HDX_ORDER(a->declared.unit, b->declared.unit);
    return order ? order : HDX_ORDER(a->number, b->number);
}

static hdx_status store(hdx_functions *functions, const known_function *known, hdx_catalog *catalog,
                        hdx_error *err)
{
    hdx_dwarf_view *view = functions->view;
    const hdx_binary *binary = view->info->binary;
    hdx_dwarf_trim(view);
    functions->path.size = 0;
    if (known->declared.unit != HDX_NO_ID)
        hdx_sources_put_path(&functions->sources, known->declared.file, &functions->path);
    const hdx_function function = {.guid = known->guid,
                                   .name = hdx_dwarf_load_text(view, known->declared.name),
                                   .file = hdx_buffer_text(&functions->path),
                                   .line = known->declared.line,
                                   .build_id = {binary->build_id, binary->build_id_length}};
    HDX_TRY(hdx_buffer_check(&functions->path, err));
    HDX_TRY(hdx_dwarf_check(view, err));
    return hdx_catalog_add_function(catalog, &function, err);
}

hdx_status hdx_functions_store(hdx_functions *functions, hdx_catalog *catalog, hdx_error *err)
{
    /* After link-time optimization they come from many units: read each one's files once. */
    hdx_vec_sort(&functions->list, compare_units);
    functions->path.env = functions->view->env;
    uint32_t open_unit = HDX_NO_ID;
    for (size_t i = 0; i < functions->list.count; i++) {
        const known_function *known = &functions->list.items[i];
        if (known->declared.unit != open_unit && known->declared.unit != HDX_NO_ID) {
            open_unit = known->declared.unit;
            Dwarf_CU *unit = hdx_set_array(&functions->units, Dwarf_CU *)[open_unit];
            HDX_TRY(hdx_sources_open(functions->view, unit, &functions->sources, err));
        }
        HDX_TRY(store(functions, known, catalog, err));
    }
    return HDX_OK;
}

void hdx_functions_free(hdx_functions *functions)
{
    if (functions->view) {
        const hdx_env *env = functions->view->env;
        hdx_set_free(env, &functions->units);
        hdx_set_free(env, &functions->declarations);
        hdx_vec_free(env, &functions->list);
        hdx_sources_close(&functions->sources);
        if (functions->path.env)
            hdx_buffer_free(&functions->path);
    }
    *functions = (hdx_functions){0};
}
