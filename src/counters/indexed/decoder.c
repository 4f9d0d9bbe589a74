/* Decodes the records of an item, and tells them from their aliases. */
#include "counters/indexed/item.h"

#include "counters/model/encodings.h"
#include "counters/model/front_end.h"

enum {
    WORD = 8
};

typedef struct hdx_pgo_stored_record {
    uint64_t hash;
    uint64_t offset;
    hdx_bytes rest; /* all after the hash */
    unsigned flags; /* that its aliases stand for */
    bool is_alias;
} stored_record;

static size_t scan_length(hdx_scanner *in, size_t item_size)
{
    const uint64_t length = hdx_scan_fits(in, hdx_scan_u64(in), item_size);
    return hdx_scan_require(in, length <= UINT32_MAX, "a record is too long") ? (size_t)length : 0;
}

static hdx_status read_counters(hdx_pgo_decoder *self, hdx_error *err)
{
    hdx_scanner *in = &self->in;
    const size_t count = self->file->container.version >= HDX_SINCE_COUNTER_COUNTS
                             ? scan_length(in, WORD)
                             : (size_t)HDX_MIN(hdx_scan_left(in) / WORD, (uint64_t)UINT32_MAX);
    const uint8_t *words = hdx_scan_take(in, count * WORD);
    HDX_TRY(hdx_vec_reserve(self->env, &self->draft.counters, count, err));
    uint64_t *counters = self->draft.counters.items;
    for (size_t i = 0; i < count; i++)
        counters[i] = hdx_load_u64(words + i * WORD);
    self->draft.counters.count = count;
    return HDX_OK;
}

/* In a partial file, the one byte of a record's uniformity has its flags. */
static void read_uniformity(hdx_pgo_decoder *self)
{
    const size_t size = scan_length(&self->in, 1);
    const uint8_t *bytes = hdx_scan_take(&self->in, size + -size % WORD);
    if (!(self->file->remarks & HDX_PGO_IS_PARTIAL))
        self->has_uniformity = size > 0;
    else if (hdx_scan_require(&self->in, size == 1, "a record lacks its flags"))
        self->draft.flags = bytes[0];
}

static hdx_status read_bitmap(hdx_pgo_decoder *self, hdx_error *err)
{
    hdx_scanner *in = &self->in;
    const bool has_bytes = self->file->container.version >= HDX_SINCE_BITMAP_BYTES;
    const size_t step = has_bytes ? 1 : WORD, size = scan_length(in, step);
    const uint8_t *bytes = hdx_scan_take(in, size * step);
    HDX_TRY(hdx_vec_reserve(self->env, &self->draft.bitmap, size, err));
    for (size_t i = 0; i < size; i++)
        self->draft.bitmap.items[i] = bytes[i * step];
    self->draft.bitmap.count = size;
    if (has_bytes) {
        hdx_scan_skip(in, -size % WORD);
        read_uniformity(self);
    }
    return HDX_OK;
}

static hdx_status read_values(hdx_pgo_decoder *self, hdx_error *err)
{
    const hdx_bytes rest = hdx_scan_at_hand(&self->in);
    if (rest.size >= WORD && hdx_load_u64(rest.data) == WORD) { /* its size, and no kinds */
        (void)hdx_scan_take(&self->in, WORD);
        return HDX_OK;
    }
    return hdx_pgo_scan_sites(self->env, &self->in, HDX_LITTLE_ENDIAN, &self->draft.sites,
                              self->draft.site_counts, err);
}

static unsigned flags_in(uint32_t version)
{
    return version >= HDX_SINCE_CUT_HASHES ? HDX_PGO_MAY_BE_CUT : HDX_PGO_MAY_BE_OLD;
}

static hdx_status read_record(hdx_pgo_decoder *self, hdx_error *err)
{
    const uint32_t version = self->file->container.version;
    hdx_pgo_draft *draft = &self->draft;
    hdx_pgo_draft_begin(draft);
    self->has_uniformity = false;
    draft->flags = flags_in(version);
    draft->record.hash = hdx_scan_u64(&self->in);
    HDX_TRY(read_counters(self, err));
    if (version >= HDX_SINCE_BITMAPS)
        HDX_TRY(read_bitmap(self, err));
    if (version >= HDX_SINCE_VALUES)
        HDX_TRY(read_values(self, err));
    HDX_TRY(hdx_scan_check(&self->in, HDX_PGO_SECTION, err));
    return hdx_pgo_draft_finish(self->env, draft, err);
}

static hdx_status list_records(hdx_pgo_decoder *self, hdx_error *err)
{
    for (hdx_scanner *in = &self->in; hdx_scan_left(in);) {
        const uint64_t offset = hdx_scan_offset(in);
        const uint8_t *start = hdx_scan_at_hand(in).data;
        HDX_TRY(read_record(self, err));
        const stored_record it = {
            .hash = self->draft.record.hash,
            .offset = offset,
            .rest = {start + WORD, (size_t)(hdx_scan_offset(in) - offset) - WORD}};
        HDX_TRY(hdx_vec_push(self->env, &self->listed, it, err));
    }
    return HDX_OK;
}

static bool is_copy(const stored_record *a, const stored_record *b)
{
    return hdx_bytes_compare(a->rest, b->rest) == 0;
}

/* From container 13 on, an alias is the cut form of a long hash, right after that. */
static void find_cut_aliases(stored_record *records, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        stored_record *original = &records[i - 1];
        if (hdx_pgo_is_long_hash(original->hash) &&
            records[i].hash == hdx_pgo_cut_hash(original->hash) && is_copy(&records[i], original)) {
            records[i].is_alias = true;
            original->flags = HDX_PGO_MAY_BE_OLD;
        }
    }
}

static int compare_cut_hashes(const void *left, const void *right)
{
    const uint64_t a = ((const stored_record *)left)->hash,
                   b = ((const stored_record *)right)->hash;
    const int order = HDX_ORDER(hdx_pgo_cut_hash(a), hdx_pgo_cut_hash(b));
    return order ? order : HDX_ORDER(a, b);
}

/* Before it, the aliases are all 15 long forms of a cut hash. LLVM's tool may have shuffled them
   since, and have added to the original or to one of them, which then stays. */
static void find_long_aliases(stored_record *records, size_t count)
{
    hdx_sort_array(records, count, sizeof *records, compare_cut_hashes);
    for (stored_record *forms = records; forms + HDX_PGO_HASH_FORMS <= records + count; forms++) {
        bool has_all = !hdx_pgo_is_long_hash(forms->hash);
        for (uint64_t top = 1; has_all && top < HDX_PGO_HASH_FORMS; top++)
            has_all = forms[top].hash == (forms->hash | top << HDX_PGO_CUT_HASH_BITS);
        if (!has_all)
            continue;
        const stored_record *usual = is_copy(&forms[1], &forms[2]) ? &forms[1] : &forms[3];
        size_t copies = 0;
        for (size_t i = 1; i < HDX_PGO_HASH_FORMS; i++)
            copies += is_copy(&forms[i], usual);
        if (copies < HDX_PGO_HASH_FORMS - 2)
            continue;
        for (size_t i = 1; i < HDX_PGO_HASH_FORMS; i++)
            forms[i].is_alias = is_copy(&forms[i], usual);
        forms->flags = HDX_PGO_MAY_BE_CUT;
    }
}

static int compare_offsets(const void *left, const void *right)
{
    return HDX_ORDER(((const stored_record *)left)->offset, ((const stored_record *)right)->offset);
}

/* Whether the item is large enough for 16 records with as many counters as its first, or with one
   at least. */
static bool has_room_for_aliases(const hdx_keyed_item *item)
{
    if (item->data.size < (size_t)HDX_PGO_HASH_FORMS * 4 * WORD)
        return false;
    const uint64_t first_count = hdx_load_u64(item->data.data + WORD);
    return first_count < item->data.size / WORD - (size_t)(HDX_PGO_HASH_FORMS - 1) * 4;
}

hdx_status hdx_pgo_decoder_begin(hdx_pgo_decoder *self, const hdx_pgo_file *file,
                                 const hdx_keyed_item *item, bool folds_aliases, hdx_error *err)
{
    const hdx_container *container = &file->container;
    const bool cuts = container->version >= HDX_SINCE_CUT_HASHES;
    self->file = file;
    self->listed.count = self->next = 0;
    hdx_scan_place(&self->in, item->data, file->file.name, item->offset);
    if (!hdx_scan_require(&self->in, item->key.size && item->data.size,
                          "a function has no name or no record"))
        return hdx_scan_check(&self->in, HDX_PGO_SECTION, err);
    if (!folds_aliases || container->flags & HDX_PGO_IR ||
        !(cuts ? file->remarks & HDX_PGO_HAS_CUT_ALIASES : has_room_for_aliases(item)))
        return HDX_OK;
    HDX_TRY(list_records(self, err));
    (cuts ? find_cut_aliases : find_long_aliases)(self->listed.items, self->listed.count);
    hdx_vec_sort(&self->listed, compare_offsets);
    return HDX_OK;
}

static hdx_status read_listed(hdx_pgo_decoder *self, hdx_error *err)
{
    while (self->next < self->listed.count && self->listed.items[self->next].is_alias)
        self->next++;
    if (self->next == self->listed.count)
        return HDX_END;
    const stored_record *it = &self->listed.items[self->next++];
    hdx_scan_seek(&self->in, it->offset);
    HDX_TRY(read_record(self, err));
    self->draft.flags |= it->flags;
    return HDX_OK;
}

hdx_status hdx_pgo_decoder_next(hdx_pgo_decoder *self, hdx_error *err)
{
    if (self->listed.count)
        return read_listed(self, err);
    return hdx_scan_left(&self->in) ? read_record(self, err) : HDX_END;
}

bool hdx_pgo_add_plain_item(hdx_pgo_function *function, const hdx_pgo_file *file,
                            const hdx_keyed_item *item, uint64_t weight)
{
    const uint32_t version = file->container.version;
    hdx_pgo_sum *sum = function->sums.items;
    if (function->sum_count != 1 || version < HDX_SINCE_VALUES || version >= HDX_SINCE_BITMAP_BYTES)
        return false;
    const hdx_pgo_shape *shape = &sum->shape;
    const size_t count = shape->counter_count, size = item->data.size;
    const bool has_bitmaps = version >= HDX_SINCE_BITMAPS;
    const uint8_t *data = item->data.data, *counters = data + 2 * (size_t)WORD;
    if (size != (3 + count + has_bitmaps) * WORD || shape->is_mark || shape->bitmap_size ||
        hdx_pgo_site_total(shape->site_counts) || hdx_load_u64(data) != shape->hash ||
        hdx_load_u64(data + WORD) != count || hdx_load_u64(counters) > HDX_PGO_MAX_COUNT ||
        (has_bitmaps && hdx_load_u64(counters + count * WORD) != 0) ||
        hdx_load_u64(data + size - WORD) != WORD)
        return false;
    bool is_saturated = false;
    for (size_t i = 0; i < count; i++)
        is_saturated |=
            hdx_pgo_add_count(&sum->counters.items[i], hdx_load_u64(counters + i * WORD), weight);
    function->is_saturated |= is_saturated;
    sum->flags |= flags_in(version) | HDX_PGO_IS_SUM;
    return true;
}

void hdx_pgo_decoder_free(hdx_pgo_decoder *self)
{
    hdx_pgo_draft_free(self->env, &self->draft);
    hdx_vec_free(self->env, &self->listed);
}
