/* The bytes of a merge depend on what its inputs hold, and on nothing else about them. */
#include "support/harness.h"
#include "support/random_profile.h"

enum {
    INPUTS = 6,
    SEEDS = 12
};

static const hdx_env plain;

/* With nothing resident, a limit just above the reserves spills even these small profiles, and does
   so under a sanitizer too. */
uint64_t __wrap_hdx_resident_size(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return 0;
}

typedef struct weighted {
    hdx_buffer file;
    uint64_t weight;
} weighted;

static int append(void *context, const void *data, size_t size)
{
    hdx_put_bytes(context, data, size);
    return 0;
}

static hdx_buffer merge(const weighted *inputs, size_t count, hdx_merge_options options,
                        hdx_merge_summary *summary)
{
    hdx_inputs *list;
    hdx_buffer out = {.env = &plain};
    assert_ok(hdx_inputs_new(NULL, &list, &test_error));
    for (size_t i = 0; i < count; i++)
        assert_ok(hdx_inputs_add_buffer(list, "input", inputs[i].file.data, inputs[i].file.size,
                                        inputs[i].weight, &test_error));
    const hdx_destination destination = {sizeof destination, NULL, append, &out};
    assert_ok(hdx_merge(list, &destination, &options, summary, &test_error));
    hdx_inputs_free(list);
    return out;
}

/* Frees `actual`. */
static void assert_same(const hdx_buffer *expected, hdx_buffer actual, const char *what)
{
    cr_assert_eq(hdx_bytes_compare(hdx_buffer_bytes(expected), hdx_buffer_bytes(&actual)), 0,
                 "%s changed the bytes", what);
    hdx_buffer_free(&actual);
}

/* Inputs of each format. Their few seeds repeat, so that there are equal contexts to combine. */
static void make_inputs(weighted inputs[INPUTS], uint64_t *random, size_t size)
{
    const uint64_t first_seed = random_next(random);
    for (size_t i = 0; i < INPUTS; i++) {
        const hdx_merge_options options = {
            .size = sizeof options,
            .format = (hdx_format)(HDX_FORMAT_HDX + random_below(random, 3))};
        inputs[i].file =
            random_profile_file(first_seed + random_below(random, 3), size, &options, NULL);
        inputs[i].weight = random_below(random, 4) ? 1 : 2 + random_below(random, 1000);
    }
}

static void shuffle(weighted *inputs, size_t count, uint64_t *random)
{
    for (; count > 1; count--) {
        weighted *other = &inputs[random_below(random, count)], kept = *other;
        *other = inputs[count - 1];
        inputs[count - 1] = kept;
    }
}

/* Merges the first inputs into an .hdx file, that and some more into another, and then the rest. */
static hdx_buffer merge_in_groups(const weighted inputs[INPUTS], hdx_merge_options options,
                                  uint64_t *random)
{
    hdx_merge_options early = options;
    early.format = HDX_FORMAT_HDX;
    weighted rest[INPUTS];
    memcpy(rest, inputs, sizeof rest);
    const size_t first = random_below(random, INPUTS - 1);
    const size_t second = first + 1 + random_below(random, INPUTS - 1 - first);
    hdx_buffer one = merge(rest, first + 1, early, NULL);
    rest[first] = (weighted){one, 1};
    hdx_buffer two = merge(rest + first, second - first + 1, early, NULL);
    rest[second] = (weighted){two, 1};
    const hdx_buffer all = merge(rest + second, INPUTS - second, options, NULL);
    hdx_buffer_free(&one);
    hdx_buffer_free(&two);
    return all;
}

static void check_orders_and_groupings(hdx_format format)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        weighted inputs[INPUTS];
        make_inputs(inputs, &random, 1 + random_below(&random, 150));
        hdx_merge_options options = {.size = sizeof options,
                                     .format = format,
                                     .fields = seed & 2 ? HDX_FIELDS_CLANG : 0,
                                     .combine = seed & 1,
                                     .threads = 1};
        hdx_buffer expected = merge(inputs, INPUTS, options, NULL);
        shuffle(inputs, INPUTS, &random);
        assert_same(&expected, merge(inputs, INPUTS, options, NULL), "the order");
        options.threads = 4;
        assert_same(&expected, merge(inputs, INPUTS, options, NULL), "the number of threads");
        assert_same(&expected, merge_in_groups(inputs, options, &random), "the grouping");
        hdx_buffer_free(&expected);
        for (size_t i = 0; i < INPUTS; i++)
            hdx_buffer_free(&inputs[i].file);
    }
}

Test(determinism, order_grouping_and_threads_do_not_change_hdx)
{
    check_orders_and_groupings(HDX_FORMAT_HDX);
}

Test(determinism, order_grouping_and_threads_do_not_change_llvm)
{
    check_orders_and_groupings(HDX_FORMAT_LLVM);
}

Test(determinism, order_grouping_and_threads_do_not_change_yaml)
{
    check_orders_and_groupings(HDX_FORMAT_YAML);
}

Test(determinism, the_memory_limit_does_not_change_the_bytes)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        uint64_t random = seed;
        weighted inputs[INPUTS];
        make_inputs(inputs, &random, 600);
        hdx_merge_options options = {.size = sizeof options,
                                     .format = seed & 2 ? HDX_FORMAT_HDX : HDX_FORMAT_LLVM,
                                     .combine = seed & 1};
        hdx_merge_summary summary = {.size = sizeof summary};
        hdx_buffer expected = merge(inputs, INPUTS, options, &summary);
        cr_assert_eq(summary.spilled_bytes, 0);
        options.memory_limit = 14 * HDX_MIB + seed * 20 * HDX_KIB;
        assert_same(&expected, merge(inputs, INPUTS, options, &summary), "spilling");
        cr_assert_gt(summary.spilled_bytes, 0);
        hdx_buffer_free(&expected);
        for (size_t i = 0; i < INPUTS; i++)
            hdx_buffer_free(&inputs[i].file);
    }
}
