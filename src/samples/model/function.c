#include "samples/model/function.h"

void hdx_samples_function_free(hdx_samples_function *function)
{
    hdx_vec_free(function->env, &function->callers);
    hdx_vec_free(function->env, &function->nodes);
    hdx_vec_free(function->env, &function->ends);
    hdx_vec_free(function->env, &function->spare);
}

hdx_status hdx_samples_push_root(hdx_samples_function *function, hdx_samples_node root,
                                 uint64_t head, hdx_error *err)
{
    root.kind = HDX_NODE_BODY;
    root.place = root.depth = 0;
    HDX_TRY(hdx_samples_push(function, root, err));
    return hdx_samples_push(function, hdx_node(HDX_NODE_HEAD, 1, 0, 0, head), err);
}

hdx_status hdx_samples_append(const hdx_env *env, hdx_samples_nodes *to,
                              const hdx_samples_node *nodes, size_t count, hdx_error *err)
{
    if (count == 0)
        return HDX_OK;
    HDX_TRY(hdx_vec_reserve(env, to, to->count + count, err));
    memcpy(to->items + to->count, nodes, count * sizeof *nodes);
    to->count += count;
    return HDX_OK;
}

hdx_status hdx_samples_measure(hdx_samples_function *function, hdx_error *err)
{
    const size_t count = function->nodes.count;
    if (count > UINT32_MAX)
        return hdx_fail(err, HDX_ERR_LIMIT, NULL, "a function has more than 2^32 entries");
    HDX_TRY(hdx_vec_reserve(function->env, &function->ends, count, err));
    const hdx_samples_node *nodes = function->nodes.items;
    uint32_t *ends = function->ends.items;
    for (size_t i = count; i-- > 0;) {
        uint32_t end = (uint32_t)i + 1;
        while (end < count && nodes[end].depth > nodes[i].depth)
            end = ends[end];
        ends[i] = end;
    }
    return HDX_OK;
}

hdx_samples_children hdx_samples_children_of(const hdx_samples_function *function, uint32_t body)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const uint32_t *ends = function->ends.items;
    uint32_t at = body + (nodes[body].depth ? 1 : 2);
    hdx_samples_children children = {.lines = at};
    for (; at < ends[body] && nodes[at].kind == HDX_NODE_LINE; at = ends[at])
        children.line_count++;
    for (children.calls = at; at < ends[body] && nodes[at].kind == HDX_NODE_BODY; at = ends[at])
        children.call_count++;
    children.vtables = at;
    return children;
}

uint64_t hdx_samples_estimate_head(const hdx_samples_function *function, uint32_t body)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const hdx_samples_children children = hdx_samples_children_of(function, body);
    uint64_t count = 0;
    if (children.line_count &&
        (!children.call_count || nodes[children.lines].place < nodes[children.calls].place))
        count = nodes[children.lines].count;
    else
        for (uint32_t i = children.calls;
             i < children.vtables && nodes[i].place == nodes[children.calls].place;
             i = function->ends.items[i])
            count = hdx_saturating_add(count, hdx_samples_estimate_head(function, i));
    return count ? count : nodes[body].count > 0;
}

void hdx_samples_sweep(hdx_samples_function *function)
{
    hdx_samples_node *nodes = function->nodes.items;
    size_t kept = 0;
    unsigned deepest = UINT16_MAX;
    for (size_t i = 0; i < function->nodes.count; i++) {
        if (nodes[i].depth > deepest)
            continue;
        deepest = nodes[i].kind == HDX_NODE_DROPPED ? nodes[i].depth : UINT16_MAX;
        if (nodes[i].kind != HDX_NODE_DROPPED)
            nodes[kept++] = nodes[i];
    }
    function->nodes.count = kept;
}

void hdx_samples_scale(hdx_samples_function *function, uint64_t weight)
{
    const uint64_t most = UINT64_MAX / weight;
    for (size_t i = 0; weight > 1 && i < function->nodes.count; i++) {
        uint64_t *count = &function->nodes.items[i].count;
        function->is_saturated |= *count > most;
        *count = hdx_saturating_multiply(*count, weight);
    }
}

void hdx_samples_rename(hdx_samples_function *function, const uint32_t *new_names)
{
    for (size_t i = 0; i < function->callers.count; i++)
        function->callers.items[i].name = new_names[function->callers.items[i].name];
    for (size_t i = 0; i < function->nodes.count; i++) {
        hdx_samples_node *node = &function->nodes.items[i];
        const uint32_t name = new_names[node->name];
        node->name = hdx_node_has_name(node) ? name : 0;
    }
}

void hdx_samples_mask(hdx_samples_function *function, uint32_t discriminator_bits)
{
    const uint64_t mask = hdx_place(UINT32_MAX, discriminator_bits);
    for (size_t i = 0; discriminator_bits != UINT32_MAX && i < function->nodes.count; i++)
        function->nodes.items[i].place &= mask;
}

static int compare_targets(const void *first, const void *second)
{
    const hdx_samples_node *a = first, *b = second;
    return a->count != b->count ? HDX_ORDER(b->count, a->count) : HDX_ORDER(a->name, b->name);
}

void hdx_samples_rank_targets(hdx_samples_function *function)
{
    hdx_samples_node *nodes = function->nodes.items;
    for (size_t first = 0, end; first < function->nodes.count; first = end + 1) {
        for (end = first; end < function->nodes.count && nodes[end].kind == HDX_NODE_TARGET;)
            end++;
        if (end - first > 1)
            hdx_sort_array(nodes + first, end - first, sizeof *nodes, compare_targets);
    }
}

hdx_status hdx_samples_refuse_depth(const char *file, hdx_error *err)
{
    hdx_error_set(err, HDX_ERR_LIMIT, file, NULL, HDX_NO_OFFSET,
                  "calls are nested deeper than the limit of %d", HDX_SAMPLES_MAX_DEPTH);
    hdx_error_hint(err, "have the profiler keep fewer frames");
    return HDX_ERR_LIMIT;
}
