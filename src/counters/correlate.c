#include "counters/correlate.h"

#include "binary/elf_file.h"

/* The one that was named may stand in if there is no build id to tell by. */
static hdx_status choose_binary(const hdx_binaries *binaries, const hdx_profraw_profile *profile,
                                const hdx_binary **out, hdx_error *err)
{
    hdx_scanner in = hdx_scan_bytes(profile->binary_ids, NULL, 0);
    hdx_bytes id = {0};
    if (!hdx_pgo_scan_binary_id(&in, profile->dialect.order, &id))
        id.size = 0;
    const hdx_binary *only = binaries->list.count == 1 ? binaries->list.items : NULL;
    *out = only && (!id.size || !only->build_id_length)
               ? only
               : hdx_binaries_find(binaries, id.data, id.size);
    if (*out)
        return HDX_OK;
    char text[2 * HDX_MAX_BUILD_ID_LENGTH + 1];
    hdx_error_set(err, HDX_ERR_SYMBOLS, NULL, NULL, HDX_NO_OFFSET,
                  "has only counters, and needs the binary%s%s to tell whose they are",
                  id.size ? " with build id " : "", hdx_hex(text, sizeof text, id));
    hdx_error_hint(err, "name that binary, unstripped or with its debug file, among the binaries");
    return HDX_ERR_SYMBOLS;
}

/* A debug file keeps the headers of the sections whose bytes it leaves out. */
static bool find_header(const hdx_elf *elf, const char *wanted, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(elf->handle, &names) != 0)
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        const char *name =
            gelf_getshdr(section, header) ? elf_strptr(elf->handle, names, header->sh_name) : NULL;
        if (name && strcmp(name, wanted) == 0)
            return true;
    }
    return false;
}

/* The linker keeps the record of each copy of an inline function, and all point to one's counters.
 */
static hdx_status drop_repeats(const hdx_env *env, const hdx_profraw_dialect *dialect,
                               hdx_bytes records, hdx_buffer *kept, hdx_error *err)
{
    hdx_set seen = {0};
    hdx_status status = HDX_OK;
    const size_t size = dialect->record_size;
    for (size_t at = 0; at + size <= records.size && status == HDX_OK; at += size) {
        const uint64_t counters =
            hdx_profraw_pointer(dialect, records.data + at + HDX_PROFRAW_COUNTERS_AT);
        const uint32_t count = hdx_set_count(&seen);
        status = hdx_set_add(env, &seen, &counters, sizeof counters, NULL, err);
        if (counters && hdx_set_count(&seen) > count)
            hdx_put_bytes(kept, records.data + at, size);
    }
    hdx_set_free(env, &seen);
    return status == HDX_OK ? hdx_buffer_check(kept, err) : status;
}

static hdx_status read_records(const hdx_env *env, const hdx_elf *elf, hdx_profraw_profile profile,
                               hdx_profraw_layout *layout, hdx_error *err)
{
    GElf_Shdr bitmaps;
    profile.bitmaps_delta = find_header(elf, "__llvm_prf_bits", &bitmaps) ? bitmaps.sh_addr : 0;
    hdx_buffer kept = {.env = env};
    hdx_status status = drop_repeats(env, &profile.dialect, profile.records, &kept, err);
    profile.records = hdx_buffer_bytes(&kept);
    if (status == HDX_OK)
        status = hdx_profraw_layout_read(env, layout, &profile, true, err);
    hdx_buffer_free(&kept);
    hdx_vec_free(env, &layout->valued); /* such a profile has no values */
    return status;
}

static hdx_status refuse(const hdx_binary *binary, const char *problem, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_SYMBOLS, NULL, NULL, HDX_NO_OFFSET, "has only counters, and %s %s",
                  binary->path, problem);
    hdx_error_hint(err, "name the binary that wrote the profile, before it was stripped");
    return HDX_ERR_SYMBOLS;
}

static hdx_status read_binary(const hdx_binaries *binaries, const hdx_binary *binary,
                              const hdx_elf *elf, hdx_profraw_profile profile,
                              hdx_profraw_layout *layout, hdx_error *err)
{
    GElf_Shdr counters;
    if (!find_header(elf, "__llvm_prf_cnts", &counters) ||
        counters.sh_size != profile.counters.size)
        return refuse(binary, "has another number of them", err);
    profile.counters_delta = counters.sh_addr;
    profile.records = hdx_elf_section_bytes(elf, "__llvm_covdata");
    profile.names = hdx_elf_section_bytes(elf, "__llvm_covnames");
    if (profile.records.size)
        return read_records(binaries->env, elf, profile, layout, err);
    return hdx_correlate_by_debug_info(binaries, binary, &profile, counters.sh_addr, layout, err);
}

hdx_status hdx_correlate(const hdx_binaries *binaries, const hdx_profraw_profile *profile,
                         hdx_profraw_layout *layout, hdx_error *err)
{
    const hdx_binary *binary;
    HDX_TRY(choose_binary(binaries, profile, &binary, err));
    hdx_status status = HDX_NOT_FOUND;
    for (size_t i = 0; hdx_binary_path(binary, i) && status == HDX_NOT_FOUND; i++) {
        hdx_elf elf;
        status = hdx_elf_open(binaries->env, hdx_binary_path(binary, i), &elf, err);
        if (status == HDX_OK)
            status = read_binary(binaries, binary, &elf, *profile, layout, err);
        hdx_elf_close(binaries->env, &elf);
    }
    return status == HDX_NOT_FOUND ? refuse(binary, "does not tell whose they are", err) : status;
}
