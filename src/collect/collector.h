/* Turns parts, whose contexts are in any order and numbered by their own catalogs, into one source.
   All merging is this: each input is a part. */
#pragma once

#include "collect/part.h"

typedef struct hdx_collector hdx_collector;

hdx_status hdx_collector_new(const hdx_env *env, hdx_spool *spool, hdx_collector **out,
                             hdx_error *err);
void hdx_collector_free(hdx_collector *collector);

/* Moves a part's content in and leaves the part empty. Calls must not overlap. */
hdx_status hdx_collector_commit(hdx_collector *collector, hdx_part *part, hdx_error *err);

/* Sorts all contexts. Takes the collector over, also when it fails. The spool must outlive the
   source. */
hdx_status hdx_collector_finish(hdx_collector *collector, unsigned threads, hdx_source **out,
                                hdx_error *err);
