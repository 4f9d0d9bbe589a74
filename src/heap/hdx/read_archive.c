#include "heap/hdx/read_archive.h"

#include "heap/hdx/native.h"

#include <inttypes.h>

#define RESTORE_HINT "copy the file again, or merge its inputs anew"
#define UPGRADE_HINT "read it with a later release of heapdex"

enum {
    WORD_BITS = 64
};

typedef struct header {
    uint32_t version, required_features, section_count;
    uint64_t file_size, directory_checksum;
} header;

void hdx_archive_blame(const hdx_archive *archive, const char *part, uint64_t offset,
                       const char *problem, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_CORRUPT, archive->file.name, part, offset, "damaged: %s", problem);
    hdx_error_hint(err, RESTORE_HINT);
}

/* A magic number that is cut short, or has one wrong byte, still tells what the file was. */
bool hdx_native_sniff(hdx_bytes head)
{
    const size_t size = HDX_MIN(head.size, (size_t)HDX_MAGIC_SIZE);
    size_t wrong = 0;
    for (size_t i = 0; i < size; i++)
        wrong += head.data[i] != (uint8_t)HDX_MAGIC[i];
    return size == HDX_MAGIC_SIZE ? wrong <= 1 : size > 0 && wrong == 0;
}

static hdx_status fail_truncated(const hdx_file *file, const char *part, uint64_t whole,
                                 hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_CORRUPT, file->name, part, file->size,
                  "truncated: it ends after %" PRIu64 " of %" PRIu64 " bytes", file->size, whole);
    hdx_error_hint(err, RESTORE_HINT);
    return HDX_ERR_CORRUPT;
}

static hdx_status check_support(const hdx_file *file, const header *head, hdx_error *err)
{
    if (head->version < 1 || head->version > HDX_NATIVE_VERSION)
        hdx_error_set(err, HDX_ERR_VERSION, file->name, NULL, HDX_NO_OFFSET,
                      "has .hdx format version %" PRIu32 ", but heapdex " HDX_VERSION
                      " reads versions 1 to %d",
                      head->version, HDX_NATIVE_VERSION);
    else if (head->required_features)
        hdx_error_set(err, HDX_ERR_VERSION, file->name, NULL, HDX_NO_OFFSET,
                      "needs .hdx feature %d, which heapdex " HDX_VERSION " does not have",
                      __builtin_ctz(head->required_features));
    else
        return HDX_OK;
    hdx_error_hint(err, UPGRADE_HINT);
    return HDX_ERR_VERSION;
}

static hdx_status read_header(const hdx_archive *self, header *head, hdx_error *err)
{
    const hdx_file *file = &self->file;
    uint8_t bytes[HDX_HEADER_SIZE];
    const size_t size = (size_t)HDX_MIN(sizeof bytes, file->size);
    HDX_TRY(hdx_file_read(file, 0, bytes, size, err));
    if (size && !hdx_native_sniff((hdx_bytes){bytes, size}))
        return hdx_fail(err, HDX_ERR_FORMAT, file->name, "is not an .hdx file");
    if (size < sizeof bytes)
        return fail_truncated(file, "header", sizeof bytes, err);

    hdx_scanner in = hdx_scan_bytes((hdx_bytes){bytes, size}, file->name, 0);
    hdx_scan_skip(&in, HDX_MAGIC_SIZE);
    head->version = hdx_scan_u32(&in);
    head->required_features = hdx_scan_u32(&in);
    (void)hdx_scan_u32(&in); /* optional features */
    head->section_count = hdx_scan_u32(&in);
    head->file_size = hdx_scan_u64(&in);
    head->directory_checksum = hdx_scan_u64(&in);
    const uint64_t checksum = hdx_checksum((hdx_bytes){bytes, (size_t)hdx_scan_offset(&in)}, 0);
    const bool is_whole = hdx_checksums_agree(checksum, hdx_scan_u64(&in)) &&
                          memcmp(bytes, HDX_MAGIC, HDX_MAGIC_SIZE) == 0;
    HDX_TRY(hdx_archive_require(self, is_whole, "header", 0, "wrong checksum", err));
    HDX_TRY(check_support(file, head, err));
    if (file->size < head->file_size)
        return fail_truncated(file, NULL, head->file_size, err);
    return hdx_archive_require(self, file->size == head->file_size, NULL, head->file_size,
                               "bytes follow the end of the profile", err);
}

static size_t directory_entry_size(const hdx_archive *self)
{
    return hdx_archive_is_v1(self) ? HDX_V1_DIRECTORY_ENTRY_SIZE : HDX_DIRECTORY_ENTRY_SIZE;
}

static bool has_sound_pages(const hdx_directory_entry *about, hdx_section_form form)
{
    const uint64_t page = about->page_size;
    if (form != HDX_UNKNOWN_FORM && (form == HDX_BLOCKS) != (page == 0))
        return false;
    if (page == 0)
        return true;
    const uint64_t pages = about->plain_size / page + (about->plain_size % page != 0);
    return page <= HDX_MAX_PAGE_SIZE && about->block_count == pages;
}

/* Tells whether the rows fit the section. */
static bool place_cells(hdx_archive_section *section)
{
    const hdx_directory_entry *about = &section->about;
    for (unsigned i = 0, bits = 0; i < HDX_MAX_CELLS; bits += about->widths[i++]) {
        if (about->widths[i] > hdx_widest_cell(section->kind, i))
            return false;
        const uint64_t mask = about->widths[i] ? UINT64_MAX >> (WORD_BITS - about->widths[i]) : 0;
        section->cells[i] = (hdx_cell_place){mask, (uint8_t)(bits / 8), bits % 8};
    }
    const uint32_t size = section->row_size = hdx_row_size(about->widths);
    while (size << section->page_shift < about->page_size)
        section->page_shift++;
    section->row_mask = (UINT32_C(1) << section->page_shift) - 1;
    return size << section->page_shift == about->page_size && about->plain_size % size == 0 &&
           about->plain_size / size == about->item_count;
}

static void scan_section(const hdx_archive *self, hdx_scanner *in, hdx_archive_section *section)
{
    hdx_directory_entry *about = &section->about;
    about->kind = hdx_scan_u32(in);
    about->page_size = hdx_scan_u32(in);
    about->item_count = hdx_scan_u64(in);
    about->block_count = hdx_scan_u64(in);
    about->plain_size = hdx_scan_u64(in);
    about->stored_size = hdx_scan_u64(in);
    about->index_checksum = hdx_scan_u64(in);
    for (size_t i = 0; i < HDX_MAX_CELLS && !hdx_archive_is_v1(self); i++)
        about->widths[i] = hdx_scan_u8(in);

    const hdx_section_form form = hdx_section_form_in(self->reader.info.version, about->kind);
    section->kind = form == HDX_UNKNOWN_FORM ? 0 : about->kind;
    const uint32_t last_kind = section == self->sections ? 0 : section[-1].about.kind;
    (void)hdx_scan_require(in, about->kind > last_kind, "sections are out of order");
    (void)hdx_scan_require(
        in, has_sound_pages(about, form) && (form != HDX_ROWS || place_cells(section)),
        "a section's sizes disagree");
}

static uint64_t index_size(const hdx_directory_entry *about)
{
    return hdx_saturating_multiply(about->block_count, HDX_INDEX_ENTRY_SIZE);
}

/* Works out where each index lies, and gives the end of the last. */
static uint64_t place_sections(hdx_archive *self)
{
    uint64_t offset = HDX_HEADER_SIZE;
    for (size_t i = 0; i < self->section_count; i++)
        offset = hdx_saturating_add(offset, self->sections[i].about.stored_size);
    for (size_t i = 0; i < self->section_count; i++) {
        hdx_archive_section *section = &self->sections[i];
        section->index_offset = offset;
        offset = hdx_saturating_add(offset, index_size(&section->about));
        if (section->kind)
            self->known[section->kind] = *section;
    }
    return offset;
}

static hdx_status list_sizes(hdx_archive *self, hdx_error *err)
{
    const size_t count = self->section_count + 2;
    self->sizes = hdx_new_array(&self->reader.env, hdx_section, count);
    if (!self->sizes)
        return hdx_fail_memory(err);
    self->sizes[0] = (hdx_section){"header", HDX_HEADER_SIZE};
    for (size_t i = 0; i < self->section_count; i++) {
        const hdx_directory_entry *about = &self->sections[i].about;
        self->sizes[i + 1] = (hdx_section){hdx_section_name(self->sections[i].kind),
                                           about->stored_size + index_size(about)};
    }
    self->sizes[count - 1] =
        (hdx_section){"directory", self->section_count * directory_entry_size(self)};
    self->reader.info.sections = self->sizes;
    self->reader.info.section_count = count;
    return HDX_OK;
}

static hdx_status read_directory(hdx_archive *self, const header *head, hdx_error *err)
{
    uint8_t bytes[HDX_MAX_SECTIONS * HDX_DIRECTORY_ENTRY_SIZE];
    const uint64_t size = (uint64_t)head->section_count * directory_entry_size(self);
    if (head->section_count > HDX_MAX_SECTIONS)
        return hdx_fail(err, HDX_ERR_LIMIT, self->file.name,
                        "%" PRIu32 " sections pass the limit of %d", head->section_count,
                        HDX_MAX_SECTIONS);
    HDX_TRY(hdx_archive_require(self, size && size <= self->file.size - HDX_HEADER_SIZE, "header",
                                0, "the number of sections does not fit the file", err));
    const uint64_t offset = self->file.size - size;
    HDX_TRY(hdx_file_read(&self->file, offset, bytes, (size_t)size, err));
    const uint64_t checksum = hdx_checksum((hdx_bytes){bytes, (size_t)size}, 0);
    HDX_TRY(hdx_archive_require(self, hdx_checksums_agree(checksum, head->directory_checksum),
                                "directory", offset, "wrong checksum", err));

    self->sections = hdx_new_array(&self->reader.env, hdx_archive_section, head->section_count);
    if (!self->sections)
        return hdx_fail_memory(err);
    self->section_count = head->section_count;
    hdx_scanner in = hdx_scan_bytes((hdx_bytes){bytes, (size_t)size}, self->file.name, offset);
    for (size_t i = 0; i < self->section_count; i++)
        scan_section(self, &in, &self->sections[i]);
    (void)hdx_scan_require(&in, place_sections(self) == offset,
                           "the sections do not fill the file");
    return hdx_scan_check(&in, "directory", err);
}

hdx_status hdx_archive_read_frame(hdx_archive *archive, hdx_error *err)
{
    header head;
    HDX_TRY(read_header(archive, &head, err));
    for (uint32_t kind = 0; kind < HDX_SECTION_KINDS; kind++)
        archive->known[kind].kind = kind;
    archive->reader.info.format = HDX_FORMAT_HDX;
    archive->reader.info.version = head.version;
    archive->reader.info.file_size = head.file_size;
    HDX_TRY(read_directory(archive, &head, err));
    return list_sizes(archive, err);
}
