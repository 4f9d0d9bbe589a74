/* Contexts that wait for their catalog to be complete, on tapes, in order of arrival. Their stacks
   are lists of small numbers whose meaning is supplied later. */
#pragma once

#include "heap/model/source.h"
#include "spool/spool.h"

/* The tapes are short, so that threads can share out even a single input. */
typedef HDX_VEC(hdx_tape) hdx_staged;

void hdx_staged_free(const hdx_env *env, hdx_spool *spool, hdx_staged *staged);
hdx_status hdx_staged_spill(hdx_spool *spool, hdx_staged *staged, hdx_error *err);

typedef struct hdx_stage {
    hdx_spool *spool;
    hdx_staged staged;
    hdx_buffer pending;
    size_t blocks; /* written so far */
} hdx_stage;

static inline hdx_stage hdx_stage_open(const hdx_env *env, hdx_spool *spool)
{
    return (hdx_stage){.spool = spool, .pending.env = env};
}

/* Leaves an empty stage. */
void hdx_stage_free(hdx_stage *stage);

/* Ignores `change` and `shared`. */
hdx_status hdx_stage_add(hdx_stage *stage, const hdx_context *context, hdx_error *err);

/* Adds an ordinary context, with the fields in `keep`. */
hdx_status hdx_stage_pack(hdx_stage *stage, const hdx_stack *stack, const hdx_counters *counters,
                          uint32_t keep, hdx_error *err);

/* Moves all that was added to `staged`. */
hdx_status hdx_stage_take(hdx_stage *stage, hdx_staged *staged, hdx_error *err);

/* A staged context is a u16 (its number of ids, then two flags), the owner if it is explicit, the
   ids, the size of the packed counters, and those. That size is a byte, or 255 and a u64. */
enum {
    HDX_STAGED_IS_EXPLICIT = 1,
    HDX_STAGED_IS_WIDE = 2,
    HDX_STAGED_FLAG_BITS = 2
};

typedef struct hdx_staged_context {
    bool is_explicit;
    uint64_t owner;
    const uint8_t *ids; /* little-endian: the callers from the root down, then the site */
    size_t id_count;
    size_t id_width; /* 2 or 4 */
    hdx_bytes counters;
} hdx_staged_context;

/* Takes the first context off a block that is not empty. */
static inline void hdx_staged_next(hdx_bytes *block, hdx_staged_context *context)
{
    const uint8_t *at = block->data;
    const unsigned head = hdx_load_u16(at);
    context->is_explicit = head & HDX_STAGED_IS_EXPLICIT;
    context->owner = context->is_explicit ? hdx_load_u64(at + 2) : 0;
    context->ids = at + (context->is_explicit ? 2 + 8 : 2);
    context->id_count = head >> HDX_STAGED_FLAG_BITS;
    context->id_width = head & HDX_STAGED_IS_WIDE ? 4 : 2;
    at = context->ids + context->id_count * context->id_width;
    context->counters.size = *at++;
    if (context->counters.size == UINT8_MAX) {
        context->counters.size = (size_t)hdx_load_u64(at);
        at += 8;
    }
    context->counters.data = at;
    at += context->counters.size;
    *block = (hdx_bytes){at, block->size - (size_t)(at - block->data)};
}

/* A list of numbers on a tape, such as the meaning of a stage's ids. */
hdx_status hdx_ids_store(hdx_spool *spool, hdx_tape *tape, const hdx_u32_vec *ids, hdx_error *err);
hdx_status hdx_ids_load(const hdx_env *env, hdx_spool *spool, const hdx_tape *tape,
                        hdx_u32_vec *ids, hdx_error *err);
