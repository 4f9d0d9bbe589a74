/* A profile as a stream. Every input becomes a source, and every writer and report consumes one.

   Contexts come in the canonical order, which depends only on contents. First come the ordinary
   ones, by site. Then come the explicit ones, by owner and site. Within such a group they are in
   order of their callers, root first, a shorter stack first; equal stacks follow each other.

   An ordinary context belongs to the record of each frame of its site: twice, if a function is
   there twice. An explicit one belongs to its owner's record alone, whatever its frames say. */
#pragma once

#include "heap/model/catalog.h"
#include "heap/model/counters.h"

/* How a context differs from the one before. */
typedef enum hdx_change {
    HDX_NEW_GROUP, /* another site or owner, or the first context */
    HDX_NEW_STACK,
    HDX_SAME_STACK
} hdx_change;

typedef struct hdx_context {
    hdx_stack stack;
    hdx_bytes counters; /* packed */
    bool is_explicit;
    uint64_t owner; /* 0 unless it is explicit */

    hdx_change change;
    uint32_t shared; /* callers in common with the context before; 0 in a new group */
} hdx_context;

/* An implementation embeds this as its first member. */
typedef struct hdx_source hdx_source;
struct hdx_source {
    const hdx_catalog *catalog; /* sorted; owned by the source */

    /* Gives a context that is valid until the next call, or HDX_END. */
    hdx_status (*next)(hdx_source *source, const hdx_context **context, hdx_error *err);
    void (*close)(hdx_source *source);
};

static inline hdx_status hdx_source_next(hdx_source *source, const hdx_context **context,
                                         hdx_error *err)
{
    return source->next(source, context, err);
}

static inline void hdx_source_close(hdx_source *source)
{
    if (source)
        source->close(source);
}

/* The order of contexts as far as their sites and owners decide it. */
static inline int hdx_compare_groups(const hdx_context *a, const hdx_context *b)
{
    if (a->is_explicit != b->is_explicit)
        return a->is_explicit ? 1 : -1;
    return a->owner != b->owner ? HDX_ORDER(a->owner, b->owner)
                                : HDX_ORDER(a->stack.site, b->stack.site);
}

/* Remembers the stack of the context before, for a source that must work out `change` and `shared`
   by comparing. All zeros is a fresh one. */
typedef struct hdx_trail {
    bool has_begun;
    hdx_context last;
    uint32_t callers[HDX_MAX_CHAINS];
} hdx_trail;

/* Sets `change` and `shared` in `context`, and remembers it. */
void hdx_trail_follow(hdx_trail *trail, hdx_context *context);
