/* Finds the contexts that stand for a branch of clang's trie. The trie is never built: the paths
   go through the sorter, and only the one in hand is in memory. */
#pragma once

#include "heap/transform/prune_places.h"
#include "spool/spool.h"

typedef struct hdx_trie hdx_trie;

/* A context, as the trie knows it. */
typedef struct hdx_candidate {
    uint64_t number; /* its bit in `kept` */
    uint64_t group;  /* they count up from 0 */
    hdx_hotness hotness;
} hdx_candidate;

static inline void hdx_keep(uint8_t *kept, uint64_t number)
{
    kept[number / 8] |= (uint8_t)(1U << number % 8);
}

static inline bool hdx_is_kept(const uint8_t *kept, uint64_t number)
{
    return (kept[number / 8] >> number % 8) & 1;
}

/* Borrows `places`, and the bits in which it marks its choice. */
hdx_status hdx_trie_new(const hdx_places *places, hdx_spool *spool, uint8_t *kept, hdx_trie **out,
                        hdx_error *err);
void hdx_trie_free(hdx_trie *trie);

hdx_status hdx_trie_add(hdx_trie *trie, const hdx_stack *stack, hdx_candidate candidate,
                        hdx_error *err);

/* Marks each candidate unless it has an earlier one of its group below a node with one class. */
hdx_status hdx_trie_choose(hdx_trie *trie, hdx_error *err);
