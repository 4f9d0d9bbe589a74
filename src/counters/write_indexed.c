#include "counters/write_indexed.h"

#include "counters/read_indexed.h"
#include "counters/summary.h"
#include "heap/llvm/write_container.h"
#include "heap/llvm/write_table.h"

#include <inttypes.h>

enum {
    WORD = 8,
    COUNTER_DIRECTORY_AT = 32,
    SHORT_HASH_BITS = 60,
    NODE_BITS = 6, /* clang's hash of a small function is the kinds of its statements in a row */
    LAST_NODE_KIND = 32
};

/* What some containers have no place for. */
enum {
    BINARY_IDS,
    TRACES,
    BITMAPS,
    VTABLES,
    EXTRAS
};

static const struct {
    const char *name;
    uint32_t since;
} extras[EXTRAS] = {[BINARY_IDS] = {"binary ids", HDX_PGO_BINARY_IDS_SINCE},
                    [TRACES] = {"temporal traces", HDX_PGO_TRACES_SINCE},
                    [BITMAPS] = {"MC/DC bitmaps", HDX_PGO_BITMAPS_SINCE},
                    [VTABLES] = {"vtable profiles", HDX_PGO_VTABLES_SINCE}};

static void find_extras(const hdx_pgo_result *result, bool has[EXTRAS])
{
    const hdx_pgo_store *store = result->store;
    has[BINARY_IDS] = hdx_set_count(&store->binary_ids);
    has[TRACES] = store->kind & HDX_PGO_TEMPORAL;
    has[BITMAPS] = false;
    has[VTABLES] = hdx_set_count(&store->vtable_names);
    for (size_t i = 0; i < result->order.count; i++) {
        const hdx_pgo_key *key = hdx_pgo_key_of(store, result->order.items[i]);
        has[BITMAPS] |= key->bitmap_size > 0;
        has[VTABLES] |= key->site_counts[HDX_PGO_VTABLES] > 0;
    }
}

static bool is_digest(uint64_t hash)
{
    for (; hash; hash >>= NODE_BITS)
        if (hash % (1 << NODE_BITS) == 0 || hash % (1 << NODE_BITS) > LAST_NODE_KIND)
            return true;
    return false;
}

/* clang hashes a function in the way that the profile's container calls for, and clang 22 changed
   that way but not the raw format. The hashes tell: it clears the top bits of a digest. */
static uint32_t suit_front_end(const hdx_pgo_result *result, hdx_pgo_origin origin,
                               uint32_t version, uint32_t reader_takes)
{
    const hdx_pgo_store *store = result->store;
    bool has_digest = false;
    for (uint32_t i = 0; i < store->functions.count; i++) {
        const uint64_t hash = hdx_pgo_key_of(store, i)->hash;
        if (hash >> SHORT_HASH_BITS)
            return HDX_MIN(version, (uint32_t)HDX_PGO_SHORT_HASHES_SINCE - 1);
        has_digest = has_digest || is_digest(hash);
    }
    const bool is_later = origin.may_be_later && (has_digest || reader_takes);
    return is_later ? HDX_MAX(version, (uint32_t)HDX_PGO_SHORT_HASHES_SINCE) : version;
}

uint32_t hdx_pgo_choose_container(const hdx_pgo_result *result, hdx_pgo_origin origin,
                                  uint32_t reader_takes)
{
    bool has[EXTRAS];
    find_extras(result, has);
    uint32_t version = HDX_MAX(origin.container, (uint32_t)HDX_PGO_SUMMARY_SINCE);
    for (size_t i = 0; i < EXTRAS; i++)
        version = has[i] ? HDX_MAX(version, extras[i].since) : version;
    if (reader_takes >= HDX_PGO_BYTES_SINCE)
        version = reader_takes;
    if (!(result->store->kind & HDX_PGO_IR))
        version = suit_front_end(result, origin, version, reader_takes);
    return reader_takes ? HDX_MIN(version, reader_takes) : version;
}

typedef struct writer {
    hdx_pgo_store *store;
    const hdx_u32_vec *order;
    uint32_t version;
    hdx_u32_vec starts; /* in `order`, of each name's records, and their end */
    hdx_u64_vec hashes; /* of each name */
} writer;

static void pad(hdx_buffer *out, size_t size)
{
    hdx_put_zeros(out, -size % WORD);
}

static void put_bitmap(const writer *self, uint32_t function, hdx_buffer *out)
{
    const size_t size = hdx_pgo_key_of(self->store, function)->bitmap_size;
    const uint8_t *bitmap = hdx_pgo_bitmap_of(self->store, function);
    hdx_put_u64(out, size);
    if (self->version >= HDX_PGO_BYTES_SINCE) {
        hdx_put_bytes(out, bitmap, size);
        pad(out, size);
        hdx_put_u64(out, 0); /* no uniformity */
        return;
    }
    for (size_t i = 0; i < size; i++)
        hdx_put_u64(out, bitmap[i]);
}

static void put_sites(uint32_t kind, const hdx_pgo_values *sites, uint32_t count, hdx_buffer *out)
{
    hdx_put_u32(out, kind);
    hdx_put_u32(out, count);
    for (size_t i = 0; i < count; i++)
        hdx_put_u8(out, (uint8_t)sites[i].count);
    pad(out, count);
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < sites[i].count; at++) {
            hdx_put_u64(out, sites[i].items[at].value);
            hdx_put_u64(out, sites[i].items[at].count);
        }
    }
}

static hdx_status put_value_profile(const writer *self, uint32_t function, hdx_buffer *out,
                                    hdx_error *err)
{
    const uint32_t *counts = hdx_pgo_key_of(self->store, function)->site_counts;
    const hdx_pgo_values *sites = self->store->functions.items[function].sites;
    const uint32_t kinds =
        self->version >= HDX_PGO_VTABLES_SINCE ? HDX_PGO_VALUE_KINDS : HDX_PGO_VTABLES;
    const size_t start = out->size;
    uint32_t written = 0;
    hdx_put_u64(out, 0);
    for (uint32_t kind = 0; kind < kinds; kind++) {
        if (counts[kind] == 0)
            continue;
        put_sites(kind, sites, counts[kind], out);
        sites += counts[kind];
        written++;
    }
    HDX_TRY(hdx_buffer_check(out, err));
    if (out->size - start > UINT32_MAX)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a function's value profile passes 4 GiB");
    hdx_store_u32(out->data + start, (uint32_t)(out->size - start));
    hdx_store_u32(out->data + start + 4, written);
    return HDX_OK;
}

static hdx_status put_record(const writer *self, uint32_t function, hdx_buffer *out, hdx_error *err)
{
    const hdx_pgo_key *key = hdx_pgo_key_of(self->store, function);
    hdx_put_u64(out, key->hash);
    hdx_put_u64(out, key->counter_count);
    for (size_t i = 0; i < key->counter_count; i++)
        hdx_put_u64(out, self->store->functions.items[function].counters[i]);
    if (self->version >= HDX_PGO_BITMAPS_SINCE)
        put_bitmap(self, function, out);
    return put_value_profile(self, function, out, err);
}

static hdx_status serialize(const writer *self, size_t item, hdx_buffer *out, hdx_error *err)
{
    const uint32_t *first = self->order->items + self->starts.items[item];
    const uint32_t *end = self->order->items + self->starts.items[item + 1];
    const char *name = hdx_pgo_name(self->store, hdx_pgo_key_of(self->store, *first)->name);
    hdx_put_u64(out, self->hashes.items[item]);
    hdx_put_u64(out, strlen(name));
    const size_t size_at = out->size;
    hdx_put_u64(out, 0);
    hdx_put_text(out, name);
    const size_t start = out->size;
    for (const uint32_t *function = first; function < end; function++)
        HDX_TRY(put_record(self, *function, out, err));
    hdx_store_u64(out->data + size_at, out->size - start);
    return HDX_OK;
}

static void release_item(void *context, size_t item)
{
    const writer *self = context;
    for (size_t at = self->starts.items[item]; at < self->starts.items[item + 1]; at++)
        hdx_pgo_release(self->store, self->order->items[at]);
}

static hdx_status emit_item(void *context, size_t item, hdx_sink *out, hdx_error *err)
{
    const hdx_status status = serialize(context, item, &out->bytes, err);
    release_item(context, item);
    return status;
}

static hdx_status write_table(writer *self, hdx_sink *out, uint64_t *directory, hdx_error *err)
{
    const hdx_pgo_store *store = self->store;
    for (uint32_t at = 0, last = HDX_NO_ID; at < self->order->count; at++) {
        const uint32_t name = hdx_pgo_key_of(store, self->order->items[at])->name;
        if (name == last)
            continue;
        last = name;
        HDX_TRY(hdx_vec_push(store->env, &self->starts, at, err));
        HDX_TRY(hdx_vec_push(store->env, &self->hashes, store->name_hashes.items[name], err));
    }
    HDX_TRY(hdx_vec_push(store->env, &self->starts, (uint32_t)self->order->count, err));
    const hdx_table_items items = {.count = self->hashes.count,
                                   .hashes = self->hashes.items,
                                   .context = self,
                                   .emit = emit_item,
                                   .release = release_item};
    return hdx_llvm_write_table(items, NULL, out, directory, err);
}

static void put_binary_ids(const hdx_set *ids, hdx_buffer *out)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < hdx_set_count(ids); i++)
        size += WORD + hdx_set_member(ids, i).size + -hdx_set_member(ids, i).size % WORD;
    hdx_put_u64(out, size);
    for (uint32_t i = 0; i < hdx_set_count(ids); i++) {
        const hdx_bytes id = hdx_set_member(ids, i);
        hdx_put_u64(out, id.size);
        hdx_put_bytes(out, id.data, id.size);
        pad(out, id.size);
    }
}

static void put_traces(const hdx_pgo_traces *traces, hdx_buffer *out)
{
    hdx_put_u64(out, traces->kept.count);
    hdx_put_u64(out, traces->stream_size);
    for (size_t i = 0; i < traces->kept.count; i++) {
        const hdx_pgo_trace *trace = &traces->kept.items[i];
        hdx_put_u64(out, trace->weight);
        hdx_put_u64(out, trace->length);
        for (size_t at = 0; at < trace->length; at++)
            hdx_put_u64(out, trace->functions[at]);
    }
}

/* They are left uncompressed, which any build of LLVM reads. */
static void put_vtable_names(const hdx_set *names, hdx_buffer *out)
{
    uint8_t head[2 * HDX_MAX_VARINT_SIZE];
    const size_t size = names->bytes.count ? names->bytes.count - 1 : 0;
    const size_t head_size =
        size ? (size_t)(hdx_store_varint(hdx_store_varint(head, size), 0) - head) : 0;
    hdx_put_u64(out, head_size + size);
    hdx_put_bytes(out, head, head_size);
    for (size_t i = 0; i < size; i++)
        hdx_put_u8(out, names->bytes.items[i] ? names->bytes.items[i] : HDX_LLVM_NAME_SEPARATOR);
    pad(out, head_size + size);
}

static void put_trailer(const hdx_pgo_store *store, hdx_llvm_trailer trailer, hdx_buffer *out)
{
    if (trailer == HDX_LLVM_BINARY_IDS)
        put_binary_ids(&store->binary_ids, out);
    else if (trailer == HDX_LLVM_TRACES)
        put_traces(&store->traces, out);
    else
        put_vtable_names(&store->vtable_names, out);
}

static hdx_status write_file(writer *self, const hdx_pgo_result *result, hdx_sink *out,
                             hdx_error *err)
{
    const uint64_t kind =
        self->store->kind &
        (self->version >= HDX_PGO_TRACES_SINCE ? HDX_PGO_KIND_BITS : ~HDX_PGO_TEMPORAL);
    const size_t trailers = hdx_llvm_trailer_count(self->version);
    const size_t words = trailers + 1 + (self->version >= HDX_LLVM_FIRST_CONTAINER);
    uint64_t offsets[2 + HDX_LLVM_TRAILER_COUNT] = {0}; /* the table's, MemProf's, the trailers' */
    hdx_put_u64(&out->bytes, HDX_LLVM_MAGIC);
    hdx_put_u64(&out->bytes, kind | self->version);
    hdx_put_zeros(&out->bytes, (2 + words) * WORD);
    HDX_TRY(hdx_pgo_put_summary(result, false, &out->bytes, err));
    if (kind & HDX_PGO_CONTEXT_SENSITIVE)
        HDX_TRY(hdx_pgo_put_summary(result, true, &out->bytes, err));
    HDX_TRY(write_table(self, out, &offsets[0], err));
    for (hdx_llvm_trailer trailer = 0; trailer < trailers; trailer++) {
        if (trailer == HDX_LLVM_TRACES && !(kind & HDX_PGO_TEMPORAL))
            continue;
        offsets[2 + trailer] = hdx_sink_offset(out);
        put_trailer(self->store, trailer, &out->bytes);
        HDX_TRY(hdx_sink_drain(out, err));
    }
    return hdx_llvm_patch_words(out, COUNTER_DIRECTORY_AT, offsets, words, err);
}

hdx_status hdx_pgo_write_indexed(const hdx_pgo_result *result, uint32_t container, hdx_sink *sink,
                                 hdx_error *err)
{
    const hdx_env *env = result->store->env;
    bool has[EXTRAS];
    find_extras(result, has);
    for (size_t i = 0; i < EXTRAS; i++)
        if (has[i] && container < extras[i].since)
            hdx_warn(env, NULL, NULL,
                     "%s are left out: container %" PRIu32 " has no place for them", extras[i].name,
                     container);
    writer self = {.store = result->store, .order = &result->order, .version = container};
    const hdx_status status = write_file(&self, result, sink, err);
    hdx_vec_free(env, &self.starts);
    hdx_vec_free(env, &self.hashes);
    return status;
}
