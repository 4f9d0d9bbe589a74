#include "samples/reader/reader.h"

#include "samples/binary/layout.h"
#include "samples/model/pack.h"
#include "samples/text/read.h"

static hdx_status identify(const hdx_env *env, const hdx_file *file, hdx_format *format,
                           hdx_error *err)
{
    const size_t size = (size_t)HDX_MIN(file->size, 64 * HDX_KIB);
    hdx_scanner in = hdx_scan_file(env, file, 0, size, size);
    const hdx_bytes head = {hdx_scan_take(&in, size), size};
    hdx_status status = hdx_scan_check(&in, NULL, err);
    *format = HDX_FORMAT_SAMPLES_TEXT;
    if (status == HDX_OK && hdx_samples_sniff_binary(head))
        *format = hdx_samples_sniff_plain(head) ? HDX_FORMAT_SAMPLES_BINARY
                                                : HDX_FORMAT_SAMPLES_EXTBINARY;
    else if (status == HDX_OK && !hdx_samples_sniff_text(head))
        status = HDX_NOT_FOUND;
    hdx_scan_close(&in);
    return status;
}

static void close_reader(hdx_kind_reader *base)
{
    hdx_samples_reader *self = (hdx_samples_reader *)base;
    const hdx_env *env = &self->env;
    hdx_samples_tables_close(&self->tables);
    hdx_buffer_free(&self->packed);
    hdx_samples_names_free(&self->names);
    hdx_vec_free(env, &self->new_names);
    hdx_set_free(env, &self->symbols);
    hdx_set_free(env, &self->keys);
    hdx_vec_free(env, &self->pieces);
    hdx_vec_free(env, &self->first_pieces);
    hdx_vec_free(env, &self->guids);
    hdx_vec_free(env, &self->ranks);
    hdx_vec_free(env, &self->by_guid);
    hdx_file_close(env, &self->file);
    hdx_free(env, self);
}

typedef struct listing {
    hdx_samples_reader *reader;
    hdx_buffer key;
} listing;

static hdx_status add_piece(void *context, const hdx_samples_function *function,
                            hdx_samples_position position, hdx_error *err)
{
    listing *self = context;
    hdx_samples_reader *reader = self->reader;
    hdx_samples_piece piece = {.position = position};
    HDX_TRY(hdx_samples_make_key(&self->key, function, err));
    HDX_TRY(hdx_set_append(&reader->env, &reader->keys, self->key.data, self->key.size, &piece.rank,
                           err));
    return hdx_vec_push(&reader->env, &reader->pieces, piece, err);
}

static hdx_status pack_piece(void *context, hdx_samples_function *function, hdx_error *err)
{
    hdx_buffer *packed = &((listing *)context)->reader->packed;
    HDX_TRY(add_piece(context, function, (hdx_samples_position){.offset = packed->size}, err));
    hdx_samples_pack(packed, function);
    (void)hdx_buffer_reserve(packed, HDX_SAMPLES_PACK_SLACK);
    return hdx_buffer_check(packed, err);
}

static hdx_status list_text(listing *self, hdx_error *err)
{
    hdx_samples_reader *reader = self->reader;
    hdx_samples_input *input;
    reader->is_packed = true;
    hdx_status status =
        hdx_samples_open_text(&reader->env, &reader->file, &reader->names, NULL, &input, err);
    if (status == HDX_OK)
        status = hdx_samples_for_each(&reader->env, &input->source, pack_piece, self, err);
    if (input) {
        reader->info.flags = input->flags;
        input->close(input);
    }
    return status;
}

static hdx_status list_binary(listing *self, hdx_error *err)
{
    hdx_samples_reader *reader = self->reader;
    HDX_TRY(hdx_samples_tables_open(&reader->env, &reader->file, &reader->names, &reader->symbols,
                                    &reader->tables, err));
    reader->info.flags = reader->tables.flags;
    if (hdx_samples_has_offsets(&reader->tables))
        return hdx_samples_list_offsets(&reader->tables, add_piece, self, err);
    reader->is_packed = true;
    hdx_samples_decoder decoder = hdx_samples_decoder_of(&reader->tables);
    const hdx_status status =
        hdx_samples_for_each(&reader->env, &decoder.source, pack_piece, self, err);
    hdx_samples_decoder_close(&decoder);
    return status;
}

static hdx_status rank_pieces(hdx_samples_reader *self, hdx_error *err)
{
    HDX_TRY(hdx_samples_sort_names(&self->names, &self->new_names, err));
    for (uint32_t i = 0; i < hdx_set_count(&self->keys); i++)
        hdx_samples_rename_key((uint8_t *)hdx_set_member(&self->keys, i).data,
                               self->new_names.items);
    hdx_u32_vec ranks = {0};
    const hdx_status status =
        hdx_set_sort(&self->env, &self->keys, hdx_bytes_compare, NULL, &ranks, err);
    for (size_t i = 0; status == HDX_OK && i < self->pieces.count; i++)
        self->pieces.items[i].rank = ranks.items[i];
    hdx_vec_free(&self->env, &ranks);
    return status;
}

static int compare_positions(const void *first, const void *second)
{
    const hdx_samples_position *a = first, *b = second;
    return a->section != b->section ? HDX_ORDER(a->section, b->section)
                                    : HDX_ORDER(a->offset, b->offset);
}

static hdx_status link_pieces(hdx_samples_reader *self, hdx_error *err)
{
    hdx_vec_sort(&self->pieces, compare_positions);
    for (uint32_t rank = 0; rank < hdx_set_count(&self->keys); rank++)
        HDX_TRY(hdx_vec_push(&self->env, &self->first_pieces, HDX_NO_ID, err));
    for (uint32_t i = 0; i < self->pieces.count; i++) {
        hdx_samples_piece *piece = &self->pieces.items[i];
        if (i && compare_positions(piece - 1, piece) == 0)
            return hdx_fail_at(err, HDX_ERR_CORRUPT, self->file.name, "offset table", HDX_NO_OFFSET,
                               "truncated or damaged: two functions have one offset");
        piece->next = self->first_pieces.items[piece->rank];
        self->first_pieces.items[piece->rank] = i;
        if (piece->next == HDX_NO_ID)
            HDX_TRY(hdx_vec_push(&self->env, &self->ranks, piece->rank, err));
    }
    return HDX_OK;
}

static int compare_guid_entries(const void *first, const void *second)
{
    const hdx_samples_guid_entry *a = first, *b = second;
    return a->guid != b->guid ? HDX_ORDER(a->guid, b->guid) : HDX_ORDER(a->rank, b->rank);
}

static hdx_status list_guids(hdx_samples_reader *self, hdx_error *err)
{
    for (uint32_t rank = 0; rank < hdx_set_count(&self->keys); rank++) {
        const hdx_bytes key = hdx_set_member(&self->keys, rank);
        const size_t last = key.size / HDX_SAMPLES_FRAME_SIZE - 1;
        const hdx_samples_guid_entry entry = {
            hdx_samples_guid_of(&self->names, hdx_samples_key_frame(key.data, last).name), rank};
        HDX_TRY(hdx_vec_push(&self->env, &self->guids, entry.guid, err));
        HDX_TRY(hdx_vec_push(&self->env, &self->by_guid, entry, err));
    }
    hdx_vec_sort(&self->by_guid, compare_guid_entries);
    return HDX_OK;
}

/* Only extensible binary stores that flag. */
static void look_for_unique_suffixes(hdx_samples_reader *self)
{
    const hdx_set *names = &self->names.set;
    if (self->tables.sections.count == 0 && names->bytes.count &&
        hdx_find_bytes(names->bytes.items, names->bytes.count, HDX_UNIQUE_SUFFIX,
                       strlen(HDX_UNIQUE_SUFFIX)))
        self->info.flags |= HDX_SAMPLES_UNIQUE_SUFFIXES;
}

static hdx_status index_file(hdx_samples_reader *self, hdx_format format, hdx_error *err)
{
    listing list = {self, {.env = &self->env}};
    const hdx_status status =
        format == HDX_FORMAT_SAMPLES_TEXT ? list_text(&list, err) : list_binary(&list, err);
    hdx_buffer_free(&list.key);
    HDX_TRY(status);
    HDX_TRY(rank_pieces(self, err));
    HDX_TRY(link_pieces(self, err));
    HDX_TRY(list_guids(self, err));
    HDX_TRY(hdx_set_sort(&self->env, &self->symbols, hdx_bytes_compare, NULL, NULL, err));
    look_for_unique_suffixes(self);
    self->info.record_count = self->ranks.count;
    self->info.symbol_count = hdx_set_count(&self->symbols);
    self->info.sections = self->tables.sections.items;
    self->info.section_count = self->tables.sections.count;
    return HDX_OK;
}

static hdx_status describe(hdx_reader *reader, hdx_format format, hdx_error *err)
{
    const hdx_samples_reader *self = hdx_samples_reader_of(reader);
    reader->info.format = format;
    reader->info.version = self->tables.version;
    reader->info.file_size = self->file.size;
    reader->info.record_count = self->info.record_count;
    hdx_section sections[1 + HDX_SAMPLES_MAX_SECTIONS] = {
        {self->info.section_count ? "header" : "functions", self->file.size}};
    for (size_t i = 0; i < self->info.section_count; i++) {
        const hdx_samples_section *section = &self->info.sections[i];
        sections[1 + i] = (hdx_section){hdx_samples_section_name(section->type), section->size};
        sections[0].bytes -= section->size;
    }
    return hdx_reader_set_sections(reader, sections, 1 + self->info.section_count, err);
}

hdx_status hdx_samples_open_reader(const hdx_env *env, hdx_file *file, hdx_reader **out,
                                   hdx_error *err)
{
    hdx_format format;
    HDX_TRY(identify(env, file, &format, err));
    hdx_samples_reader *self = hdx_new(env, hdx_samples_reader);
    if (!self)
        return hdx_fail_memory(err);
    *self = (hdx_samples_reader){.base = {close_reader},
                                 .env = *env,
                                 .file = *file,
                                 .packed.env = &self->env,
                                 .names = hdx_samples_no_names(&self->env),
                                 .symbols.order = hdx_bytes_compare};
    *file = (hdx_file){0};
    HDX_TRY(hdx_reader_add(env, out, HDX_KIND_SAMPLES, &self->base, err));
    HDX_TRY(index_file(self, format, err));
    return describe(*out, format, err);
}
