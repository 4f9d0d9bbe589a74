#include "symbolize/view.h"

#include <dwarf.h>
#include <setjmp.h>

enum {
    VALUE_SIZE = 32,     /* covers a value of fixed size, or the length of any other */
    UNIT_HEAD_SIZE = 512 /* covers a header and a skeleton's root, which libdw reads at once */
};

/* libdw's handler takes no argument, so it can find its way out only like this. */
static _Thread_local jmp_buf *way_out;

__attribute__((noreturn)) static void leave_libdw(void)
{
    longjmp(*way_out, 1);
}

hdx_status hdx_dwarf_guard(hdx_status (*work)(void *context, hdx_error *err), void *context,
                           hdx_error *err)
{
    jmp_buf here;
    jmp_buf *const outer = way_out;
    way_out = &here;
    if (setjmp(here) != 0) {
        way_out = outer;
        return hdx_fail_memory(err);
    }
    const hdx_status status = work(context, err);
    way_out = outer;
    return status;
}

void hdx_dwarf_guard_file(Dwarf *dwarf)
{
    (void)dwarf_new_oom_handler(dwarf, leave_libdw);
}

bool hdx_dwarf_require(hdx_dwarf_view *view, bool condition)
{
    view->is_damaged |= !condition;
    return !view->is_damaged && !view->read_error;
}

hdx_status hdx_dwarf_check(const hdx_dwarf_view *view, hdx_error *err)
{
    const char *name = view->info->main.elf.file.name;
    if (view->read_error)
        return hdx_fail_read(err, view->read_error, name);
    if (!view->is_damaged)
        return HDX_OK;
    const char *problem = dwarf_errmsg(0);
    return hdx_fail(err, HDX_ERR_CORRUPT, name, "its debug info is truncated or damaged: %s",
                    problem ? problem : "an entry cannot be read");
}

/* NULL if what lies at `address` is in memory for good. */
static hdx_sparse *sparse_of(hdx_dwarf_view *view, const void *address)
{
    hdx_sparse *all[] = {&view->main.info, &view->main.strings, &view->alt.info,
                         &view->alt.strings};
    for (size_t i = 0; i < HDX_COUNT_OF(all) && !view->read_error; i++)
        if (hdx_sparse_holds(all[i], address))
            return all[i];
    return NULL;
}

static void load_bytes(hdx_dwarf_view *view, const void *address, size_t size)
{
    hdx_sparse *sparse = sparse_of(view, address);
    if (sparse)
        view->read_error = hdx_sparse_load(sparse, address, size);
}

const char *hdx_dwarf_load_text(hdx_dwarf_view *view, const char *text)
{
    hdx_sparse *sparse = sparse_of(view, text);
    if (sparse)
        view->read_error = hdx_sparse_load_text(sparse, text);
    return hdx_dwarf_require(view, text != NULL) ? text : "";
}

/* libdw calls this before it reads the value to find the next. */
static int load_value(Dwarf_Attribute *attribute, void *view)
{
    load_bytes(view, attribute->valp, VALUE_SIZE);
    if (attribute->form == DW_FORM_string)
        (void)hdx_dwarf_load_text(view, (const char *)attribute->valp);
    return DWARF_CB_OK;
}

static bool load_entry(hdx_dwarf_view *view, Dwarf_Die *entry)
{
    load_bytes(view, entry->addr, VALUE_SIZE);
    return hdx_dwarf_require(view, dwarf_getattrs(entry, load_value, view, 0) == 1);
}

bool hdx_dwarf_root(hdx_dwarf_view *view, Dwarf_CU *unit, Dwarf_Die *root)
{
    Dwarf_CU *home = unit == view->split_unit ? view->skeleton : unit;
    const int result = dwarf_cu_info(home, NULL, NULL, root, NULL, NULL, NULL, NULL);
    return hdx_dwarf_require(view, result == 0 && root->addr) && load_entry(view, root);
}

bool hdx_dwarf_load(hdx_dwarf_view *view, Dwarf_Die *entry)
{
    /* To decode an entry's values, libdw consults the root of its unit. */
    Dwarf_Die root;
    if (entry->cu != view->last_unit && !hdx_dwarf_root(view, entry->cu, &root))
        return false;
    view->last_unit = entry->cu;
    return load_entry(view, entry);
}

bool hdx_dwarf_entry(hdx_dwarf_view *view, Dwarf *dwarf, uint64_t offset, Dwarf_Die *entry)
{
    return hdx_dwarf_require(view, dwarf_offdie(dwarf, offset, entry) != NULL) &&
           hdx_dwarf_load(view, entry);
}

uint64_t hdx_dwarf_unit_size(hdx_dwarf_view *view, Dwarf_Die *root)
{
    Dwarf *dwarf = dwarf_cu_getdwarf(root->cu);
    const uint64_t start = dwarf_dieoffset(root), header_size = dwarf_cuoffset(root);
    load_bytes(view, (const uint8_t *)root->addr - header_size, header_size);
    Dwarf_Off end = 0;
    Dwarf_Die last;
    const int result =
        dwarf_next_unit(dwarf, start - header_size, &end, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    /* The header's word is not enough: the last byte must be there. */
    const bool is_whole = result == 0 && end > start && dwarf_offdie(dwarf, end - 1, &last);
    return hdx_dwarf_require(view, is_whole) ? end - start : 0;
}

const char *hdx_dwarf_text(hdx_dwarf_view *view, Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute value;
    if (!dwarf_attr(entry, attribute, &value))
        return "";
    return hdx_dwarf_load_text(view, dwarf_formstring(&value));
}

uint64_t hdx_dwarf_number(hdx_dwarf_view *view, Dwarf_Die *entry, unsigned attribute)
{
    Dwarf_Attribute value;
    Dwarf_Word number = 0;
    if (dwarf_attr(entry, attribute, &value))
        (void)hdx_dwarf_require(view, dwarf_formudata(&value, &number) == 0);
    return number;
}

const hdx_dwarf_file *hdx_dwarf_file_of(const hdx_dwarf_view *view, Dwarf_CU *unit)
{
    const Dwarf *dwarf = dwarf_cu_getdwarf(unit);
    if (dwarf == view->main.dwarf)
        return &view->main;
    return dwarf == view->alt.dwarf ? &view->alt : NULL;
}

void hdx_dwarf_trim(hdx_dwarf_view *view)
{
    hdx_sparse *all[] = {&view->main.info, &view->main.strings, &view->alt.info,
                         &view->alt.strings};
    size_t resident = 0;
    for (size_t i = 0; i < HDX_COUNT_OF(all); i++)
        resident += all[i]->resident;
    if (resident < HDX_DWARF_PAGE_MEMORY)
        return;
    for (size_t i = 0; i < HDX_COUNT_OF(all); i++)
        hdx_sparse_empty(all[i]);
    view->last_unit = NULL;
}

/* Where libdw is to find a section; NULL for one that it need not see. */
static uint8_t *bytes_of(const hdx_dwarf_file *file, size_t id)
{
    uint8_t *loaded = file->sections->all[id].bytes;
    if (loaded || (id != HDX_DEBUG_INFO && id != HDX_DEBUG_STR))
        return loaded;
    return id == HDX_DEBUG_INFO ? file->info.bytes : file->strings.bytes;
}

/* Makes libelf give out `bytes` for a section, or makes the section look empty. Only libelf's copy
   of the header changes. Handing libdw an image in memory instead would hide the file's path from
   it, which it needs to find split units. */
static bool substitute(Elf_Scn *section, void *bytes, size_t size)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header))
        return false;
    header.sh_type = bytes ? SHT_PROGBITS : SHT_NOBITS;
    header.sh_flags = header.sh_entsize = header.sh_addralign = 0;
    header.sh_size = 1;
    if (!gelf_update_shdr(section, &header))
        return false;
    if (!bytes)
        return true;
    /* Releases of libdw differ in which of the two they ask for. */
    Elf_Data *raw = elf_rawdata(section, NULL), *cooked = elf_getdata(section, NULL);
    if (!raw || !cooked)
        return false;
    raw->d_buf = cooked->d_buf = bytes;
    raw->d_size = cooked->d_size = size;
    return true;
}

static bool substitute_all(const hdx_dwarf_file *file)
{
    size_t names;
    if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(file->elf, next));) {
        const size_t number = elf_ndxscn(next);
        size_t id = 0;
        while (id < HDX_SECTION_COUNT && file->sections->all[id].number != number)
            id++;
        const bool is_ours = id < HDX_SECTION_COUNT;
        if (number != names && !substitute(next, is_ours ? bytes_of(file, id) : NULL,
                                           is_ours ? file->sections->all[id].size : 0))
            return false;
    }
    return true;
}

/* libdw reads all headers up to a unit's when it first meets that unit, so it meets them now. */
static hdx_status list_units(hdx_dwarf_view *view, hdx_dwarf_file *file, hdx_error *err)
{
    const uint64_t size = file->sections->all[HDX_DEBUG_INFO].size;
    for (Dwarf_Off offset = 0, next; offset < size; offset = next) {
        hdx_dwarf_trim(view);
        load_bytes(view, bytes_of(file, HDX_DEBUG_INFO) + offset, UNIT_HEAD_SIZE);
        size_t header_size;
        Dwarf_Die root;
        const int result = dwarf_next_unit(file->dwarf, offset, &next, &header_size, NULL, NULL,
                                           NULL, NULL, NULL, NULL);
        if (result > 0 ||
            !hdx_dwarf_require(view, result == 0 && next > offset && next <= size &&
                                         dwarf_offdie(file->dwarf, offset + header_size, &root)))
            break;
        HDX_TRY(hdx_vec_push(view->env, &file->roots, offset + header_size, err));
    }
    return hdx_dwarf_check(view, err);
}

static hdx_status open_sparse(const hdx_env *env, const hdx_sections *sections, hdx_section_id id,
                              hdx_sparse *sparse, hdx_error *err)
{
    const hdx_debug_section *section = &sections->all[id];
    if (!section->number || section->bytes)
        return HDX_OK;
    return hdx_sparse_open(env, &sections->elf.file, section->offset, section->size, sparse, err);
}

static hdx_status open_file(hdx_dwarf_view *view, const hdx_sections *sections,
                            hdx_dwarf_file *file, hdx_error *err)
{
    file->sections = sections;
    HDX_TRY(open_sparse(view->env, sections, HDX_DEBUG_INFO, &file->info, err));
    HDX_TRY(open_sparse(view->env, sections, HDX_DEBUG_STR, &file->strings, err));
    file->elf = elf_begin(sections->elf.file.fd, ELF_C_READ, NULL);
    if (!substitute_all(file))
        return hdx_elf_fail(&sections->elf, err);
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (!hdx_dwarf_require(view, file->dwarf != NULL))
        return hdx_dwarf_check(view, err);
    hdx_dwarf_guard_file(file->dwarf);
    return list_units(view, file, err);
}

hdx_status hdx_dwarf_open(const hdx_debug_info *info, hdx_dwarf_view *view, hdx_error *err)
{
    *view = (hdx_dwarf_view){.env = info->env, .info = info};
    HDX_TRY(open_file(view, &info->main, &view->main, err));
    if (!info->alt.elf.handle)
        return HDX_OK;
    HDX_TRY(open_file(view, &info->alt, &view->alt, err));
    dwarf_setalt(view->main.dwarf, view->alt.dwarf);
    return HDX_OK;
}

static void close_file(const hdx_env *env, hdx_dwarf_file *file)
{
    (void)dwarf_end(file->dwarf);
    (void)elf_end(file->elf);
    hdx_sparse_close(env, &file->info);
    hdx_sparse_close(env, &file->strings);
    hdx_vec_free(env, &file->roots);
}

void hdx_dwarf_close(hdx_dwarf_view *view)
{
    if (view->env) {
        close_file(view->env, &view->main);
        close_file(view->env, &view->alt);
    }
    *view = (hdx_dwarf_view){0};
}
