#include "counters/read_indexed.h"

#include "base/guid.h"
#include "heap/llvm/layout.h"
#include "heap/model/reader.h"

#define SECTION "PGO counters"

enum {
    WORD = 8,
    STREAM_WINDOW = 64 * HDX_KIB,
    LOOK_UP_WINDOW = HDX_KIB
};

/* A place among the items of the hash table. */
typedef struct place {
    hdx_scanner in;
    uint64_t left_in_bucket;
    uint64_t item_end; /* of the item whose records are being read */
    hdx_pgo_draft draft;
} place;

struct hdx_pgo_cursor {
    const hdx_env *env;
    const hdx_file *file;
    hdx_llvm_container container;
    uint64_t bucket_count, items_left;
    place stream, look_up;
    bool met_uniformity;
};

/* Reads an item's name, and stands before its records. Gives the hash that it claims. */
static hdx_status enter_item(place *at, uint64_t *hash, hdx_error *err)
{
    hdx_scanner *in = &at->in;
    at->left_in_bucket--;
    *hash = hdx_scan_u64(in);
    const uint64_t name_size = hdx_scan_u64(in), data_size = hdx_scan_u64(in);
    const size_t size = hdx_scan_fits(in, name_size, 1);
    const uint8_t *name = hdx_scan_take(in, size);
    at->draft.name.size = 0;
    if (hdx_scan_require(in, name && size && !memchr(name, 0, size),
                         "a name is empty or holds a zero byte"))
        hdx_put_bytes(&at->draft.name, name, size);
    at->item_end = hdx_scan_offset(in) + hdx_scan_fits(in, data_size, 1);
    (void)hdx_scan_require(in, data_size > 0, "a function has no record");
    HDX_TRY(hdx_buffer_check(&at->draft.name, err));
    return hdx_scan_check(in, SECTION, err);
}

static size_t scan_length(hdx_scanner *in, size_t item_size)
{
    const uint64_t length = hdx_scan_fits(in, hdx_scan_u64(in), item_size);
    return hdx_scan_require(in, length <= UINT32_MAX, "a record is too long") ? length : 0;
}

static hdx_status read_bitmap(hdx_pgo_cursor *self, place *at, hdx_error *err)
{
    hdx_scanner *in = &at->in;
    const bool is_packed = self->container.version >= HDX_PGO_BYTES_SINCE;
    const size_t size = scan_length(in, is_packed ? 1 : WORD);
    HDX_TRY(hdx_vec_reserve(self->env, &at->draft.bitmap, size, err));
    while (at->draft.bitmap.count < size)
        at->draft.bitmap.items[at->draft.bitmap.count++] =
            is_packed ? hdx_scan_u8(in) : (uint8_t)hdx_scan_u64(in);
    if (is_packed) {
        hdx_scan_skip(in, -size % WORD);
        const size_t uniformity = scan_length(in, 1);
        hdx_scan_skip(in, uniformity + -uniformity % WORD);
        self->met_uniformity |= uniformity > 0;
    }
    return HDX_OK;
}

static hdx_status read_record(hdx_pgo_cursor *self, place *at, hdx_error *err)
{
    const uint32_t version = self->container.version;
    hdx_scanner *in = &at->in;
    hdx_pgo_draft *draft = &at->draft;
    hdx_pgo_draft_begin(draft);
    draft->record.hash = hdx_scan_u64(in);
    const size_t count = version >= HDX_PGO_COUNTS_SINCE
                             ? scan_length(in, WORD)
                             : hdx_scan_fits(in, (at->item_end - hdx_scan_offset(in)) / WORD, WORD);
    HDX_TRY(hdx_vec_reserve(self->env, &draft->counters, count, err));
    while (draft->counters.count < count)
        draft->counters.items[draft->counters.count++] = hdx_scan_u64(in);
    if (version >= HDX_PGO_BITMAPS_SINCE)
        HDX_TRY(read_bitmap(self, at, err));
    if (version >= HDX_PGO_VALUES_SINCE)
        HDX_TRY(hdx_pgo_scan_sites(self->env, in, HDX_LITTLE_ENDIAN, &draft->sites,
                                   draft->site_counts, err));
    (void)hdx_scan_require(in, hdx_scan_offset(in) <= at->item_end, "a record runs past its item");
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    return hdx_pgo_draft_finish(self->env, draft, err);
}

static hdx_status stream(hdx_pgo_cursor *self, hdx_error *err)
{
    place *at = &self->stream;
    HDX_TRY(hdx_scan_check(&at->in, SECTION, err));
    if (hdx_scan_offset(&at->in) < at->item_end)
        return read_record(self, at, err);
    if (self->items_left == 0)
        return HDX_END;
    self->items_left--;
    if (at->left_in_bucket == 0)
        at->left_in_bucket = hdx_scan_u16(&at->in);
    (void)hdx_scan_require(&at->in, at->left_in_bucket > 0, "a bucket is empty");
    uint64_t hash;
    HDX_TRY(enter_item(at, &hash, err));
    (void)hdx_scan_require(&at->in, hash == hdx_hash_name(hdx_buffer_bytes(&at->draft.name)),
                           "a name disagrees with its hash");
    return read_record(self, at, err);
}

/* A lack of memory leaves the scanner inside a record, from where nothing sound can follow. */
hdx_status hdx_pgo_cursor_next(hdx_pgo_cursor *cursor, const hdx_pgo_record **record,
                               hdx_error *err)
{
    const hdx_status status = stream(cursor, err);
    if (hdx_failed(status))
        hdx_scan_fail(&cursor->stream.in, "an earlier record could not be read");
    *record = &cursor->stream.draft.record;
    return status;
}

static hdx_status find_item(hdx_pgo_cursor *self, const char *name, hdx_error *err)
{
    const hdx_llvm_container *container = &self->container;
    const uint64_t wanted = hdx_hash_text(name);
    place *at = &self->look_up;
    hdx_scanner *in = &at->in;
    hdx_scan_close(in);
    *in = hdx_scan_file(self->env, self->file, container->counters.start, container->counters.end,
                        LOOK_UP_WINDOW);
    hdx_scan_seek(in, container->counter_directory + (2 + wanted % self->bucket_count) * WORD);
    const uint64_t bucket = hdx_scan_u64(in);
    if (bucket)
        hdx_scan_seek(in, bucket);
    at->left_in_bucket = bucket ? hdx_scan_u16(in) : 0;
    for (uint64_t hash; at->left_in_bucket; hdx_scan_seek(in, at->item_end)) {
        HDX_TRY(enter_item(at, &hash, err));
        if (hash == wanted && strcmp(hdx_buffer_text(&at->draft.name), name) == 0)
            return HDX_OK;
    }
    HDX_TRY(hdx_scan_check(in, SECTION, err));
    return HDX_NOT_FOUND;
}

hdx_status hdx_pgo_cursor_find(hdx_pgo_cursor *cursor, const char *name, size_t index,
                               const hdx_pgo_record **record, hdx_error *err)
{
    place *at = &cursor->look_up;

    /* The name may be that of the last record that was found, whose room is about to be reused. */
    char *copy = hdx_copy_text(cursor->env, name);
    const hdx_status status = copy ? find_item(cursor, copy, err) : hdx_fail_memory(err);
    hdx_free(cursor->env, copy);
    HDX_TRY(status);
    for (size_t i = 0; i <= index; i++) {
        if (hdx_scan_offset(&at->in) == at->item_end)
            return HDX_NOT_FOUND;
        HDX_TRY(read_record(cursor, at, err));
    }
    *record = &at->draft.record;
    return HDX_OK;
}

static void close_cursor(hdx_pgo_cursor *self)
{
    hdx_scan_close(&self->stream.in);
    hdx_scan_close(&self->look_up.in);
    hdx_pgo_draft_free(self->env, &self->stream.draft);
    hdx_pgo_draft_free(self->env, &self->look_up.draft);
}

/* After any result, it is to be closed. */
static hdx_status open_cursor(hdx_pgo_cursor *self, const hdx_env *env, const hdx_file *file,
                              hdx_error *err)
{
    const place nowhere = {.in = hdx_scan_file(env, file, 0, 0, 0), .draft.name.env = env};
    *self = (hdx_pgo_cursor){.env = env, .file = file, .stream = nowhere, .look_up = nowhere};
    const hdx_llvm_container *container = &self->container;
    HDX_TRY(hdx_llvm_read_container(env, file, &self->container, err));
    hdx_scanner *in = &self->look_up.in;
    *in = hdx_scan_file(env, file, container->counter_directory, file->size, LOOK_UP_WINDOW);
    self->bucket_count = hdx_scan_u64(in);
    self->items_left = hdx_scan_u64(in);
    (void)hdx_scan_require(in, __builtin_popcountll(self->bucket_count) == 1,
                           "the number of buckets is no power of two");
    self->stream.in = hdx_scan_file(env, file, container->counters.start,
                                    container->counter_directory, STREAM_WINDOW);
    return hdx_scan_check(in, SECTION, err);
}

hdx_status hdx_pgo_cursor_new(const hdx_reader *reader, hdx_pgo_cursor **out, hdx_error *err)
{
    *out = NULL;
    if (!reader->counters)
        return HDX_NOT_FOUND;
    hdx_pgo_cursor *self = hdx_new(&reader->env, hdx_pgo_cursor);
    if (!self)
        return hdx_fail_memory(err);
    const hdx_status status = open_cursor(self, &reader->env, reader->counters, err);
    if (status == HDX_OK)
        *out = self;
    else
        hdx_pgo_cursor_free(self);
    return status;
}

void hdx_pgo_cursor_free(hdx_pgo_cursor *cursor)
{
    if (!cursor)
        return;
    close_cursor(cursor);
    hdx_free(cursor->env, cursor);
}

uint64_t hdx_pgo_cursor_kind(const hdx_pgo_cursor *cursor)
{
    return cursor->container.flags & HDX_PGO_KIND_BITS;
}

static hdx_status read_binary_ids(hdx_scanner *in, hdx_pgo_store *store, hdx_error *err)
{
    (void)hdx_scan_u64(in);
    for (hdx_bytes id; hdx_pgo_scan_binary_id(in, HDX_LITTLE_ENDIAN, &id);)
        HDX_TRY(hdx_set_add(store->env, &store->binary_ids, id.data, id.size, NULL, err));
    return HDX_OK;
}

static hdx_status read_trace(hdx_scanner *in, hdx_pgo_store *store, hdx_u64_vec *functions,
                             hdx_error *err)
{
    const uint64_t weight = hdx_scan_u64(in), length = hdx_scan_fits(in, hdx_scan_u64(in), WORD);
    HDX_TRY(hdx_vec_reserve(store->env, functions, length, err));
    for (size_t i = 0; i < length; i++)
        functions->items[i] = hdx_scan_u64(in);
    return hdx_pgo_traces_add(store->env, &store->traces, weight, functions->items, length, err);
}

static hdx_status read_traces(hdx_scanner *in, hdx_pgo_store *store, hdx_error *err)
{
    uint64_t left = hdx_scan_fits(in, hdx_scan_u64(in), 2 * (size_t)WORD);
    store->traces.stream_size = hdx_scan_u64(in);
    hdx_u64_vec functions = {0};
    hdx_status status = HDX_OK;
    for (; left && status == HDX_OK; left--)
        status = read_trace(in, store, &functions, err);
    hdx_vec_free(store->env, &functions);
    return status;
}

static hdx_status read_vtable_names(hdx_scanner *in, hdx_pgo_store *store, hdx_error *err)
{
    hdx_buffer names = {.env = store->env};
    (void)hdx_scan_u64(in);
    hdx_status status = hdx_pgo_scan_names(in, &names, err);
    if (status == HDX_OK)
        status = hdx_pgo_add_names(store->env, &store->vtable_names, hdx_buffer_bytes(&names), err);
    hdx_buffer_free(&names);
    return status;
}

static hdx_status read_trailers(const hdx_pgo_cursor *self, hdx_pgo_store *store, hdx_error *err)
{
    static hdx_status (*const readers[])(hdx_scanner *, hdx_pgo_store *, hdx_error *) = {
        [HDX_LLVM_BINARY_IDS] = read_binary_ids,
        [HDX_LLVM_TRACES] = read_traces,
        [HDX_LLVM_VTABLE_NAMES] = read_vtable_names};
    for (hdx_llvm_trailer trailer = 0; trailer < HDX_LLVM_TRAILER_COUNT; trailer++) {
        const hdx_llvm_extent extent = self->container.trailers[trailer];
        hdx_scanner in =
            hdx_scan_file(self->env, self->file, extent.start, extent.end, STREAM_WINDOW);
        const hdx_status status = extent.start ? readers[trailer](&in, store, err) : HDX_OK;
        hdx_scan_close(&in);
        HDX_TRY(status);
        HDX_TRY(hdx_scan_check(&in, hdx_llvm_trailer_name(trailer), err));
    }
    return HDX_OK;
}

static hdx_status read_all(hdx_pgo_cursor *self, hdx_pgo_store *store, bool keeps_records,
                           hdx_error *err)
{
    hdx_status status;
    while ((status = stream(self, err)) == HDX_OK) {
        HDX_TRY(hdx_check_cancelled(self->env, err));
        if (keeps_records)
            HDX_TRY(hdx_pgo_add_record(store, &self->stream.draft.record, err));
    }
    HDX_TRY(hdx_ended(status));
    store->kind |= hdx_pgo_cursor_kind(self);
    store->had_uniformity |= self->met_uniformity;
    return read_trailers(self, store, err);
}

static hdx_status load(const hdx_file *file, hdx_pgo_store *store, bool keeps_records,
                       uint32_t *version, hdx_error *err)
{
    hdx_pgo_cursor cursor;
    hdx_status status = open_cursor(&cursor, store->env, file, err);
    if (status == HDX_OK)
        status = read_all(&cursor, store, keeps_records, err);
    *version = cursor.container.version;
    close_cursor(&cursor);
    return status;
}

hdx_status hdx_pgo_load_indexed(const hdx_file *file, hdx_pgo_store *store, uint32_t *version,
                                hdx_error *err)
{
    return load(file, store, true, version, err);
}

hdx_status hdx_pgo_verify(const hdx_env *env, const hdx_file *file, hdx_error *err)
{
    hdx_pgo_store rest = {.env = env};
    uint32_t version;
    const hdx_status status = load(file, &rest, false, &version, err);
    hdx_pgo_store_free(&rest);
    return status;
}
