#include "symbolize/survey.h"

#include "base/parallel.h"
#include "symbolize/elf_file.h"
#include "symbolize/symbolize.h"

#include <elfutils/libdw.h>

static hdx_status list_rows(const hdx_env *env, Dwarf *dwarf, hdx_u64_vec *addresses,
                            hdx_error *err)
{
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);) {
        Dwarf_Lines *lines;
        size_t count;
        if (dwarf_getsrclines(&root, &lines, &count) != 0)
            continue;
        for (size_t i = 0; i < count; i++) {
            Dwarf_Addr address;
            if (dwarf_lineaddr(dwarf_onesrcline(lines, i), &address) == 0)
                HDX_TRY(hdx_vec_push(env, addresses, address, err));
        }
    }
    return HDX_OK;
}

static hdx_status list_addresses(const hdx_binaries *binaries, const hdx_binary *binary,
                                 hdx_u64_vec *addresses, hdx_error *err)
{
    hdx_elf elf;
    hdx_status status = hdx_elf_open(binaries->env, binary->path, &elf, err);
    Dwarf *dwarf = status == HDX_OK ? dwarf_begin_elf(elf.handle, DWARF_C_READ, NULL) : NULL;
    if (dwarf)
        status = list_rows(binaries->env, dwarf, addresses, err);
    (void)dwarf_end(dwarf);
    hdx_elf_close(binaries->env, &elf);
    return status;
}

static void keep_distinct_code(const hdx_binary *binary, hdx_u64_vec *addresses)
{
    hdx_vec_sort(addresses, hdx_compare_u64);
    size_t kept = 0;
    for (size_t i = 0; i < addresses->count; i++) {
        const uint64_t address = addresses->items[i];
        if ((!kept || address != addresses->items[kept - 1]) &&
            hdx_binary_has_code_at(binary, address))
            addresses->items[kept++] = address;
    }
    addresses->count = kept;
}

static hdx_status survey_binary(const hdx_binaries *binaries, const hdx_binary *binary,
                                hdx_catalog *catalog, hdx_error *err)
{
    const hdx_symbolize_options options = {.threads = hdx_core_count()};
    hdx_u64_vec addresses = {0};
    hdx_u32_vec chains = {0};
    hdx_status status = list_addresses(binaries, binary, &addresses, err);
    if (status == HDX_OK) {
        keep_distinct_code(binary, &addresses);
        status = hdx_vec_reserve(binaries->env, &chains, addresses.count, err);
    }
    if (status == HDX_OK)
        status = hdx_symbolize(binaries, binary, &options, addresses.items, addresses.count,
                               catalog, chains.items, err);
    hdx_vec_free(binaries->env, &addresses);
    hdx_vec_free(binaries->env, &chains);
    return status;
}

hdx_status hdx_survey(const hdx_paths *paths, const hdx_paths *debug_dirs, hdx_catalog *catalog,
                      hdx_error *err)
{
    hdx_binaries binaries;
    hdx_status status = hdx_binaries_open(catalog->env, paths, debug_dirs, &binaries, err);
    for (size_t i = 0; status == HDX_OK && i < binaries.list.count; i++) {
        const hdx_binary *binary = &binaries.list.items[i];
        status = survey_binary(&binaries, binary, catalog, err);
        /* A directory may hold any program besides those that matter. */
        if (status == HDX_ERR_SYMBOLS && !binary->was_named)
            status = HDX_OK;
    }
    hdx_binaries_close(&binaries);
    return status;
}
