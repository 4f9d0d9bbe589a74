#include "samples/reader/cursor.h"

#include "samples/model/order.h"
#include "samples/model/pack.h"

hdx_status hdx_samples_cursor_new(const hdx_reader *reader, hdx_samples_cursor **out,
                                  hdx_error *err)
{
    const hdx_samples_reader *samples = hdx_samples_reader_of(reader);
    *out = NULL;
    if (!samples)
        return HDX_NOT_FOUND;
    const hdx_env *env = &samples->env;
    *out = hdx_new(env, hdx_samples_cursor);
    if (!*out)
        return hdx_fail_memory(err);
    **out = (hdx_samples_cursor){.reader = samples,
                                 .function.env = env,
                                 .mask = UINT32_MAX,
                                 .decoder = hdx_samples_decoder_of(&samples->tables),
                                 .piece.env = env,
                                 .key.env = env};
    return HDX_OK;
}

void hdx_samples_cursor_free(hdx_samples_cursor *cursor)
{
    if (!cursor)
        return;
    const hdx_env *env = &cursor->reader->env;
    hdx_samples_function_free(&cursor->function);
    hdx_samples_function_free(&cursor->piece);
    hdx_samples_decoder_close(&cursor->decoder);
    hdx_buffer_free(&cursor->key);
    hdx_vec_free(env, &cursor->totals.cutoffs);
    hdx_vec_free(env, &cursor->callers);
    hdx_vec_free(env, &cursor->entries);
    hdx_free(env, cursor);
}

const hdx_samples_info *hdx_samples_cursor_info(const hdx_samples_cursor *cursor)
{
    return &cursor->reader->info;
}

void hdx_samples_cursor_mask(hdx_samples_cursor *cursor, uint32_t mask)
{
    cursor->mask = mask;
}

const char *hdx_samples_cursor_symbol(const hdx_samples_cursor *cursor, uint64_t index)
{
    const hdx_set *symbols = &cursor->reader->symbols;
    return index < hdx_set_count(symbols)
               ? (const char *)hdx_set_member(symbols, (uint32_t)index).data
               : NULL;
}

const char *hdx_samples_cursor_name(const hdx_samples_cursor *cursor, uint64_t index)
{
    const hdx_samples_names *names = &cursor->reader->names;
    return index < hdx_samples_name_count(names) ? hdx_samples_text(names, (uint32_t)index) : NULL;
}

static hdx_status load_piece(hdx_samples_cursor *self, const hdx_samples_piece *piece,
                             hdx_error *err)
{
    const hdx_samples_reader *reader = self->reader;
    hdx_status status;
    if (reader->is_packed) {
        const uint8_t *at = reader->packed.data + piece->position.offset;
        status = hdx_samples_unpack(&at, &self->piece, err);
    } else {
        hdx_samples_decoder_seek(&self->decoder, piece->position);
        status = self->decoder.source.next(&self->decoder.source, &self->piece, err);
    }
    HDX_TRY(status);
    hdx_samples_rename(&self->piece, reader->new_names.items);
    HDX_TRY(hdx_samples_make_key(&self->key, &self->piece, err));
    if (hdx_bytes_compare(hdx_buffer_bytes(&self->key), hdx_set_member(&reader->keys, piece->rank)))
        return hdx_fail_at(err, HDX_ERR_CORRUPT, reader->file.name, "offset table", HDX_NO_OFFSET,
                           "truncated or damaged: an offset leads to another function");
    return HDX_OK;
}

hdx_status hdx_samples_cursor_load(hdx_samples_cursor *cursor, uint32_t rank, hdx_error *err)
{
    const hdx_samples_reader *reader = cursor->reader;
    hdx_samples_function *function = &cursor->function, *piece = &cursor->piece;
    hdx_samples_clear(function);
    for (uint32_t i = reader->first_pieces.items[rank]; i != HDX_NO_ID;
         i = reader->pieces.items[i].next) {
        HDX_TRY(load_piece(cursor, &reader->pieces.items[i], err));
        HDX_TRY(hdx_samples_append(&reader->env, &function->nodes, piece->nodes.items,
                                   piece->nodes.count, err));
    }
    HDX_TRY(hdx_samples_append(&reader->env, &function->callers, piece->callers.items,
                               piece->callers.count, err));
    hdx_samples_mask(function, cursor->mask);
    HDX_TRY(hdx_samples_put_in_order(function, err));
    if (reader->info.flags & HDX_SAMPLES_PROBES)
        HDX_TRY(hdx_samples_keep_one_build(function, &(bool){false}, err));
    return HDX_OK;
}

uint64_t hdx_samples_cursor_entries(const hdx_samples_cursor *cursor, uint32_t body)
{
    const uint64_t head = cursor->function.nodes.items[1].count;
    return body == 0 && head && cursor->reader->info.flags & HDX_SAMPLES_CONTEXTS
               ? head
               : hdx_samples_estimate_head(&cursor->function, body);
}

hdx_status hdx_samples_cursor_walk(const void *subject, hdx_samples_visitor visit, void *context,
                                   hdx_error *err)
{
    hdx_samples_cursor *self = (hdx_samples_cursor *)subject;
    for (size_t i = 0; i < self->reader->ranks.count; i++) {
        HDX_TRY(hdx_check_cancelled(&self->reader->env, err));
        HDX_TRY(hdx_samples_cursor_load(self, self->reader->ranks.items[i], err));
        HDX_TRY(visit(context, &self->function, err));
    }
    return HDX_OK;
}

hdx_status hdx_samples_cursor_summary(hdx_samples_cursor *cursor,
                                      const hdx_samples_summary **summary, hdx_error *err)
{
    const hdx_samples_reader *reader = cursor->reader;
    *summary = &(reader->tables.has_summary ? &reader->tables.totals : &cursor->totals)->summary;
    if (reader->tables.has_summary || cursor->totals.cutoffs.count == HDX_SUMMARY_CUTOFFS)
        return HDX_OK;
    hdx_spool *spool;
    HDX_TRY(hdx_spool_new(&reader->env, SIZE_MAX, &spool, err));
    const hdx_status status =
        hdx_samples_summarize(&reader->env, spool, reader->info.flags, hdx_samples_cursor_walk,
                              cursor, &cursor->totals, err);
    hdx_spool_free(spool);
    return status;
}

static hdx_status list_entries(hdx_samples_cursor *self, hdx_error *err)
{
    static const hdx_samples_entry_kind kinds[] = {[HDX_NODE_LINE] = HDX_SAMPLES_LINE,
                                                   [HDX_NODE_BODY] = HDX_SAMPLES_INLINED,
                                                   [HDX_NODE_VTABLE] = HDX_SAMPLES_VTABLE,
                                                   [HDX_NODE_TARGET] = HDX_SAMPLES_TARGET};
    const hdx_samples_nodes *nodes = &self->function.nodes;
    HDX_TRY(hdx_vec_reserve(&self->reader->env, &self->entries, nodes->count, err));
    const hdx_samples_node *placed = nodes->items; /* for a target, its line */
    for (size_t i = 2; i < nodes->count; i++) {
        const hdx_samples_node *node = &nodes->items[i];
        placed = node->kind == HDX_NODE_TARGET ? placed : node;
        self->entries.items[i - 2] = (hdx_samples_entry){
            kinds[node->kind],
            placed->depth - 1U,
            hdx_place_line(placed->place),
            hdx_place_discriminator(placed->place),
            hdx_node_has_name(node) ? hdx_samples_text(&self->reader->names, node->name) : NULL,
            node->count,
            node->checksum,
            node->attributes};
    }
    return HDX_OK;
}

static hdx_status give_record(hdx_samples_cursor *self, uint32_t rank,
                              const hdx_samples_record **record, hdx_error *err)
{
    const hdx_samples_reader *reader = self->reader;
    const hdx_samples_function *function = &self->function;
    HDX_TRY(hdx_samples_cursor_load(self, rank, err));
    hdx_samples_rank_targets(&self->function);
    HDX_TRY(list_entries(self, err));
    HDX_TRY(hdx_vec_reserve(&reader->env, &self->callers, function->callers.count, err));
    for (size_t i = 0; i < function->callers.count; i++) {
        const hdx_samples_node *caller = &function->callers.items[i];
        self->callers.items[i] = (hdx_samples_frame){hdx_samples_text(&reader->names, caller->name),
                                                     hdx_place_line(caller->place),
                                                     hdx_place_discriminator(caller->place)};
    }
    const hdx_samples_node *root = function->nodes.items;
    self->record = (hdx_samples_record){.name = hdx_samples_text(&reader->names, root->name),
                                        .callers = self->callers.items,
                                        .caller_count = function->callers.count,
                                        .total = root->count,
                                        .head = root[1].count,
                                        .checksum = root->checksum,
                                        .attributes = root->attributes,
                                        .entries = self->entries.items,
                                        .entry_count = function->nodes.count - 2,
                                        .guid = reader->guids.items[rank],
                                        .rank = rank};
    *record = &self->record;
    return HDX_OK;
}

hdx_status hdx_samples_cursor_get(hdx_samples_cursor *cursor, uint64_t number,
                                  const hdx_samples_record **record, hdx_error *err)
{
    const hdx_u32_vec *ranks = &cursor->reader->ranks;
    return number < ranks->count ? give_record(cursor, ranks->items[number], record, err)
                                 : HDX_NOT_FOUND;
}

hdx_status hdx_samples_cursor_next(hdx_samples_cursor *cursor, const hdx_samples_record **record,
                                   hdx_error *err)
{
    if (cursor->next_number == cursor->reader->ranks.count)
        return HDX_END;
    HDX_TRY(hdx_check_cancelled(&cursor->reader->env, err));
    HDX_TRY(hdx_samples_cursor_get(cursor, cursor->next_number, record, err));
    cursor->next_number++;
    return HDX_OK;
}

hdx_status hdx_samples_cursor_find_guid(hdx_samples_cursor *cursor, uint64_t guid, size_t index,
                                        const hdx_samples_record **record, hdx_error *err)
{
    const hdx_samples_reader *reader = cursor->reader;
    const size_t first = guid ? hdx_vec_count_up_to(&reader->by_guid, guid - 1) : 0;
    if (index >= reader->by_guid.count - first || reader->by_guid.items[first + index].guid != guid)
        return HDX_NOT_FOUND;
    return give_record(cursor, (uint32_t)reader->by_guid.items[first + index].rank, record, err);
}

hdx_status hdx_samples_cursor_find(hdx_samples_cursor *cursor, const char *name, size_t index,
                                   const hdx_samples_record **record, hdx_error *err)
{
    return hdx_samples_cursor_find_guid(cursor, hdx_samples_guid(name), index, record, err);
}

/* Appends a frame of a context that is being sought, or gives HDX_NOT_FOUND. */
static hdx_status seek_frame(hdx_samples_cursor *self, hdx_samples_nodes *frames, const char *name,
                             uint64_t place, hdx_error *err)
{
    const uint32_t number = hdx_samples_find_name(&self->reader->names, name);
    if (number == HDX_NO_ID)
        return HDX_NOT_FOUND;
    return hdx_vec_push(&self->reader->env, frames, hdx_node(HDX_NODE_BODY, 0, place, number, 0),
                        err);
}

hdx_status hdx_samples_cursor_find_like(hdx_samples_cursor *cursor, const hdx_samples_record *like,
                                        const hdx_samples_record **record, hdx_error *err)
{
    if (!(cursor->reader->info.flags & HDX_SAMPLES_CONTEXTS) && like->caller_count == 0)
        return hdx_samples_cursor_find(cursor, like->name, 0, record, err);
    hdx_samples_clear(&cursor->piece);
    for (size_t i = 0; i < like->caller_count; i++) {
        const hdx_samples_frame *caller = &like->callers[i];
        HDX_TRY(seek_frame(cursor, &cursor->piece.callers, caller->name,
                           hdx_place(caller->line, caller->discriminator), err));
    }
    HDX_TRY(seek_frame(cursor, &cursor->piece.nodes, like->name, 0, err));
    HDX_TRY(hdx_samples_make_key(&cursor->key, &cursor->piece, err));
    const uint32_t rank = hdx_set_find(&cursor->reader->keys, cursor->key.data, cursor->key.size);
    return rank == HDX_NO_ID ? HDX_NOT_FOUND : give_record(cursor, rank, record, err);
}
