/* The pieces of the text of samples. */
#pragma once

#include "base/digits.h"
#include "samples/model/function.h"
#include "samples/model/names.h"

static inline void hdx_samples_put_number(hdx_buffer *out, uint64_t number)
{
    uint8_t *room = hdx_buffer_reserve(out, HDX_MAX_DECIMAL_SIZE);
    if (room)
        hdx_buffer_end_at(out, hdx_store_decimal(room, number));
}

static inline void hdx_samples_put_name(hdx_buffer *out, const hdx_samples_names *names,
                                        uint32_t number)
{
    const hdx_bytes name = hdx_samples_name(names, number);
    hdx_put_bytes(out, name.data, name.size);
}

/* The line, and a dot and the discriminator unless that is 0. */
static inline void hdx_samples_put_place(hdx_buffer *out, uint64_t place)
{
    hdx_samples_put_number(out, hdx_place_line(place));
    if (hdx_place_discriminator(place)) {
        hdx_put_u8(out, '.');
        hdx_samples_put_number(out, hdx_place_discriminator(place));
    }
}

static inline void hdx_samples_indent(hdx_buffer *out, unsigned depth)
{
    uint8_t *room = hdx_buffer_extend(out, depth);
    if (room)
        memset(room, ' ', depth);
}

static inline void hdx_samples_put_named_count(hdx_buffer *out, const hdx_samples_names *names,
                                               const hdx_samples_node *node)
{
    hdx_samples_put_name(out, names, node->name);
    hdx_put_u8(out, ':');
    hdx_samples_put_number(out, node->count);
}

static inline void hdx_samples_put_caller(hdx_buffer *out, const hdx_samples_names *names,
                                          hdx_samples_node caller)
{
    hdx_samples_put_name(out, names, caller.name);
    hdx_put_u8(out, ':');
    hdx_samples_put_place(out, caller.place);
    hdx_put_text(out, " @ ");
}

/* As in `main:3 @ parse:1.2 @ read`. */
static inline void hdx_samples_put_context(hdx_buffer *out, const hdx_samples_names *names,
                                           const hdx_samples_function *function)
{
    for (size_t i = 0; i < function->callers.count; i++)
        hdx_samples_put_caller(out, names, function->callers.items[i]);
    hdx_samples_put_name(out, names, function->nodes.items[0].name);
}
