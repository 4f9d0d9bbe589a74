/* A source without the contexts that cannot change a hint.

   For each allocation call, clang puts the contexts that match it into a trie, leaf first, whose
   nodes are places: frames without their inline flag. It follows each path only until a node has
   a single class below it. Which sites meet in one trie depends on what the compiler has inlined
   by then, so each group of contexts must stand for itself in any company. It keeps:

   - Of equal stacks, the largest of each class. clang 22 heeds the largest, and earlier releases
     all classes.
   - Each cold stack, since those are what a reader of the profile looks for.
   - One context for each branch that leaves a node with several classes below it, in the trie of
     the whole profile.

   clang then attaches the same metadata as with all contexts, so inlining and ThinLTO agree too. */
#pragma once

#include "heap/model/source.h"
#include "spool/spool.h"

/* Takes `input` over, also when it fails, and reads it to its end. What it must hold back goes to
   `spool`. The result's traits say that it is pruned. */
hdx_status hdx_prune(const hdx_env *env, hdx_source *input, hdx_spool *spool,
                     const hdx_thresholds *thresholds, hdx_source **out, hdx_error *err);

/* Whether a profile with these traits still has all contexts that count at `thresholds`. */
bool hdx_pruning_covers(const hdx_traits *traits, const hdx_thresholds *thresholds);

/* Fits thresholds to a release of clang, or to none for 0, or refuses to prune for it. */
hdx_status hdx_pruning_suit_clang(hdx_thresholds *thresholds, uint32_t release, hdx_error *err);

/* The oldest release that we write for tells what is cold by other counters. 0 is the newest. */
static inline bool hdx_clang_classifies_as_we_do(uint32_t release)
{
    return release != HDX_OLDEST_CLANG;
}
