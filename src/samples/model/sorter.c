#include "samples/model/sorter.h"

#include "samples/model/order.h"
#include "samples/model/pack.h"

/* Adding costs as much as the sum is large. So a piece that is this many times smaller waits with
   its like, until they are as large together. */
enum {
    CRUMB_RATIO = 8
};

static hdx_status add_crumbs(hdx_samples_sorter *self, hdx_samples_function *sum, hdx_error *err)
{
    if (self->crumbs.nodes.count == 0)
        return HDX_OK;
    HDX_TRY(hdx_samples_put_in_order(&self->crumbs, err));
    HDX_TRY(hdx_samples_add(sum, &self->crumbs, err));
    hdx_samples_clear(&self->crumbs);
    return HDX_OK;
}

static hdx_status add_piece(hdx_samples_sorter *self, hdx_samples_function *sum, hdx_error *err)
{
    const hdx_samples_nodes *nodes = &self->piece.nodes;
    if (nodes->count >= sum->nodes.count / CRUMB_RATIO)
        return hdx_samples_add(sum, &self->piece, err);
    sum->is_saturated |= self->piece.is_saturated;
    HDX_TRY(hdx_samples_append(sum->env, &self->crumbs.nodes, nodes->items, nodes->count, err));
    return self->crumbs.nodes.count < sum->nodes.count ? HDX_OK : add_crumbs(self, sum, err);
}

static hdx_status advance(hdx_samples_sorter *self, hdx_error *err)
{
    const hdx_status status = hdx_sorter_next(self->sorter, &self->next, err);
    self->has_next = status == HDX_OK;
    return hdx_ended(status);
}

static hdx_status take(hdx_samples_sorter *self, hdx_samples_function *function, hdx_error *err)
{
    const uint8_t *at = self->next.bytes.data + self->prefix_size;
    HDX_TRY(hdx_samples_unpack(&at, function, err));
    return advance(self, err);
}

static hdx_status next_sum(hdx_samples_source *source, hdx_samples_function *sum, hdx_error *err)
{
    hdx_samples_sorter *self = (hdx_samples_sorter *)source;
    if (!self->has_next) {
        HDX_TRY(hdx_samples_sorter_seal(self, err));
        HDX_TRY(advance(self, err));
    }
    if (!self->has_next)
        return HDX_END;
    HDX_TRY(take(self, sum, err));
    const size_t key_size = self->prefix_size + hdx_samples_key_size(sum);
    while (self->has_next && self->next.shared >= key_size) {
        HDX_TRY(take(self, &self->piece, err));
        HDX_TRY(add_piece(self, sum, err));
    }
    return add_crumbs(self, sum, err);
}

hdx_status hdx_samples_sorter_open(const hdx_env *env, hdx_spool *spool, hdx_samples_order order,
                                   hdx_samples_sorter *sorter, hdx_error *err)
{
    *sorter =
        (hdx_samples_sorter){.source = {next_sum},
                             .prefix_size = order == HDX_SAMPLES_BY_TOTAL ? sizeof(uint64_t) : 0,
                             .piece.env = env,
                             .crumbs.env = env};
    HDX_TRY(hdx_sorter_new(env, spool, &sorter->sorter, err));
    sorter->feed = hdx_feed_open(sorter->sorter);
    return HDX_OK;
}

void hdx_samples_sorter_close(hdx_samples_sorter *sorter)
{
    if (!sorter->sorter)
        return;
    (void)hdx_feed_close(&sorter->feed, HDX_ERR_CANCELLED, NULL);
    hdx_sorter_free(sorter->sorter);
    hdx_samples_function_free(&sorter->piece);
    hdx_samples_function_free(&sorter->crumbs);
    *sorter = (hdx_samples_sorter){0};
}

hdx_status hdx_samples_sorter_add(void *sorter, hdx_samples_function *function, hdx_error *err)
{
    hdx_samples_sorter *self = sorter;
    hdx_buffer *items = &self->feed.items;
    const size_t start = items->size;
    uint8_t *prefix = hdx_buffer_extend(items, self->prefix_size);
    if (prefix && self->prefix_size)
        hdx_store_key64(prefix, ~function->nodes.items[0].count);
    hdx_samples_pack(items, function);
    self->size += items->size - start;
    return hdx_feed_end_item(&self->feed, err);
}

hdx_status hdx_samples_sorter_seal(hdx_samples_sorter *sorter, hdx_error *err)
{
    return hdx_feed_close(&sorter->feed, HDX_OK, err);
}

hdx_status hdx_samples_sorter_absorb(hdx_samples_sorter *sorter, hdx_samples_sorter *other,
                                     hdx_error *err)
{
    sorter->size += other->size;
    return hdx_sorter_absorb(sorter->sorter, other->sorter, err);
}
