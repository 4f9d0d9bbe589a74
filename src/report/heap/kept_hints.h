/* The cold bytes that keep their hint in a build that matches only part of their stacks. That part
   must reach far enough out to tell a cold stack from all of its site that are not cold. */
#pragma once

#include "report/heap/view.h"

/* All zeros is an empty one. */
typedef struct hdx_kept_hints {
    uint64_t bytes;
    uint32_t site;
    hdx_set warm_ends;     /* hashes of the inner ends of the site's stacks that are not cold */
    hdx_u64_vec cold_ends; /* for each cold one, the hash of its matching end and its bytes */
} hdx_kept_hints;

/* Samples come in the view's order. `matching` is how many chains match, from the inside. */
hdx_status hdx_kept_hints_add(const hdx_env *env, hdx_kept_hints *self, const hdx_stack_sum *sample,
                              uint32_t matching, hdx_error *err);

uint64_t hdx_kept_hints_total(const hdx_env *env, hdx_kept_hints *self);
void hdx_kept_hints_free(const hdx_env *env, hdx_kept_hints *self);
