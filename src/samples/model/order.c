#include "samples/model/order.h"

enum {
    FEW_TARGETS = 16
};

/* The order of siblings. Of two nodes that come next in a walk of two trees, the deeper is first.
 */
static inline int compare(const hdx_samples_node *a, const hdx_samples_node *b,
                          bool heeds_checksums)
{
    if (a->depth != b->depth)
        return a->depth > b->depth ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    if (a->name != b->name)
        return a->name < b->name ? -1 : 1;
    return heeds_checksums ? HDX_ORDER(a->checksum, b->checksum) : 0;
}

/* Tells whether the count saturated. */
static inline bool add_node(hdx_samples_node *sum, const hdx_samples_node *other)
{
    const bool saturates = other->count > UINT64_MAX - sum->count;
    sum->count = saturates ? UINT64_MAX : sum->count + other->count;
    sum->checksum |= other->checksum;
    sum->attributes |= other->attributes;
    return saturates;
}

static void swap_with_spare(hdx_samples_function *function)
{
    const hdx_samples_nodes old = function->nodes;
    function->nodes = function->spare;
    function->spare = old;
}

HDX_ALWAYS_INLINE hdx_status add(hdx_samples_function *function, const hdx_samples_function *other,
                                 bool heeds_checksums, hdx_error *err)
{
    const size_t most = function->nodes.count + other->nodes.count;
    HDX_TRY(hdx_vec_reserve(function->env, &function->spare, most, err));
    const hdx_samples_node *a = function->nodes.items, *a_end = a + function->nodes.count;
    const hdx_samples_node *b = other->nodes.items, *b_end = b + other->nodes.count;
    hdx_samples_node *sum = function->spare.items;
    bool is_saturated = other->is_saturated;
    for (; a < a_end && b < b_end; sum++) {
        const int order = compare(a, b, heeds_checksums);
        *sum = order <= 0 ? *a++ : *b++;
        if (order == 0)
            is_saturated |= add_node(sum, b++);
    }
    while (a < a_end)
        *sum++ = *a++;
    while (b < b_end)
        *sum++ = *b++;
    function->spare.count = (size_t)(sum - function->spare.items);
    function->is_saturated |= is_saturated;
    swap_with_spare(function);
    return HDX_OK;
}

hdx_status hdx_samples_add(hdx_samples_function *function, const hdx_samples_function *other,
                           hdx_error *err)
{
    return add(function, other, true, err);
}

hdx_status hdx_samples_annotate(hdx_samples_function *function, const hdx_samples_function *other,
                                hdx_error *err)
{
    return add(function, other, false, err);
}

/* Files have targets by their counts. Moves one back to where its name belongs, if that is near. */
static bool insert_target(hdx_samples_node *target)
{
    const hdx_samples_node moving = *target;
    for (int moves = 0; moves < FEW_TARGETS; moves++, target--) {
        if (target[-1].kind != HDX_NODE_TARGET || target[-1].name < moving.name)
            return true;
        if (target[-1].name == moving.name)
            break;
        target[0] = target[-1];
        target[-1] = moving;
    }
    return false;
}

/* Tells whether the function is in order once its targets have been moved. */
static bool mend_order(hdx_samples_function *function)
{
    /* The last node of each depth. */
    const hdx_samples_node *last[HDX_SAMPLES_MAX_DEPTH + 3];
    hdx_samples_node *node = function->nodes.items, *end = node + function->nodes.count;
    for (last[0] = node++; node < end; last[node->depth] = node, node++) {
        if (node->depth > node[-1].depth || compare(last[node->depth], node, true) < 0)
            continue;
        if (node->kind != HDX_NODE_TARGET || !insert_target(node))
            return false;
    }
    return true;
}

typedef const hdx_samples_node *node_pointer;

/* Each node is listed once, with all that will be its siblings. */
typedef struct sorting {
    hdx_samples_function *function;
    node_pointer *listed;
    size_t listed_count;
} sorting;

static int compare_pointers(const void *a, const void *b)
{
    return compare(*(const node_pointer *)a, *(const node_pointer *)b, true);
}

static void list_siblings(sorting *self, size_t first, size_t end)
{
    for (size_t i = first; i < end; i = self->function->ends.items[i])
        self->listed[self->listed_count++] = &self->function->nodes.items[i];
}

static void list_children(sorting *self, node_pointer parent)
{
    const size_t index = (size_t)(parent - self->function->nodes.items);
    list_siblings(self, index + 1, self->function->ends.items[index]);
}

/* Appends the nodes that were listed from `first` on to the spare ones, with all below them. */
static void sort_listed(sorting *self, size_t first)
{
    hdx_samples_function *function = self->function;
    const size_t end = self->listed_count;
    hdx_sort_array((void *)(self->listed + first), end - first, sizeof(node_pointer),
                   compare_pointers);
    while (first < end) {
        hdx_samples_node *sum = &function->spare.items[function->spare.count++];
        *sum = *self->listed[first];
        list_children(self, self->listed[first++]);
        for (; first < end && compare(sum, self->listed[first], true) == 0; first++) {
            function->is_saturated |= add_node(sum, self->listed[first]);
            list_children(self, self->listed[first]);
        }
        if (self->listed_count > end)
            sort_listed(self, end);
        self->listed_count = end;
    }
}

hdx_status hdx_samples_put_in_order(hdx_samples_function *function, hdx_error *err)
{
    const size_t count = function->nodes.count;
    if (count == 0 || mend_order(function))
        return HDX_OK;
    HDX_TRY(hdx_samples_measure(function, err));
    HDX_TRY(hdx_vec_reserve(function->env, &function->spare, count, err));
    sorting self = {function, hdx_new_array(function->env, node_pointer, count), 0};
    if (!self.listed)
        return hdx_fail_memory(err);
    function->spare.count = 0;
    list_siblings(&self, 0, count);
    sort_listed(&self, 0);
    hdx_free(function->env, (void *)self.listed);
    swap_with_spare(function);
    return HDX_OK;
}

/* Chooses among the versions that begin at `first`, and gives their end. They ascend by checksum,
   so one without comes first, and of two with equal counts the later wins. */
static size_t choose_version(hdx_samples_function *function, size_t first, bool *has_dropped)
{
    hdx_samples_node *nodes = function->nodes.items, *best = &nodes[first];
    const hdx_samples_node sought = *best;
    size_t i = function->ends.items[first];
    for (; i < function->nodes.count && compare(&sought, &nodes[i], false) == 0;
         i = function->ends.items[i]) {
        hdx_samples_node *loser = &nodes[i];
        if (best->checksum == 0 || nodes[i].count >= best->count) {
            loser = best;
            best = &nodes[i];
        }
        if (loser->checksum) {
            loser->kind = HDX_NODE_DROPPED;
            *has_dropped = true;
        }
    }
    nodes[first].checksum = best->checksum;
    return i;
}

static bool has_versions(const hdx_samples_function *function, size_t index)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const size_t next = function->ends.items[index];
    return next < function->nodes.count && compare(&nodes[index], &nodes[next], false) == 0;
}

hdx_status hdx_samples_keep_one_build(hdx_samples_function *function, bool *has_dropped,
                                      hdx_error *err)
{
    /* One depth at a time: what is added up at one may have versions at the next. */
    for (;;) {
        HDX_TRY(hdx_samples_measure(function, err));
        bool has_chosen = false;
        for (size_t i = 0; i < function->nodes.count;) {
            if (has_versions(function, i)) {
                i = choose_version(function, i, has_dropped);
                has_chosen = true;
            } else {
                i++;
            }
        }
        if (!has_chosen)
            return HDX_OK;
        hdx_samples_sweep(function);
        HDX_TRY(hdx_samples_put_in_order(function, err));
    }
}
