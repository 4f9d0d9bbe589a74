#include "support/harness.h"

#include "heap/collect/collector.h"
#include "heap/transform/prune.h"

enum {
    MAX_DEPTH = 6,
    MAX_ENTRIES = 120,
    FUNCTIONS = 3
};

static const hdx_thresholds with_hot = {200, 0.05, 1000, true};
static const hdx_thresholds without_hot = {200, 0.05, 1000, false};

static test_env counted;
static const hdx_env *env;
static hdx_spool *spool;

static void set_up(void)
{
    env = test_env_init(&counted);
    assert_ok(hdx_spool_new(env, 256 * HDX_KIB, &spool, &test_error));
}

static void tear_down(void)
{
    hdx_spool_free(spool);
    cr_assert_eq(counted.live_bytes, 0);
}

TestSuite(prune, .init = set_up, .fini = tear_down);

/* An alloc site: in the record of `owner` alone, or, for 0, an ordinary one. */
typedef struct entry {
    uint64_t owner;
    hdx_frame frames[MAX_DEPTH];
    size_t depth;
    hdx_hotness hotness;
    uint64_t size;
} entry;

typedef struct entries {
    entry items[MAX_ENTRIES];
    size_t count;
} entries;

static hdx_counters counters_of(hdx_hotness hotness, uint64_t size)
{
    hdx_counters counters = {.fields = HDX_FIELDS_CLANG};
    counters.values[HDX_ALLOC_COUNT] = 1;
    counters.values[HDX_TOTAL_SIZE] = size;
    counters.values[HDX_TOTAL_LIFETIME] = hotness == HDX_COLD ? 300000 : 1;
    counters.values[HDX_TOTAL_LIFETIME_ACCESS_DENSITY] = hotness == HDX_HOT ? 1000000 : 1;
    return counters;
}

static hdx_part *new_part(void)
{
    hdx_part *part;
    assert_ok(hdx_part_new(env, spool, HDX_FIELDS_ALL, 1, &part, &test_error));
    return part;
}

static void add(hdx_part *part, uint64_t owner, const hdx_frame *frames, size_t depth,
                hdx_counters counters)
{
    static uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    assert_ok(
        hdx_catalog_add_stack(hdx_part_catalog(part), frames, depth, room, &stack, &test_error));
    assert_ok(owner ? hdx_part_add_copy(part, owner, &stack, &counters, &test_error)
                    : hdx_part_add_context(part, &stack, &counters, &test_error));
}

static hdx_source *sorted(hdx_part *part)
{
    hdx_collector *collector;
    hdx_source *source;
    assert_ok(hdx_collector_new(env, spool, &collector, &test_error));
    assert_ok(hdx_collector_commit(collector, part, &test_error));
    hdx_part_free(part);
    assert_ok(hdx_collector_finish(collector, 1, &source, &test_error));
    return source;
}

static hdx_source *source_of(const entries *all)
{
    hdx_part *part = new_part();
    for (const entry *at = all->items; at < all->items + all->count; at++)
        add(part, at->owner, at->frames, at->depth, counters_of(at->hotness, at->size));
    return sorted(part);
}

static hdx_source *pruned(hdx_source *whole, const hdx_thresholds *thresholds)
{
    hdx_source *source;
    assert_ok(hdx_prune(env, whole, spool, thresholds, &source, &test_error));
    return source;
}

static void append_chain(entry *to, const hdx_catalog *catalog, uint32_t id)
{
    const hdx_chain chain = hdx_catalog_chain(catalog, id);
    for (size_t i = 0; i < chain.length; i++)
        to->frames[to->depth++] = hdx_catalog_frame(catalog, chain.frames[i]);
}

/* These two close the source. */
static entries entries_of(hdx_source *source)
{
    entries all = {0};
    for (const hdx_context *context; hdx_source_next(source, &context, &test_error) == HDX_OK;) {
        hdx_counters counters;
        hdx_counters_unpack(context->counters, &counters);
        entry *next = &all.items[all.count++];
        next->owner = context->owner;
        next->hotness = hdx_classify(&counters, &with_hot);
        next->size = counters.values[HDX_TOTAL_SIZE];
        append_chain(next, source->catalog, context->stack.site);
        for (uint32_t i = context->stack.caller_count; i > 0; i--)
            append_chain(next, source->catalog, context->stack.callers[i - 1]);
    }
    hdx_source_close(source);
    return all;
}

static size_t count_of(hdx_source *source)
{
    size_t count = 0;
    for (const hdx_context *context; hdx_source_next(source, &context, &test_error) == HDX_OK;)
        count++;
    hdx_source_close(source);
    return count;
}

/* Few places make for recursion, equal stacks, and sites that begin each other. */
static entries random_entries(uint64_t seed)
{
    entries all = {.count = 1 + random_below(&seed, MAX_ENTRIES)};
    const uint64_t rarity = 2 + random_below(&seed, 30);
    const uint64_t functions = 1 + random_below(&seed, FUNCTIONS);
    const hdx_hotness usual = (hdx_hotness)(1 + random_below(&seed, 3));
    for (entry *at = all.items; at < all.items + all.count; at++) {
        at->owner = random_below(&seed, 8) ? 0 : 1 + random_below(&seed, FUNCTIONS);
        at->depth = 1 + random_below(&seed, MAX_DEPTH);
        at->hotness =
            random_below(&seed, rarity) ? usual : (hdx_hotness)(1 + random_below(&seed, 3));
        at->size = 1 + random_below(&seed, 3);
        for (size_t i = 0; i < at->depth; i++)
            at->frames[i] = (hdx_frame){1 + random_below(&seed, functions),
                                        (uint32_t)random_below(&seed, i > 0 ? 2 : 1), 1,
                                        i + 1 < at->depth && random_below(&seed, 4) == 0};
    }
    return all;
}

/* A model of clang's matching, for one allocation call in the function `record`. */
typedef struct matcher {
    const entries *profile;
    uint64_t record;
    bool heeds_largest; /* as clang 22 does */
    bool use_hot_hints;
} matcher;

static bool is_in_record(const entry *site, uint64_t record)
{
    for (size_t i = 0; !site->owner && (i == 0 || site->frames[i - 1].is_inline); i++)
        if (site->frames[i].function == record)
            return true;
    return site->owner == record;
}

static bool begins_with(const entry *stack, const entry *start)
{
    for (size_t i = 0; i < start->depth; i++)
        if (i == stack->depth || stack->frames[i].function != start->frames[i].function ||
            stack->frames[i].line_offset != start->frames[i].line_offset)
            return false;
    return true;
}

static hdx_hotness class_of(const matcher *clang, const entry *site)
{
    return site->hotness == HDX_HOT && !clang->use_hot_hints ? HDX_NOT_COLD : site->hotness;
}

static bool is_outdone(const matcher *clang, const entry *site)
{
    const entries *all = clang->profile;
    for (const entry *rival = all->items; rival < all->items + all->count; rival++) {
        if (rival->depth != site->depth || !begins_with(rival, site) ||
            !is_in_record(rival, clang->record))
            continue;
        const bool wins_tie = class_of(clang, site) != HDX_NOT_COLD &&
                              (class_of(clang, rival) == HDX_NOT_COLD || rival < site);
        if (rival->size > site->size || (rival->size == site->size && wins_tie))
            return true;
    }
    return false;
}

static unsigned classes_below(const matcher *clang, const entry *path)
{
    unsigned classes = 0;
    const entries *all = clang->profile;
    for (const entry *site = all->items; site < all->items + all->count; site++)
        if (begins_with(site, path) && is_in_record(site, clang->record) &&
            !(clang->heeds_largest && is_outdone(clang, site)))
            classes |= 1U << class_of(clang, site);
    return classes;
}

/* Compares the tries down to the nodes that have one class. */
static void assert_same_trie(matcher clang, const entries *kept, entry path)
{
    matcher other = clang;
    other.profile = kept;
    const unsigned classes = classes_below(&clang, &path);
    assert_quietly(classes == classes_below(&other, &path));
    if ((classes & (classes - 1)) == 0 || path.depth++ == MAX_DEPTH)
        return;
    for (uint32_t place = 0; place < 2 * FUNCTIONS; place++) {
        path.frames[path.depth - 1] = (hdx_frame){1 + place / 2, place % 2, 1, false};
        assert_same_trie(clang, kept, path);
    }
}

/* A call may have been inlined into any function of its site. */
static void assert_same_hints(matcher clang, const entries *kept)
{
    const entries *all = clang.profile;
    for (const entry *site = all->items; site < all->items + all->count; site++) {
        entry path = *site;
        for (path.depth = 1; path.depth == 1 || site->frames[path.depth - 2].is_inline;
             path.depth++) {
            clang.record = site->owner ? site->owner : site->frames[path.depth - 1].function;
            assert_same_trie(clang, kept, path);
        }
    }
}

Test(prune, random_profiles_keep_the_tries_of_clang)
{
    size_t before = 0, after = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        const entries given = random_entries(seed);
        const entries whole = entries_of(source_of(&given));
        const bool is_hot = seed % 2;
        const entries kept = entries_of(pruned(source_of(&given), is_hot ? &with_hot : NULL));
        for (int heeds_largest = 0; heeds_largest < 2; heeds_largest++) {
            assert_same_hints((matcher){&whole, 0, heeds_largest, false}, &kept);
            if (is_hot)
                assert_same_hints((matcher){&whole, 0, heeds_largest, true}, &kept);
        }
        before += whole.count;
        after += kept.count;
    }
    cr_assert_lt(after, before);
}

Test(prune, pruning_again_drops_nothing)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        const entries given = random_entries(seed);
        cr_assert_eq(count_of(pruned(source_of(&given), NULL)),
                     count_of(pruned(pruned(source_of(&given), NULL), NULL)));
    }
}

/* One site, and a caller frame for each bit of `number`, the lowest nearest to the leaf. */
static void add_numbered(hdx_part *part, uint32_t number, size_t bits, hdx_counters counters)
{
    hdx_frame frames[33] = {{.function = 1}};
    for (size_t i = 0; i < bits; i++)
        frames[i + 1] = (hdx_frame){.function = 2, .line_offset = (number >> i) & 1};
    add(part, 0, frames, bits + 1, counters);
}

static hdx_source *binary_tree(size_t bits, hdx_hotness first, hdx_hotness others)
{
    hdx_part *part = new_part();
    for (uint32_t number = 0; number < 1U << bits; number++)
        add_numbered(part, number, bits, counters_of(number ? others : first, 8));
    return sorted(part);
}

Test(prune, one_context_stands_for_a_site_without_a_cold_one)
{
    cr_assert_eq(count_of(pruned(binary_tree(8, HDX_HOT, HDX_NOT_COLD), NULL)), 1);
}

Test(prune, one_context_stands_for_each_branch_off_a_cold_path)
{
    cr_assert_eq(count_of(pruned(binary_tree(8, HDX_COLD, HDX_NOT_COLD), NULL)), 1 + 8);
}

Test(prune, hot_contexts_count_with_hot_hints)
{
    cr_assert_eq(count_of(pruned(binary_tree(8, HDX_NOT_COLD, HDX_HOT), &with_hot)), 1 + 8);
}

Test(prune, keeps_each_cold_stack)
{
    cr_assert_eq(count_of(pruned(binary_tree(8, HDX_COLD, HDX_COLD), NULL)), 256);
}

Test(prune, keeps_the_largest_of_each_class_among_equal_stacks)
{
    hdx_part *part = new_part();
    for (uint64_t size = 1; size <= 10; size++)
        add_numbered(part, 0, 1, counters_of(size % 2 ? HDX_COLD : HDX_NOT_COLD, size));
    const entries kept = entries_of(pruned(sorted(part), NULL));
    cr_assert_eq(kept.count, 2);
    cr_assert_eq(kept.items[0].size + kept.items[1].size, 9 + 10);
}

Test(prune, keeps_stacks_that_part_deeper_than_it_looks)
{
    static hdx_frame frames[5000];
    hdx_part *part = new_part();
    for (uint32_t line = 0; line < 3; line++) {
        frames[HDX_COUNT_OF(frames) - 1].line_offset = line;
        add(part, 0, frames, HDX_COUNT_OF(frames), counters_of(line ? HDX_NOT_COLD : HDX_COLD, 8));
    }
    cr_assert_eq(count_of(pruned(sorted(part), NULL)), 3);
}

static size_t peak_of_pruning(size_t bits)
{
    hdx_source *whole = binary_tree(bits, HDX_COLD, HDX_NOT_COLD);
    const size_t before = counted.peak_bytes = counted.live_bytes;
    cr_assert_eq(count_of(pruned(whole, NULL)), 1 + bits);
    return counted.peak_bytes - before;
}

Test(prune, a_site_with_four_times_the_contexts_takes_little_more_memory)
{
    const size_t small = peak_of_pruning(17);
    cr_assert_lt(peak_of_pruning(19), small + small / 4);
}

Test(prune, traits_tell_the_thresholds_that_are_covered)
{
    hdx_source *source = pruned(binary_tree(1, HDX_COLD, HDX_COLD), &with_hot);
    hdx_traits traits = source->catalog->traits;
    hdx_source_close(source);
    cr_assert(traits.flags & HDX_TRAIT_PRUNED);
    cr_assert(hdx_pruning_covers(&traits, &with_hot));
    cr_assert(hdx_pruning_covers(&traits, &without_hot));
    cr_assert(hdx_pruning_covers(&traits, &(hdx_thresholds){200, 0.05F, 1, false}));
    cr_assert_not(hdx_pruning_covers(&traits, &(hdx_thresholds){200, 0.05, 999, true}));
    cr_assert_not(hdx_pruning_covers(&traits, &(hdx_thresholds){201, 0.05, 1000, false}));
    cr_assert_not(hdx_pruning_covers(&traits, &(hdx_thresholds){200, 0.06, 1000, false}));
    traits.pruned_at.use_hot_hints = false;
    cr_assert_not(hdx_pruning_covers(&traits, &with_hot));
}

Test(prune, refuses_a_profile_without_access_counts)
{
    hdx_part *part = new_part();
    hdx_part_catalog(part)->traits.flags |= HDX_TRAIT_NO_ACCESSES;
    hdx_source *source;
    assert_status(hdx_prune(env, sorted(part), spool, NULL, &source, &test_error),
                  HDX_ERR_INCOMPATIBLE);
}

Test(prune, survives_the_failure_of_each_allocation)
{
    hdx_status status = HDX_ERR_MEMORY;
    for (size_t nth = 1; status != HDX_OK; nth++) {
        hdx_source *source = binary_tree(4, HDX_COLD, HDX_NOT_COLD);
        counted.failing_allocation = counted.allocations + nth;
        status = hdx_prune(env, source, spool, NULL, &source, &test_error);
        counted.failing_allocation = 0;
        if (status == HDX_OK)
            cr_assert_eq(count_of(source), 1 + 4);
        else
            cr_assert_eq(status, HDX_ERR_MEMORY);
    }
}
