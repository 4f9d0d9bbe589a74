#include "report/llvm/leaders.h"

#include "base/bytes.h"

static int compare_leaders(const void *left, const void *right)
{
    const hdx_leader *a = left, *b = right;
    return a->count != b->count ? HDX_ORDER(b->count, a->count) : HDX_ORDER(a->arrival, b->arrival);
}

static void shorten(hdx_leaders *self, uint64_t count)
{
    while (self->list.count > count)
        hdx_free(self->env, self->list.items[--self->list.count].name);
}

void hdx_leaders_sort(hdx_leaders *self)
{
    hdx_vec_sort(&self->list, compare_leaders);
    shorten(self, self->most);
}

hdx_status hdx_leaders_offer(hdx_leaders *self, const hdx_pgo_record *record, uint64_t count,
                             hdx_error *err)
{
    if (self->most == 0 || count < self->least)
        return HDX_OK;
    HDX_TRY(hdx_vec_reserve(self->env, &self->list, self->list.count + 1, err));
    char *copy = record->name ? hdx_copy_text(self->env, record->name) : NULL;
    if (record->name && !copy)
        return hdx_fail_memory(err);
    self->list.items[self->list.count++] =
        (hdx_leader){count, self->arrivals++, record->guid, copy};
    if (self->list.count / 2 >= self->most) {
        hdx_leaders_sort(self);
        self->least = hdx_saturating_add(self->list.items[self->list.count - 1].count, 1);
    }
    return HDX_OK;
}

void hdx_leaders_free(hdx_leaders *self)
{
    shorten(self, 0);
    hdx_vec_free(self->env, &self->list);
}
