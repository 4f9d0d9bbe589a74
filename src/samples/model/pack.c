/* A key is a 1, a name and a place for each frame, and then a 0. A node is a word that tells the
   sizes of its numbers, and then those. Varints would be smaller, but cost a branch each. */
#include "samples/model/pack.h"

/* Where the parts of a node's word begin. */
enum {
    DEPTH_AT = 0,
    KIND_AT = 11,
    NAME_SIZE_AT = 14,
    DISCRIMINATOR_SIZE_AT = 17,
    COUNT_SIZE_AT = 20,
    LINE_AT = 24
};

enum {
    MORE_FOLLOWS = 0xff, /* in place of the line: it, the checksum and the attributes, as varints */
    MAX_NODE_SIZE = 4 + 4 + 4 + 8 + 3 * HDX_MAX_VARINT_SIZE + HDX_SAMPLES_PACK_SLACK
};

_Static_assert(HDX_SAMPLES_MAX_DEPTH + 2 < 1 << KIND_AT, "a target's depth must fit");

static void store_frame(uint8_t *at, uint32_t name, uint64_t place)
{
    at[0] = 1;
    hdx_store_key64(at + 1, (uint64_t)name << 32);
    hdx_store_key64(at + 5, place);
}

static void put_frame(hdx_buffer *out, const hdx_samples_node *frame)
{
    uint8_t *at = hdx_buffer_extend(out, HDX_SAMPLES_FRAME_SIZE);
    if (at)
        store_frame(at, frame->name, frame->place);
}

static void put_key(hdx_buffer *out, const hdx_samples_function *function)
{
    for (size_t i = 0; i < function->callers.count; i++)
        put_frame(out, &function->callers.items[i]);
    put_frame(out, &function->nodes.items[0]);
    hdx_put_u8(out, 0);
}

hdx_status hdx_samples_make_key(hdx_buffer *key, const hdx_samples_function *function,
                                hdx_error *err)
{
    key->size = 0;
    put_key(key, function);
    return hdx_buffer_check(key, err);
}

hdx_samples_node hdx_samples_key_frame(const uint8_t *key, size_t index)
{
    const uint8_t *at = key + index * HDX_SAMPLES_FRAME_SIZE;
    return hdx_node(HDX_NODE_BODY, 0, hdx_load_key64(at + 5),
                    (uint32_t)(hdx_load_key64(at + 1) >> 32), 0);
}

void hdx_samples_rename_key(uint8_t *key, const uint32_t *new_names)
{
    for (; *key; key += HDX_SAMPLES_FRAME_SIZE) {
        const hdx_samples_node frame = hdx_samples_key_frame(key, 0);
        store_frame(key, new_names[frame.name], frame.place);
    }
}

/* Stores the bytes of `value` up to its last that is not 0, and gives their number. */
static inline uint32_t store_number(uint8_t **at, uint64_t value)
{
    const uint32_t size = (uint32_t)(71 - __builtin_clzll(value | 1)) / 8 - (value == 0);
    hdx_store_u64(*at, value);
    *at += size;
    return size;
}

static inline uint64_t load_number(const uint8_t **at, uint32_t size)
{
    static const uint64_t masks[] = {0,          0xff,         0xffff,         0xffffff,
                                     0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
                                     UINT64_MAX};
    const uint64_t value = hdx_load_u64(*at) & masks[size];
    *at += size;
    return value;
}

static inline uint8_t *store_node(uint8_t *start, hdx_samples_node node)
{
    uint8_t *at = start + sizeof(uint32_t);
    uint32_t word = (uint32_t)node.depth << DEPTH_AT | (uint32_t)node.kind << KIND_AT;
    word |= store_number(&at, node.name) << NAME_SIZE_AT;
    word |= store_number(&at, hdx_place_discriminator(node.place)) << DISCRIMINATOR_SIZE_AT;
    word |= store_number(&at, node.count) << COUNT_SIZE_AT;
    uint32_t line = hdx_place_line(node.place);
    if (line >= MORE_FOLLOWS || node.checksum || node.attributes) {
        at = hdx_store_varint(hdx_store_varint(at, line), node.checksum);
        *at++ = node.attributes;
        line = MORE_FOLLOWS;
    }
    hdx_store_u32(start, word | line << LINE_AT);
    return at;
}

static inline uint32_t bits_of(uint32_t word, unsigned first, unsigned end)
{
    return word >> first & ((UINT32_C(1) << (end - first)) - 1);
}

static inline const uint8_t *load_node(const uint8_t *at, hdx_samples_node *node)
{
    const uint32_t word = hdx_load_u32(at);
    at += sizeof word;
    const uint64_t name = load_number(&at, bits_of(word, NAME_SIZE_AT, DISCRIMINATOR_SIZE_AT));
    const uint64_t low = load_number(&at, bits_of(word, DISCRIMINATOR_SIZE_AT, COUNT_SIZE_AT));
    const uint64_t count = load_number(&at, bits_of(word, COUNT_SIZE_AT, LINE_AT));
    *node = hdx_node((hdx_samples_node_kind)bits_of(word, KIND_AT, NAME_SIZE_AT),
                     bits_of(word, DEPTH_AT, KIND_AT), hdx_place(word >> LINE_AT, low),
                     (uint32_t)name, count);
    if (word >> LINE_AT == MORE_FOLLOWS) {
        node->place = hdx_place(hdx_load_varint(&at), low);
        node->checksum = hdx_load_varint(&at);
        node->attributes = *at++;
    }
    return at;
}

void hdx_samples_pack(hdx_buffer *out, const hdx_samples_function *function)
{
    const hdx_samples_node *nodes = function->nodes.items;
    const size_t count = function->nodes.count, batch = 256;
    put_key(out, function);
    hdx_put_varint(out, (uint64_t)count << 1 | function->is_saturated);
    for (size_t i = 0; i < count;) {
        uint8_t *at = hdx_buffer_reserve(out, batch * MAX_NODE_SIZE);
        if (!at)
            return;
        for (const size_t end = HDX_MIN(count, i + batch); i < end; i++)
            at = store_node(at, nodes[i]);
        hdx_buffer_end_at(out, at);
    }
}

hdx_status hdx_samples_unpack(const uint8_t **at, hdx_samples_function *function, hdx_error *err)
{
    const uint8_t *next = *at;
    hdx_samples_clear(function);
    for (; next[HDX_SAMPLES_FRAME_SIZE]; next += HDX_SAMPLES_FRAME_SIZE)
        HDX_TRY(
            hdx_vec_push(function->env, &function->callers, hdx_samples_key_frame(next, 0), err));
    next += HDX_SAMPLES_FRAME_SIZE + 1;
    const uint64_t count_and_flag = hdx_load_varint(&next);
    const size_t count = (size_t)(count_and_flag >> 1);
    HDX_TRY(hdx_vec_reserve(function->env, &function->nodes, count, err));
    hdx_samples_node *nodes = function->nodes.items;
    for (size_t i = 0; i < count; i++)
        next = load_node(next, &nodes[i]);
    function->nodes.count = count;
    function->is_saturated = count_and_flag & 1;
    *at = next;
    return HDX_OK;
}
