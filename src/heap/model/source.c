#include "heap/model/source.h"

void hdx_trail_follow(hdx_trail *trail, hdx_context *context)
{
    const hdx_context *last = &trail->last;
    const hdx_stack *stack = &context->stack;
    uint32_t shared = 0;
    if (!trail->has_begun || last->stack.site != stack->site ||
        last->is_explicit != context->is_explicit || last->owner != context->owner) {
        context->change = HDX_NEW_GROUP;
    } else {
        const uint32_t common = HDX_MIN(last->stack.caller_count, stack->caller_count);
        while (shared < common && trail->callers[shared] == stack->callers[shared])
            shared++;
        const bool is_same = shared == last->stack.caller_count && shared == stack->caller_count;
        context->change = is_same ? HDX_SAME_STACK : HDX_NEW_STACK;
    }
    context->shared = shared;
    for (uint32_t i = shared; i < stack->caller_count; i++)
        trail->callers[i] = stack->callers[i];
    trail->last = *context;
    trail->has_begun = true;
}
