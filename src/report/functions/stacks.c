#include "report/functions/stacks.h"

#include "base/text.h"

enum {
    MAX_SCOPES = 32 /* each repeats the label so far */
};

typedef struct stack_walk {
    const hdx_function_source *source;
    hdx_function_stack *stack;
    hdx_stack_visitor visit;
    void *context;
} stack_walk;

void hdx_function_stack_free(hdx_function_stack *stack)
{
    hdx_vec_free(stack->text.env, &stack->frames);
    hdx_buffer_free(&stack->text);
}

static size_t put_string(hdx_buffer *out, const char *text, size_t length)
{
    const size_t start = out->size;
    hdx_put_bytes(out, text, length);
    hdx_put_u8(out, '\0');
    return start;
}

/* The frame is called by the first `length` bytes of the label. */
static hdx_status push(hdx_function_stack *stack, hdx_label label, size_t length,
                       hdx_stack_frame frame, hdx_error *err)
{
    frame.label_at = put_string(&stack->text, label.text, length);
    frame.file_at = put_string(&stack->text, label.file, strlen(label.file));
    frame.symbol_at = put_string(&stack->text, label.symbol, strlen(label.symbol));
    frame.marks |= stack->frames.count ? stack->frames.items[stack->frames.count - 1].marks : 0;
    HDX_TRY(hdx_buffer_check(&stack->text, err));
    return hdx_vec_push(stack->text.env, &stack->frames, frame, err);
}

static void cut_to(hdx_function_stack *stack, size_t depth)
{
    if (depth < stack->frames.count) {
        stack->text.size = stack->frames.items[depth].label_at;
        stack->frames.count = depth;
    }
}

/* The next :: outside of brackets, or NULL. The brackets of an operator are not in pairs. */
static const char *end_of_scope(const char *at)
{
    if (hdx_begins_with(at, "operator") && at[strlen("operator")] != '_')
        return NULL;
    for (size_t depth = 0; *at; at++) {
        if (strchr("<([{", *at))
            depth++;
        else if (strchr(">)]}", *at))
            depth -= depth > 0;
        else if (depth == 0 && hdx_begins_with(at, "::"))
            return at;
    }
    return NULL;
}

/* A static function outside of any namespace has its file for a scope. */
static hdx_status push_scopes(hdx_function_stack *stack, hdx_label label, size_t *length,
                              hdx_error *err)
{
    const hdx_label scope = {label.text, "", ""};
    for (const char *end;
         stack->frames.count < MAX_SCOPES && (end = end_of_scope(label.text + *length));
         *length = (size_t)(end - label.text) + strlen("::"))
        HDX_TRY(push(stack, scope, (size_t)(end - label.text),
                     (hdx_stack_frame){.scope_length = *length}, err));
    if (*length || !label.file[0])
        return HDX_OK;
    return push(stack, (hdx_label){label.file, "", ""}, strlen(label.file), (hdx_stack_frame){0},
                err);
}

static hdx_status push_function(const stack_walk *walk, const char *symbol, hdx_error *err)
{
    hdx_function_stack *stack = walk->stack;
    const hdx_label label = hdx_label_of(stack->labeller, symbol);
    hdx_stack_frame frame = {.marks = hdx_marks_of(stack->labeller, label)};
    if (walk->source->kind->is_by_scope)
        HDX_TRY(push_scopes(stack, label, &frame.scope_length, err));
    return push(stack, label, strlen(label.text), frame, err);
}

static hdx_status visit_function(void *context, const hdx_counted_function *function,
                                 hdx_error *err)
{
    const stack_walk *walk = context;
    hdx_function_stack *stack = walk->stack;
    const uint64_t *of = function->figures.of;
    if (!of[HDX_AMOUNT_COUNT] && !of[HDX_AMOUNT_ENTRIES] && function->body_count == 1)
        return HDX_OK;
    cut_to(stack, 0);
    hdx_bytes callers = function->name.context;
    for (const char *symbol, *line; hdx_take_caller(&callers, &symbol, &line);)
        HDX_TRY(push_function(walk, symbol, err));
    const size_t outside = stack->frames.count;
    for (size_t i = 0; i < function->body_count; i++) {
        const hdx_body *body = &function->bodies[i];
        cut_to(stack, outside + body->depth);
        HDX_TRY(push_function(walk, body->symbol, err));
        stack->count = body->self;
        stack->entries = i ? 0 : of[HDX_AMOUNT_ENTRIES];
        stack->heat = body->heat;
        if ((stack->count || stack->entries) &&
            hdx_marks_pass(stack->labeller, stack->frames.items[stack->frames.count - 1].marks))
            HDX_TRY(walk->visit(walk->context, stack, err));
    }
    return HDX_OK;
}

hdx_status hdx_each_stack(hdx_function_source *source, hdx_function_stack *stack,
                          hdx_stack_visitor visit, void *context, hdx_error *err)
{
    stack_walk walk = {source, stack, visit, context};
    return hdx_each_function(source, visit_function, &walk, err);
}

hdx_status hdx_require_stack_amount(hdx_amount amount, hdx_error *err)
{
    if (amount == HDX_AMOUNT_COUNT || amount == HDX_AMOUNT_ENTRIES)
        return HDX_OK;
    return hdx_fail(err, HDX_ERR_USAGE, NULL, "stacks are measured by count or by entries");
}
