/* In the order of keys, a context comes right before all that it leads to. So only the contexts on
   the way to the one at hand are open. */
#include "samples/merge/layout.h"

#include "samples/model/order.h"

typedef struct open_context {
    hdx_samples_function function;

    /* Its callees come by ascending place and name, so each line and target is passed once. */
    size_t next_line, next_target;
} open_context;

typedef struct nester {
    const hdx_env *env;
    hdx_samples_sorter *to;
    bool copies;
    open_context *open; /* the outermost first */
    size_t open_count;
} nester;

static bool leads_to(const hdx_samples_function *outer, const hdx_samples_function *inner)
{
    const size_t count = outer->callers.count;
    if (count >= inner->callers.count ||
        inner->callers.items[count].name != outer->nodes.items[0].name)
        return false;
    for (size_t i = 0; i < count; i++) {
        const hdx_samples_node *a = &outer->callers.items[i], *b = &inner->callers.items[i];
        if (a->name != b->name || a->place != b->place)
            return false;
    }
    return true;
}

/* The samples of the call now count in the callee. Gives how many the line loses. */
static uint64_t remove_call(open_context *caller, uint64_t place, uint32_t callee)
{
    hdx_samples_node *nodes = caller->function.nodes.items;
    const hdx_samples_node *end = nodes + caller->function.nodes.count;
    hdx_samples_node *line = nodes + caller->next_line;
    while (line < end && line->kind != HDX_NODE_BODY && (line->depth > 1 || line->place < place))
        line++;
    caller->next_line = (size_t)(line - nodes);
    if (line == end || line->kind != HDX_NODE_LINE || line->place != place)
        return 0;
    hdx_samples_node *target = nodes + HDX_MAX(caller->next_target, caller->next_line + 1);
    while (target < end && target->depth > 1 && target->name < callee)
        target++;
    caller->next_target = (size_t)(target - nodes);
    uint64_t removed = 0;
    if (target < end && target->depth > 1 && target->name == callee) {
        removed = HDX_MIN(target->count, line->count);
        target->kind = HDX_NODE_DROPPED;
    }
    line->count -= removed;
    if (line->count == 0)
        line->kind = HDX_NODE_DROPPED;
    return removed;
}

static hdx_status inline_into(open_context *caller, const hdx_samples_function *callee,
                              bool is_copy, hdx_error *err)
{
    hdx_samples_function *function = &caller->function;
    hdx_samples_node body = callee->nodes.items[0];
    body.place = callee->callers.items[callee->callers.count - 1].place;
    body.depth = 1;
    body.attributes |= is_copy ? HDX_DUPLICATED_INTO_BASE : 0;
    const uint64_t removed = remove_call(caller, body.place, body.name);
    const uint64_t total = hdx_saturating_add(function->nodes.items[0].count, body.count);
    function->nodes.items[0].count = total - HDX_MIN(total, removed);
    function->is_saturated |= callee->is_saturated;
    HDX_TRY(hdx_samples_push(function, body, err));
    for (size_t i = 2; i < callee->nodes.count; i++) {
        hdx_samples_node node = callee->nodes.items[i];
        if (++node.depth > HDX_SAMPLES_MAX_DEPTH && node.kind == HDX_NODE_BODY)
            return hdx_samples_refuse_depth(NULL, err);
        HDX_TRY(hdx_samples_push(function, node, err));
    }
    return HDX_OK;
}

static hdx_status close_innermost(nester *self, hdx_error *err)
{
    hdx_samples_function *function = &self->open[--self->open_count].function;
    open_context *outer = self->open_count ? &self->open[self->open_count - 1] : NULL;
    const bool is_called = outer && outer->function.callers.count + 1 == function->callers.count;
    hdx_samples_sweep(function);
    HDX_TRY(hdx_samples_put_in_order(function, err));
    if (is_called)
        HDX_TRY(inline_into(outer, function, self->copies, err));
    function->callers.count = 0;
    return is_called && !self->copies ? HDX_OK : hdx_samples_sorter_add(self->to, function, err);
}

static hdx_status take(void *context, hdx_samples_function *function, hdx_error *err)
{
    nester *self = context;
    while (self->open_count && !leads_to(&self->open[self->open_count - 1].function, function))
        HDX_TRY(close_innermost(self, err));
    open_context *opened = &self->open[self->open_count++];
    hdx_samples_function used = opened->function;
    used.env = self->env;
    *opened = (open_context){*function, 2, 0};
    *function = used;
    return HDX_OK;
}

hdx_status hdx_samples_nest(const hdx_env *env, hdx_samples_source *from, bool copies,
                            hdx_samples_sorter *to, hdx_error *err)
{
    nester self = {env, to, copies, hdx_new_array(env, open_context, HDX_SAMPLES_MAX_DEPTH + 1), 0};
    if (!self.open)
        return hdx_fail_memory(err);
    hdx_status status = hdx_samples_for_each(env, from, take, &self, err);
    while (status == HDX_OK && self.open_count)
        status = close_innermost(&self, err);
    for (size_t i = 0; i <= HDX_SAMPLES_MAX_DEPTH && self.open[i].function.env; i++)
        hdx_samples_function_free(&self.open[i].function);
    hdx_free(env, self.open);
    return status;
}
