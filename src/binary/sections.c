#include "binary/sections_formats.h"

enum {
    MAGIC_SIZE = 8,
    WINDOW_SIZE = 4096,
    FIRST_JAVA_VERSION = 45 /* a class file has the magic of a universal binary, and then this */
};

static const struct {
    const char *name;
    hdx_status (*read)(hdx_sections *, hdx_scanner *, hdx_error *);
} formats[] = {[HDX_BINARY_ELF] = {"ELF", hdx_sections_read_elf},
               [HDX_BINARY_PE] = {"PE", hdx_sections_read_pe},
               [HDX_BINARY_MACHO] = {"Mach-O", hdx_sections_read_macho}};

static bool begins_with(hdx_bytes head, const char *magic)
{
    return memcmp(head.data, magic, strlen(magic)) == 0;
}

/* A text may begin with "MZ" too, but has no NUL. */
hdx_binary_format hdx_binary_format_of(hdx_bytes head)
{
    if (head.size < 4)
        return HDX_NO_BINARY;
    if (begins_with(head, "\177ELF"))
        return HDX_BINARY_ELF;
    if (head.size < MAGIC_SIZE)
        return HDX_NO_BINARY;
    if (begins_with(head, "MZ") && memchr(head.data, 0, MAGIC_SIZE))
        return HDX_BINARY_PE;
    const bool is_universal = begins_with(head, "\xca\xfe\xba\xbe") &&
                              (uint32_t)hdx_load_key64(head.data) < FIRST_JAVA_VERSION;
    return is_universal || begins_with(head, "\xcf\xfa\xed\xfe") ||
                   begins_with(head, "\xce\xfa\xed\xfe")
               ? HDX_BINARY_MACHO
               : HDX_NO_BINARY;
}

uint64_t hdx_sections_scan(const hdx_sections *self, hdx_scanner *in, unsigned size)
{
    const uint8_t *at = hdx_scan_take(in, size);
    return at ? hdx_sections_number(self, at, size) : 0;
}

size_t hdx_sections_scan_name(hdx_sections *self, hdx_scanner *in, size_t size)
{
    const size_t start = self->names.size;
    const uint8_t *name = hdx_scan_take(in, size);
    hdx_put_bytes(&self->names, name, name ? size : 0);
    hdx_put_u8(&self->names, 0);
    return start;
}

hdx_status hdx_sections_scan_build_id(hdx_sections *self, hdx_scanner *in, uint64_t size,
                                      hdx_error *err)
{
    if (hdx_scan_fits(in, size, 1) > HDX_MAX_BUILD_ID_LENGTH)
        return hdx_fail(err, HDX_ERR_LIMIT, self->file.name,
                        "its build id passes the limit of %d bytes", HDX_MAX_BUILD_ID_LENGTH);
    const uint8_t *id = hdx_scan_ok(in) ? hdx_scan_take(in, (size_t)size) : NULL;
    if (id)
        memcpy(self->build_id, id, self->build_id_length = (size_t)size);
    return HDX_OK;
}

hdx_status hdx_sections_add(hdx_sections *self, hdx_scanner *in, hdx_binary_section section,
                            hdx_error *err)
{
    const uint64_t end = hdx_saturating_add(section.offset, section.stored_size);
    (void)hdx_scan_require(in, !section.stored_size || end <= self->file.size,
                           "a section lies past its end");
    return hdx_vec_push(self->env, &self->list, section, err);
}

static hdx_status read_headers(hdx_sections *self, hdx_scanner *in, hdx_error *err)
{
    uint8_t magic[MAGIC_SIZE];
    const hdx_bytes head = {magic, (size_t)HDX_MIN(self->file.size, sizeof magic)};
    HDX_TRY(hdx_file_read(&self->file, 0, magic, head.size, err));
    self->format = hdx_binary_format_of(head);
    if (self->format == HDX_NO_BINARY)
        return hdx_fail(err, HDX_ERR_FORMAT, self->file.name, "is not an ELF, PE or Mach-O file");
    HDX_TRY(formats[self->format].read(self, in, err));
    HDX_TRY(hdx_buffer_check(&self->names, err));
    if (in->status != HDX_ERR_CORRUPT)
        return hdx_scan_check(in, NULL, err);
    hdx_error_set(err, HDX_ERR_SYMBOLS, self->file.name, NULL, HDX_NO_OFFSET,
                  "truncated or damaged %s file: %s", formats[self->format].name, in->problem);
    hdx_error_hint(err, "copy or link the binary again");
    return HDX_ERR_SYMBOLS;
}

hdx_status hdx_sections_adopt(const hdx_env *env, hdx_file *file, hdx_sections *sections,
                              hdx_error *err)
{
    *sections = (hdx_sections){.env = env, .file = *file, .names.env = env};
    *file = (hdx_file){0};
    hdx_scanner in = hdx_scan_file(env, &sections->file, 0, sections->file.size, WINDOW_SIZE);
    const hdx_status status = read_headers(sections, &in, err);
    hdx_scan_close(&in);
    return status;
}

hdx_status hdx_sections_open(const hdx_env *env, const char *path, hdx_sections *sections,
                             hdx_error *err)
{
    *sections = (hdx_sections){0};
    hdx_file file;
    HDX_TRY(hdx_file_open(env, path, &file, err));
    return hdx_sections_adopt(env, &file, sections, err);
}

void hdx_sections_close(hdx_sections *sections)
{
    if (!sections->env)
        return;
    hdx_vec_free(sections->env, &sections->code);
    hdx_vec_free(sections->env, &sections->list);
    hdx_buffer_free(&sections->names);
    hdx_file_close(sections->env, &sections->file);
    *sections = (hdx_sections){0};
}

const char *hdx_sections_name(const hdx_sections *sections, const hdx_binary_section *section)
{
    return section->name < sections->names.size ? (const char *)sections->names.data + section->name
                                                : "";
}

const hdx_binary_section *hdx_sections_find(const hdx_sections *sections, const char *name)
{
    for (size_t i = 0; i < sections->list.count; i++)
        if (strcmp(hdx_sections_name(sections, &sections->list.items[i]), name) == 0)
            return &sections->list.items[i];
    return NULL;
}

hdx_status hdx_sections_read(const hdx_sections *sections, const hdx_binary_section *section,
                             hdx_buffer *out, hdx_error *err)
{
    if (!section || !section->stored_size)
        return HDX_OK;
    if (section->is_compressed) {
        hdx_error_set(err, HDX_ERR_SYMBOLS, sections->file.name, NULL, HDX_NO_OFFSET,
                      "its section %s is compressed", hdx_sections_name(sections, section));
        hdx_error_hint(err, "unpack it with llvm-objcopy --compress-sections '%s=none'",
                       hdx_sections_name(sections, section));
        return HDX_ERR_SYMBOLS;
    }
    uint8_t *room = hdx_buffer_extend(out, section->stored_size);
    return room ? hdx_file_read(&sections->file, section->offset, room,
                                (size_t)section->stored_size, err)
                : hdx_fail_memory(err);
}
