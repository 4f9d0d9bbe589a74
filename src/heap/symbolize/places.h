/* Gives addresses their chains, one module at a time, for raw dumps and recordings alike. */
#pragma once

#include "base/set.h"
#include "heap/symbolize/symbolize.h"

/* An address apart from where its module was loaded. */
typedef struct hdx_address {
    uint64_t module;  /* a number of the caller's */
    uint64_t address; /* in its ELF file */
} hdx_address;

/* The addresses of one module, ascending and distinct. */
typedef struct hdx_question {
    uint64_t module;
    const uint64_t *addresses;
    const uint32_t *places; /* their numbers in the set */
    size_t count;
    uint32_t *chains; /* for the answer; HDX_CHAIN_UNKNOWN at first */
} hdx_question;

typedef hdx_status (*hdx_answer_fn)(void *context, const hdx_question *question, hdx_error *err);

/* Fills `chains` for each member of `places`. If `is_wanted` is not NULL, only those that it marks
   are asked for, and the others get HDX_CHAIN_UNKNOWN. */
hdx_status hdx_resolve_places(const hdx_env *env, const hdx_set *places, const bool *is_wanted,
                              hdx_answer_fn answer, void *context, uint32_t *chains,
                              hdx_error *err);
