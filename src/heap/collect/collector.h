/* Turns parts, whose contexts are in any order and numbered by their own catalogs, into one source.
   Calls on one collector must not overlap. */
#pragma once

#include "heap/collect/part.h"
#include "heap/model/census.h"
#include "heap/model/contests.h"

typedef struct hdx_collector hdx_collector;

hdx_status hdx_collector_new(const hdx_env *env, hdx_spool *spool, hdx_collector **out,
                             hdx_error *err);
void hdx_collector_free(hdx_collector *collector);

/* All that was committed so far, not yet sorted. */
hdx_catalog *hdx_collector_catalog(hdx_collector *collector);

/* Has hdx_collector_finish() add to `census`. */
void hdx_collector_count_into(hdx_collector *collector, hdx_census *census);

/* Has it give the number in the source of each chain of hdx_collector_catalog(). */
void hdx_collector_renumber_into(hdx_collector *collector, hdx_u32_vec *chain_ids);

/* Moves a part's content in and leaves the part empty. */
hdx_status hdx_collector_commit(hdx_collector *collector, hdx_part *part, hdx_error *err);

/* Moves in a catalog whose contexts are elsewhere, as hdx_catalog_take() does. `*input` receives a
   number for the two functions below. */
hdx_status hdx_collector_take_catalog(hdx_collector *collector, hdx_catalog *catalog,
                                      uint64_t weight, hdx_u32_vec *chain_ids, size_t *input,
                                      hdx_error *err);

/* Moves in contexts whose ids stand for `chains`, in the collector's catalog. */
hdx_status hdx_collector_commit_contexts(hdx_collector *collector, size_t input, hdx_staged *staged,
                                         const hdx_u32_vec *chains, hdx_error *err);

/* Moves in a profiler's stacks, whose ids stand for addresses. `chains` has the chain of each in
   the collector's catalog. An address with a number that is no chain's drops out of its stacks, and
   a context that loses all is tallied as unsymbolized. The stacks bring their call sites. */
hdx_status hdx_collector_commit_stacks(hdx_collector *collector, size_t input, hdx_staged *staged,
                                       const hdx_u32_vec *chains, hdx_error *err);

/* Gives Origins to the contexts with contested frames. Call it last, before finishing. */
hdx_status hdx_collector_decide(hdx_collector *collector, hdx_contests *contests, hdx_error *err);

/* Moves what was committed out of memory. */
hdx_status hdx_collector_spill(hdx_collector *collector, hdx_error *err);

/* Sorts all contexts. Takes the collector over, also when it fails. The spool must outlive the
   source. */
hdx_status hdx_collector_finish(hdx_collector *collector, unsigned threads, hdx_source **out,
                                hdx_error *err);
