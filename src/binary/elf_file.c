#include "binary/elf_file.h"

static hdx_status fail_damaged(const hdx_elf *elf, const char *problem, hdx_error *err)
{
    const hdx_status status = hdx_fail(err, HDX_ERR_SYMBOLS, elf->file.name,
                                       "truncated or damaged ELF file: %s", problem);
    hdx_error_hint(err, "copy or link the binary again");
    return status;
}

hdx_status hdx_elf_fail(const hdx_elf *elf, hdx_error *err)
{
    return fail_damaged(elf, elf_errmsg(-1), err);
}

static hdx_status check_magic(const hdx_file *file, hdx_error *err)
{
    char magic[SELFMAG] = {0};
    HDX_TRY(hdx_file_read(file, 0, magic, HDX_MIN(sizeof magic, file->size), err));
    if (memcmp(magic, ELFMAG, SELFMAG) != 0)
        return hdx_fail(err, HDX_ERR_FORMAT, file->name, "is not an ELF file");
    return HDX_OK;
}

static bool lies_within(const hdx_elf *elf, uint64_t offset, uint64_t size)
{
    return hdx_saturating_add(offset, size) <= elf->file.size;
}

/* libelf takes a file that was cut short for one without sections. */
static hdx_status check_extent(const hdx_elf *elf, hdx_error *err)
{
    const GElf_Ehdr *header = &elf->header;
    if (!lies_within(elf, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize))
        return fail_damaged(elf, "the section headers lie past its end", err);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));) {
        GElf_Shdr about;
        if (!gelf_getshdr(section, &about))
            return hdx_elf_fail(elf, err);
        if (about.sh_type != SHT_NOBITS && !lies_within(elf, about.sh_offset, about.sh_size))
            return fail_damaged(elf, "a section lies past its end", err);
    }
    return HDX_OK;
}

static hdx_status begin(hdx_elf *elf, void *image, hdx_error *err)
{
    HDX_TRY(check_magic(&elf->file, err));
    (void)elf_version(EV_CURRENT);
    elf->handle =
        image ? elf_memory(image, elf->file.size) : elf_begin(elf->file.fd, ELF_C_READ, NULL);
    if (!elf->handle || !gelf_getehdr(elf->handle, &elf->header))
        return fail_damaged(elf, "its header cannot be read", err);
    return check_extent(elf, err);
}

hdx_status hdx_elf_open(const hdx_env *env, const char *path, hdx_elf *elf, hdx_error *err)
{
    *elf = (hdx_elf){0};
    HDX_TRY(hdx_file_open(env, path, &elf->file, err));
    return begin(elf, NULL, err);
}

hdx_status hdx_elf_wrap(const hdx_env *env, const char *name, void *image, size_t size,
                        hdx_elf *elf, hdx_error *err)
{
    *elf = (hdx_elf){0};
    HDX_TRY(hdx_file_wrap(env, name, image, size, &elf->file, err));
    return begin(elf, image, err);
}

void hdx_elf_close(const hdx_env *env, hdx_elf *elf)
{
    (void)elf_end(elf->handle);
    hdx_file_close(env, &elf->file);
    *elf = (hdx_elf){0};
}

static hdx_bytes build_id_among(Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, content;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &content));) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            return (hdx_bytes){bytes + content, note.n_descsz};
    }
    return (hdx_bytes){0};
}

/* A file without sections still has its notes in a segment. */
static hdx_bytes build_id_in_segments(const hdx_elf *elf)
{
    hdx_bytes id = {0};
    GElf_Phdr segment;
    for (int i = 0; !id.size && gelf_getphdr(elf->handle, i, &segment); i++)
        if (segment.p_type == PT_NOTE && lies_within(elf, segment.p_offset, segment.p_filesz))
            id = build_id_among(
                elf_getdata_rawchunk(elf->handle, (int64_t)segment.p_offset, segment.p_filesz,
                                     segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
    return id;
}

hdx_bytes hdx_elf_build_id(const hdx_elf *elf)
{
    if (!elf_nextscn(elf->handle, NULL))
        return build_id_in_segments(elf);
    hdx_bytes id = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; !id.size && (section = elf_nextscn(elf->handle, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE)
            id = build_id_among(elf_getdata(section, NULL));
    return id;
}

const char *hdx_elf_section_name(const hdx_elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
    size_t names;
    if (!gelf_getshdr(section, header) || header->sh_type == SHT_NOBITS || header->sh_size == 0 ||
        elf_getshdrstrndx(elf->handle, &names) != 0)
        return "";
    const char *name = elf_strptr(elf->handle, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *hdx_elf_find_section(const hdx_elf *elf, const char *name)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf->handle, section));)
        if (strcmp(hdx_elf_section_name(elf, section, &header), name) == 0)
            return section;
    return NULL;
}

hdx_bytes hdx_elf_section_bytes(const hdx_elf *elf, const char *name)
{
    Elf_Scn *section = hdx_elf_find_section(elf, name);
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    return data && data->d_buf ? (hdx_bytes){data->d_buf, data->d_size} : (hdx_bytes){0};
}
