/* Turns all that a store was given into what is written: one record for each name and hash, with
   the values of each site in order. Whatever that leaves out unasked is named in a warning. */
#pragma once

#include "counters/choice.h"
#include "counters/store.h"

typedef struct hdx_pgo_result {
    hdx_pgo_store *store;
    hdx_u32_vec order; /* the functions to write, by name and hash */
} hdx_pgo_result;

/* `choice` may be NULL. After any result, `order` is to be freed. */
hdx_status hdx_pgo_settle(hdx_pgo_store *store, const hdx_pgo_choice *choice,
                          hdx_pgo_result *result, hdx_error *err);
