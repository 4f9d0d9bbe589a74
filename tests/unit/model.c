#include "base/guid.h"
#include "heap/collect/collector.h"
#include "support/harness.h"

static const hdx_env plain;

Test(guid, is_the_md5_of_the_name_without_the_suffixes_that_llvm_ignores)
{
    cr_assert_eq(hdx_guid("main"), UINT64_C(0xdb956436e78dd5fa));
    const char *const names[][2] = {{"f.llvm.123", "f"},
                                    {"f.llvm.abc", "f"},
                                    {"f.part.0", "f"},
                                    {"f.part.0.llvm.5", "f"},
                                    {"f.llvm.5.part.0", "f.llvm.5"},
                                    {"f.llvm.5.cold", "f.llvm.5.cold"},
                                    {"f.__uniq.456.llvm.9", "f.__uniq.456"},
                                    {"f.part", "f.part"},
                                    {"f.constprop.0.isra.0", "f.constprop.0.isra.0"}};
    for (size_t i = 0; i < HDX_COUNT_OF(names); i++) {
        const hdx_bytes canonical = {(const uint8_t *)names[i][1], strlen(names[i][1])};
        cr_assert_eq(hdx_guid(names[i][0]), hdx_hash_name(canonical), "%s", names[i][0]);
    }
}

Test(counters, pack_to_plain_varints_at_every_length)
{
    for (unsigned bits = 0; bits <= 64; bits++) {
        const uint64_t ones = bits ? UINT64_MAX >> (64 - bits) : 0;
        const hdx_counters counters = {
            .fields = 2 | 4 | 8,
            .values = {0, ones, ones + 1, ones & UINT64_C(0xa5c3a5c3a5c3a5c3)}};
        uint8_t packed[300], expected[64] = {2 | 4 | 8}, *end = expected + 1;
        for (size_t field = 1; field <= 3; field++)
            end = hdx_store_varint(end, counters.values[field]);
        cr_assert_eq(hdx_counters_pack(packed, &counters, HDX_FIELDS_ALL) - packed, end - expected);
        cr_assert_arr_eq(packed, expected, (size_t)(end - expected));
    }
}

static hdx_hotness class_of(uint64_t count, uint64_t lifetime, uint64_t density,
                            const hdx_thresholds *thresholds)
{
    const hdx_counters counters = {.fields = HDX_FIELDS_CLANG,
                                   .values = {[HDX_ALLOC_COUNT] = count,
                                              [HDX_TOTAL_LIFETIME] = lifetime,
                                              [HDX_TOTAL_LIFETIME_ACCESS_DENSITY] = density}};
    return hdx_classify(&counters, thresholds);
}

Test(hotness, turns_exactly_at_the_thresholds)
{
    cr_assert_eq(class_of(2, 400000, 9, NULL), HDX_COLD);
    cr_assert_eq(class_of(2, 399999, 9, NULL), HDX_NOT_COLD);
    cr_assert_eq(class_of(2, 400000, 10, NULL), HDX_NOT_COLD);
    hdx_thresholds with_hot = hdx_default_thresholds();
    with_hot.use_hot_hints = true;
    cr_assert_eq(class_of(1, 0, 100001, NULL), HDX_NOT_COLD);
    cr_assert_eq(class_of(1, 0, 100001, &with_hot), HDX_HOT);
    cr_assert_eq(class_of(1, 0, 100000, &with_hot), HDX_NOT_COLD);
    cr_assert_eq(hdx_classify(&(hdx_counters){0}, NULL), HDX_HOTNESS_UNKNOWN);
}

Test(catalog, a_very_deep_stack_keeps_every_frame_in_a_bounded_number_of_chains)
{
    static hdx_frame frames[5000];
    for (size_t i = 0; i < HDX_COUNT_OF(frames); i++)
        frames[i] = (hdx_frame){.function = i, .is_inline = i % 3 == 0};
    hdx_catalog catalog = {.env = &plain};
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    assert_ok(
        hdx_catalog_add_stack(&catalog, frames, HDX_COUNT_OF(frames), room, &stack, &test_error));
    cr_assert_eq(stack.caller_count, HDX_MAX_CHAINS - 1);
    uint64_t next = 0;
    for (uint32_t i = 0; i <= stack.caller_count; i++) {
        const hdx_chain chain =
            hdx_catalog_chain(&catalog, i ? stack.callers[stack.caller_count - i] : stack.site);
        for (size_t k = 0; k < chain.length; k++)
            assert_quietly(hdx_catalog_frame(&catalog, chain.frames[k]).function == next++);
    }
    cr_assert_eq(next, HDX_COUNT_OF(frames));
    hdx_catalog_free(&catalog);
}

typedef struct collecting {
    hdx_spool *spool;
    hdx_part *part;
} collecting;

static collecting begin(void)
{
    collecting self;
    assert_ok(hdx_spool_new(&plain, SIZE_MAX, &self.spool, &test_error));
    assert_ok(hdx_part_new(&plain, self.spool, HDX_FIELDS_ALL, 1, &self.part, &test_error));
    return self;
}

static void add_copy(const collecting *self, uint64_t owner, const hdx_frame *frames, size_t count)
{
    uint32_t room[HDX_MAX_CHAINS];
    hdx_stack stack;
    assert_ok(hdx_catalog_add_stack(hdx_part_catalog(self->part), frames, count, room, &stack,
                                    &test_error));
    assert_ok(hdx_part_add_copy(self->part, owner, &stack, &(hdx_counters){0}, &test_error));
}

static hdx_source *finish(const collecting *self)
{
    hdx_collector *collector;
    hdx_source *source;
    assert_ok(hdx_collector_new(&plain, self->spool, &collector, &test_error));
    assert_ok(hdx_collector_commit(collector, self->part, &test_error));
    assert_ok(hdx_collector_finish(collector, 3, &source, &test_error));
    hdx_part_free(self->part);
    return source;
}

Test(collector, complete_sets_of_copies_are_contexts_and_the_rest_is_explicit)
{
    /* Function 1 is twice in the site, so a set is 1, 1, 2. Function 3 is only a caller. */
    const hdx_frame frames[] = {
        {1, 0, 0, true}, {2, 0, 0, true}, {1, 5, 0, false}, {3, 0, 0, false}};
    const uint64_t owners[] = {2, 1, 3, 1, 2, 1, 1, 2, 1};
    const collecting self = begin();
    for (size_t i = 0; i < HDX_COUNT_OF(owners); i++)
        add_copy(&self, owners[i], frames, HDX_COUNT_OF(frames));
    hdx_source *source = finish(&self);

    const uint64_t expected_owners[] = {0, 0, 1, 2, 3};
    const hdx_context *context;
    for (size_t i = 0; i < HDX_COUNT_OF(expected_owners); i++) {
        assert_ok(hdx_source_next(source, &context, &test_error));
        cr_assert(context->owner == expected_owners[i] && context->is_explicit == (i >= 2));
        cr_assert_eq(context->change, i == 1 ? HDX_SAME_STACK : HDX_NEW_GROUP);
    }
    assert_status(hdx_source_next(source, &context, &test_error), HDX_END);
    hdx_source_close(source);
    hdx_spool_free(self.spool);
}

Test(collector, orders_more_chains_than_16_bits_can_number_on_several_threads)
{
    enum {
        COUNT = 70001
    };
    const collecting self = begin();
    for (uint64_t i = 0; i < COUNT; i++) {
        const hdx_frame frames[] = {{.function = 0}, {.function = 1 + i * 7919 % COUNT}, {0}};
        add_copy(&self, 0, frames, HDX_COUNT_OF(frames));
    }
    hdx_source *source = finish(&self);
    const hdx_context *context;
    for (uint64_t i = 0; i < COUNT; i++) {
        assert_ok(hdx_source_next(source, &context, &test_error));
        assert_quietly(context->stack.caller_count == 2 && context->shared == (i > 0));
        const hdx_chain caller = hdx_catalog_chain(source->catalog, context->stack.callers[1]);
        assert_quietly(hdx_catalog_frame(source->catalog, caller.frames[0]).function == 1 + i);
    }
    hdx_source_close(source);
    hdx_spool_free(self.spool);
}
