/* Takes the records of an input that is not indexed, in any order. An implementation embeds this
   as its first member. */
#pragma once

#include "counters/model/function.h"

typedef struct hdx_pgo_sink hdx_pgo_sink;
struct hdx_pgo_sink {
    /* The record has its GUID. Its name is NULL if that came before, by itself. The rest is as for
       hdx_pgo_function_add(). */
    hdx_status (*add_record)(hdx_pgo_sink *sink, const hdx_pgo_record *record, unsigned flags,
                             uint64_t weight, hdx_error *err);

    /* For raw inputs. `expected` is about how many names their program has. */
    hdx_status (*add_name)(hdx_pgo_sink *sink, uint64_t guid, hdx_bytes name, uint64_t expected,
                           hdx_error *err);

    /* For text: the name of each call target and vtable. It may be NULL. */
    hdx_status (*add_target)(hdx_pgo_sink *sink, uint64_t guid, const char *name, hdx_error *err);

    bool hashes_names; /* so a record of text comes without its GUID */
};

/* The warning for an input in which a function lists a value twice at a site. */
void hdx_pgo_warn_of_repeat(const hdx_env *env, const char *file, const char *function);
