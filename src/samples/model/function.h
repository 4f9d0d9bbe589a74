/* One function's samples: a tree whose nodes lie in an array, each before those below it.

   The root is a body. Below a body are its lines, the bodies of its inlined calls and its vtables,
   and below a line its targets. The root's first child is its head. A function is *in order* if
   siblings ascend by kind, place, name and checksum, and no two are equal in all four. */
#pragma once

#include "base/bytes.h"
#include "base/vec.h"

enum {
    HDX_SAMPLES_MAX_DEPTH = 1000, /* of inlined calls; and the callers of a context */
    HDX_SAMPLES_MAX_LINE = 0xffff,
    HDX_SAMPLES_MAX_ATTRIBUTES = 0xff
};

enum {
    HDX_SHOULD_BE_INLINED = 2, /* attributes */
    HDX_DUPLICATED_INTO_BASE = 4
};

typedef enum hdx_samples_node_kind {
    HDX_NODE_HEAD,
    HDX_NODE_LINE,
    HDX_NODE_BODY, /* this and the next two have names */
    HDX_NODE_VTABLE,
    HDX_NODE_TARGET,
    HDX_NODE_DROPPED /* see hdx_samples_sweep() */
} hdx_samples_node_kind;

/* What a kind has no use for is 0. */
typedef struct hdx_samples_node {
    uint64_t place; /* the line above the discriminator */
    uint64_t count;
    uint64_t checksum;
    uint32_t name;
    uint16_t depth;
    uint8_t kind;
    uint8_t attributes;
} hdx_samples_node;

typedef HDX_VEC(hdx_samples_node) hdx_samples_nodes;

/* `(hdx_samples_function){.env = env}` is an empty one. Filling it again reuses its memory.

   Inputs may disagree on the checksum of a body. Until hdx_samples_keep_one_build(), each version
   is a sibling of its own, so there may be several roots. */
typedef struct hdx_samples_function {
    const hdx_env *env;
    hdx_samples_nodes callers; /* their names and places, the outermost first */
    hdx_samples_nodes nodes;
    bool is_saturated;

    hdx_u32_vec ends; /* see hdx_samples_measure() */
    hdx_samples_nodes spare;
} hdx_samples_function;

void hdx_samples_function_free(hdx_samples_function *function);

static inline void hdx_samples_clear(hdx_samples_function *function)
{
    function->callers.count = function->nodes.count = 0;
    function->is_saturated = false;
}

static inline uint64_t hdx_place(uint64_t line, uint64_t discriminator)
{
    return line << 32 | discriminator;
}

static inline uint32_t hdx_place_line(uint64_t place)
{
    return (uint32_t)(place >> 32);
}

static inline uint32_t hdx_place_discriminator(uint64_t place)
{
    return (uint32_t)place;
}

static inline bool hdx_node_has_name(const hdx_samples_node *node)
{
    return node->kind >= HDX_NODE_BODY;
}

static inline hdx_samples_node hdx_node(hdx_samples_node_kind kind, unsigned depth, uint64_t place,
                                        uint32_t name, uint64_t count)
{
    return (hdx_samples_node){place, count, 0, name, (uint16_t)depth, (uint8_t)kind, 0};
}

static inline hdx_status hdx_samples_push(hdx_samples_function *function, hdx_samples_node node,
                                          hdx_error *err)
{
    return hdx_vec_push(function->env, &function->nodes, node, err);
}

/* Appends a root, which has no place, and its head. */
hdx_status hdx_samples_push_root(hdx_samples_function *function, hdx_samples_node root,
                                 uint64_t head, hdx_error *err);

hdx_status hdx_samples_append(const hdx_env *env, hdx_samples_nodes *to,
                              const hdx_samples_node *nodes, size_t count, hdx_error *err);

/* Fills `ends` with the index that follows each node and all below it: its next sibling, if any. */
hdx_status hdx_samples_measure(hdx_samples_function *function, hdx_error *err);

/* Where the children of each kind begin. The vtables end where the body does. */
typedef struct hdx_samples_children {
    uint32_t lines, calls, vtables;
    uint32_t line_count, call_count;
} hdx_samples_children;

/* For a body of a function that is in order, and measured. */
hdx_samples_children hdx_samples_children_of(const hdx_samples_function *function, uint32_t body);

/* How often a body was entered, by its first line or inlined call. The same holds for `function`.
 */
uint64_t hdx_samples_estimate_head(const hdx_samples_function *function, uint32_t body);

/* Removes the nodes of the kind HDX_NODE_DROPPED, and all below them. */
void hdx_samples_sweep(hdx_samples_function *function);

void hdx_samples_scale(hdx_samples_function *function, uint64_t weight);

/* These two upset the order. */
void hdx_samples_rename(hdx_samples_function *function, const uint32_t *new_names);
void hdx_samples_mask(hdx_samples_function *function, uint32_t discriminator_bits);

/* Puts each line's targets as all formats have them: by falling count, then by name. */
void hdx_samples_rank_targets(hdx_samples_function *function);

/* The failure for a function that passes HDX_SAMPLES_MAX_DEPTH. `file` may be NULL. */
hdx_status hdx_samples_refuse_depth(const char *file, hdx_error *err);
