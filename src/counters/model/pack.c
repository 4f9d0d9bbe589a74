#include "counters/model/pack.h"

enum {
    WORD = 8,
    HAS_MORE = 32, /* a flag: it has a bitmap or sites, whose sizes follow */
    MAX_HEAD_SIZE = WORD + 1 + 5 * HDX_MAX_VARINT_SIZE,
    ITEM_HEAD_SIZE = 2 * WORD /* on a tape: the GUID and the size */
};

static void pack_tally(const hdx_pgo_tally *tally, hdx_buffer *out)
{
    uint8_t *at =
        hdx_buffer_reserve(out, ((size_t)tally->count + 1) * (WORD + HDX_MAX_VARINT_SIZE));
    if (!at)
        return;
    at = hdx_store_varint(at, tally->count);
    for (size_t i = 0; i < tally->count; i++) {
        hdx_store_u64(at, tally->values[i].value);
        at = hdx_store_varint(at + WORD, tally->values[i].count);
    }
    hdx_buffer_end_at(out, at);
}

static void pack_sum(const hdx_pgo_sum *sum, unsigned flags, hdx_buffer *out)
{
    const hdx_pgo_shape *shape = &sum->shape;
    const size_t sites = hdx_pgo_site_total(shape->site_counts);
    const bool has_more = sites || shape->bitmap_size;
    uint8_t *at =
        hdx_buffer_reserve(out, MAX_HEAD_SIZE + (size_t)shape->counter_count * HDX_MAX_VARINT_SIZE);
    if (!at)
        return;
    hdx_store_u64(at, shape->hash);
    at[WORD] = (uint8_t)(sum->flags | flags | (has_more ? HAS_MORE : 0));
    at = hdx_store_varint(at + WORD + 1, shape->counter_count);
    for (size_t i = 0; i < shape->counter_count; i++)
        at = hdx_store_varint(at, sum->counters.items[i]);
    for (size_t kind = 0; has_more && kind < HDX_PGO_VALUE_KINDS; kind++)
        at = hdx_store_varint(at, shape->site_counts[kind]);
    hdx_buffer_end_at(out, has_more ? hdx_store_varint(at, shape->bitmap_size) : at);
    hdx_put_bytes(out, sum->bitmap.items, shape->bitmap_size);
    for (size_t i = 0; i < sites; i++)
        pack_tally(&sum->sites.items[i], out);
}

void hdx_pgo_pack(const hdx_pgo_function *function, hdx_buffer *out)
{
    hdx_put_bytes(out, hdx_pgo_name(function), function->name.size + 1);
    for (size_t i = 0; i < function->sum_count; i++)
        pack_sum(&function->sums.items[i], function->is_saturated ? HDX_PGO_WAS_SATURATED : 0, out);
}

static hdx_status unpack_site(const hdx_env *env, const uint8_t **at, hdx_pgo_sites *sites,
                              hdx_error *err)
{
    const uint32_t count = (uint32_t)hdx_load_varint(at);
    HDX_TRY(hdx_vec_push(env, &sites->sizes, count, err));
    HDX_TRY(hdx_vec_reserve(env, &sites->values, sites->values.count + count, err));
    for (size_t i = 0; i < count; i++) {
        const uint64_t value = hdx_load_u64(*at);
        *at += WORD;
        sites->values.items[sites->values.count++] = (hdx_pgo_value){value, hdx_load_varint(at)};
    }
    return HDX_OK;
}

static hdx_status unpack_more(const hdx_env *env, const uint8_t **at, hdx_pgo_draft *draft,
                              hdx_error *err)
{
    for (size_t kind = 0; kind < HDX_PGO_VALUE_KINDS; kind++)
        draft->site_counts[kind] = (uint32_t)hdx_load_varint(at);
    const size_t size = (size_t)hdx_load_varint(at);
    HDX_TRY(hdx_vec_reserve(env, &draft->bitmap, size + 1, err));
    memcpy(draft->bitmap.items, *at, draft->bitmap.count = size);
    *at += size;
    for (size_t left = hdx_pgo_site_total(draft->site_counts); left; left--)
        HDX_TRY(unpack_site(env, at, &draft->sites, err));
    return HDX_OK;
}

static hdx_status unpack_sum(const hdx_env *env, const uint8_t **next, hdx_pgo_draft *draft,
                             hdx_error *err)
{
    const uint8_t *at = *next + WORD + 1;
    hdx_pgo_draft_begin(draft);
    draft->record.hash = hdx_load_u64(*next);
    draft->flags = (*next)[WORD];
    const size_t count = (size_t)hdx_load_varint(&at);
    HDX_TRY(hdx_vec_reserve(env, &draft->counters, count, err));
    uint64_t *counters = draft->counters.items;
    for (size_t i = 0; i < count; i++)
        counters[i] = hdx_load_varint(&at);
    draft->counters.count = count;
    *next = at;
    if (draft->flags & HAS_MORE)
        HDX_TRY(unpack_more(env, next, draft, err));
    return hdx_pgo_draft_finish(env, draft, err);
}

hdx_status hdx_pgo_unpack(hdx_bytes packed, hdx_pgo_draft *room, hdx_pgo_function *function,
                          hdx_error *err)
{
    const hdx_bytes name = hdx_pgo_packed_name(packed);
    if (name.size)
        HDX_TRY(hdx_pgo_function_name(function, name, err));
    for (const uint8_t *at = packed.data + name.size + 1; at < packed.data + packed.size;) {
        HDX_TRY(unpack_sum(function->name.env, &at, room, err));
        HDX_TRY(hdx_pgo_function_add(function, &room->record, room->flags, 1, err));
    }
    return HDX_OK;
}

hdx_status hdx_pgo_unpack_plain(const hdx_env *env, hdx_bytes sums, hdx_pgo_draft *draft,
                                hdx_error *err)
{
    const uint8_t *at = sums.data;
    if (sums.size == 0 || at[WORD] & HAS_MORE)
        return HDX_NOT_FOUND;
    HDX_TRY(unpack_sum(env, &at, draft, err));
    return at == sums.data + sums.size ? HDX_OK : HDX_NOT_FOUND;
}

hdx_status hdx_pgo_tape_put(hdx_pgo_tape *tape, const hdx_pgo_function *function, hdx_error *err)
{
    hdx_buffer *out = &tape->pending;
    const size_t start = out->size;
    (void)hdx_buffer_extend(out, ITEM_HEAD_SIZE);
    hdx_pgo_pack(function, out);
    HDX_TRY(hdx_buffer_check(out, err));
    hdx_store_u64(out->data + start, function->guid);
    hdx_store_u64(out->data + start + WORD, out->size - start - ITEM_HEAD_SIZE);
    tape->count++;
    return hdx_tape_drain(tape->spool, &tape->blocks, out, err);
}

/* The last block need never be on the tape itself. */
static hdx_status next_block(hdx_pgo_tape *tape, hdx_error *err)
{
    if (!tape->reader.spool)
        tape->reader = hdx_tape_consume(tape->spool, &tape->blocks);
    const hdx_status status = hdx_tape_next(&tape->reader, &tape->unread, err);
    if (status != HDX_END || tape->pending.size == 0)
        return status;
    tape->unread = hdx_buffer_bytes(&tape->pending);
    tape->pending.size = 0;
    return HDX_OK;
}

hdx_status hdx_pgo_tape_next(hdx_pgo_tape *tape, uint64_t *guid, hdx_bytes *packed, hdx_error *err)
{
    if (tape->unread.size == 0)
        HDX_TRY(next_block(tape, err));
    const uint8_t *head = tape->unread.data;
    *guid = hdx_load_u64(head);
    *packed = (hdx_bytes){head + ITEM_HEAD_SIZE, (size_t)hdx_load_u64(head + WORD)};
    tape->unread =
        (hdx_bytes){packed->data + packed->size, tape->unread.size - ITEM_HEAD_SIZE - packed->size};
    return HDX_OK;
}

void hdx_pgo_tape_free(hdx_pgo_tape *tape)
{
    if (!tape->spool)
        return;
    if (tape->reader.spool)
        hdx_tape_reader_close(&tape->reader);
    hdx_tape_free(tape->spool, &tape->blocks);
    hdx_buffer_free(&tape->pending);
    *tape = (hdx_pgo_tape){.spool = tape->spool, .pending = tape->pending};
}

typedef struct replay {
    hdx_pgo_source base;
    hdx_pgo_tape tape;
    hdx_pgo_draft draft;
    hdx_pgo_function function;
} replay;

static hdx_status replay_next(hdx_pgo_source *source, hdx_pgo_function **function, hdx_error *err)
{
    replay *self = (replay *)source;
    uint64_t guid;
    hdx_bytes packed;
    HDX_TRY(hdx_pgo_tape_next(&self->tape, &guid, &packed, err));
    hdx_pgo_function_begin(*function = &self->function, guid);
    return hdx_pgo_unpack(packed, &self->draft, *function, err);
}

static void replay_close(hdx_pgo_source *source)
{
    replay *self = (replay *)source;
    const hdx_env *env = self->function.name.env;
    hdx_pgo_tape_free(&self->tape);
    hdx_pgo_draft_free(env, &self->draft);
    hdx_pgo_function_free(&self->function);
    hdx_free(env, self);
}

hdx_status hdx_pgo_tape_replay(hdx_pgo_tape *tape, uint64_t bucket_count, hdx_pgo_source **out,
                               hdx_error *err)
{
    const hdx_env *env = tape->pending.env;
    replay *self = hdx_new(env, replay);
    if (!self)
        return hdx_fail_memory(err);
    *self = (replay){
        .base = {bucket_count, replay_next, replay_close}, .tape = *tape, .function.name.env = env};
    *tape = (hdx_pgo_tape){.spool = tape->spool, .pending.env = env};
    *out = &self->base;
    return HDX_OK;
}
