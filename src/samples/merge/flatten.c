#include "samples/merge/layout.h"

#include "samples/model/order.h"

static hdx_status drop_context(void *sorter, hdx_samples_function *function, hdx_error *err)
{
    function->callers.count = 0;
    function->nodes.items[0].attributes = 0;
    return hdx_samples_sorter_add(sorter, function, err);
}

hdx_status hdx_samples_drop_contexts(const hdx_env *env, hdx_samples_source *from,
                                     hdx_samples_sorter *to, hdx_error *err)
{
    return hdx_samples_for_each(env, from, drop_context, to, err);
}

typedef struct flattener {
    hdx_samples_sorter *to;
    hdx_samples_function flat;
} flattener;

/* Appends nodes that lay below a body of `depth`. */
static hdx_status lift(hdx_samples_function *flat, const hdx_samples_node *nodes, size_t count,
                       unsigned depth, hdx_error *err)
{
    HDX_TRY(hdx_samples_append(flat->env, &flat->nodes, nodes, count, err));
    for (size_t i = flat->nodes.count - count; i < flat->nodes.count; i++)
        flat->nodes.items[i].depth = (uint16_t)(flat->nodes.items[i].depth - depth);
    return HDX_OK;
}

static hdx_status add_call(hdx_samples_function *flat, const hdx_samples_node *callee,
                           uint64_t calls, hdx_error *err)
{
    uint64_t *total = &flat->nodes.items[0].count;
    *total = hdx_saturating_add(*total - HDX_MIN(*total, callee->count), calls);
    HDX_TRY(hdx_samples_push(flat, hdx_node(HDX_NODE_LINE, 1, callee->place, 0, calls), err));
    return hdx_samples_push(flat, hdx_node(HDX_NODE_TARGET, 2, 0, callee->name, calls), err);
}

static hdx_status flatten_body(flattener *self, const hdx_samples_function *function, uint32_t body,
                               hdx_error *err)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const uint32_t *ends = function->ends.items;
    const hdx_samples_children children = hdx_samples_children_of(function, body);
    hdx_samples_function *flat = &self->flat;
    hdx_samples_clear(flat);
    flat->is_saturated = function->is_saturated && body == 0;
    HDX_TRY(hdx_samples_push_root(flat, nodes[body], 0, err));
    HDX_TRY(lift(flat, nodes + children.lines, children.calls - children.lines, nodes[body].depth,
                 err));
    for (uint32_t i = children.calls; i < children.vtables; i = ends[i])
        HDX_TRY(add_call(flat, &nodes[i], hdx_samples_estimate_head(function, i), err));
    HDX_TRY(lift(flat, nodes + children.vtables, ends[body] - children.vtables, nodes[body].depth,
                 err));
    HDX_TRY(hdx_samples_put_in_order(flat, err));
    return hdx_samples_sorter_add(self->to, flat, err);
}

static hdx_status flatten(void *context, hdx_samples_function *function, hdx_error *err)
{
    HDX_TRY(hdx_samples_measure(function, err));
    for (uint32_t i = 0; i < function->nodes.count; i++)
        if (function->nodes.items[i].kind == HDX_NODE_BODY)
            HDX_TRY(flatten_body(context, function, i, err));
    return HDX_OK;
}

hdx_status hdx_samples_drop_inlining(const hdx_env *env, hdx_samples_source *from,
                                     hdx_samples_sorter *to, hdx_error *err)
{
    flattener self = {to, {.env = env}};
    const hdx_status status = hdx_samples_for_each(env, from, flatten, &self, err);
    hdx_samples_function_free(&self.flat);
    return status;
}

static hdx_status estimate_head(void *sorter, hdx_samples_function *function, hdx_error *err)
{
    HDX_TRY(hdx_samples_measure(function, err));
    function->nodes.items[1].count = hdx_samples_estimate_head(function, 0);
    return hdx_samples_sorter_add(sorter, function, err);
}

hdx_status hdx_samples_estimate_heads(const hdx_env *env, hdx_samples_source *from,
                                      hdx_samples_sorter *to, hdx_error *err)
{
    return hdx_samples_for_each(env, from, estimate_head, to, err);
}
