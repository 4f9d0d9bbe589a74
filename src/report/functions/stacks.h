/* A function as stacks, for the exports that want those: its context and its inlined calls, or
   else the namespaces and classes around it. */
#pragma once

#include "report/functions/label.h"

typedef struct hdx_stack_frame {
    size_t label_at, file_at, symbol_at; /* in the text of the stack */
    size_t scope_length;                 /* of the part of its label that the frames above have */
    unsigned marks;                      /* its own and theirs */
} hdx_stack_frame;

/* `(hdx_function_stack){.labeller = labeller, .text.env = env}` is an empty one. */
typedef struct hdx_function_stack {
    hdx_labeller *labeller;
    hdx_buffer text;
    HDX_VEC(hdx_stack_frame) frames; /* the outermost first */

    /* Of the innermost frame alone, so that the amounts of all stacks add up to the profile's. */
    uint64_t count, entries;
    hdx_heat heat;
} hdx_function_stack;

void hdx_function_stack_free(hdx_function_stack *stack);

typedef hdx_status (*hdx_stack_visitor)(void *context, const hdx_function_stack *stack,
                                        hdx_error *err);

/* Visits each stack of the source that has an amount and passes the filters. */
hdx_status hdx_each_stack(hdx_function_source *source, hdx_function_stack *stack,
                          hdx_stack_visitor visit, void *context, hdx_error *err);

/* A scope has no symbol. */
static inline hdx_label hdx_stack_label(const hdx_function_stack *stack, size_t depth)
{
    const char *text = (const char *)stack->text.data;
    const hdx_stack_frame *frame = &stack->frames.items[depth];
    return (hdx_label){text + frame->label_at, text + frame->file_at, text + frame->symbol_at};
}

/* Refuses an amount that does not add up along stacks. */
hdx_status hdx_require_stack_amount(hdx_amount amount, hdx_error *err);
