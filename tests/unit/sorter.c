#include "spool/sorter.h"
#include "support/harness.h"

#include <stdlib.h>

static int compare(const void *a, const void *b)
{
    return hdx_bytes_compare(*(const hdx_bytes *)a, *(const hdx_bytes *)b);
}

/* Few letters, zero among them, make for repeats, prefixes and long common beginnings. */
static hdx_bytes random_string(uint64_t *random, size_t longest)
{
    const size_t size = random_below(random, longest + 1);
    uint8_t *data = malloc(size + 1);
    for (size_t i = 0; i < size; i++)
        data[i] = random_below(random, 8) ? 0 : (uint8_t)(255 * random_below(random, 2));
    return (hdx_bytes){data, size};
}

static size_t common_prefix(hdx_bytes a, hdx_bytes b)
{
    size_t shared = 0;
    while (shared < a.size && shared < b.size && a.data[shared] == b.data[shared])
        shared++;
    return shared;
}

/* Sorts `count` strings, `per_run` to a batch, and compares with qsort(). Gives what spilled. */
static uint64_t check_sorting(size_t count, size_t longest, size_t per_run, size_t budget)
{
    test_env counted;
    const hdx_env *env = test_env_init(&counted);
    hdx_spool *spool;
    hdx_sorter *sorter;
    assert_ok(hdx_spool_new(env, budget, &spool, &test_error));
    assert_ok(hdx_sorter_new(env, spool, &sorter, &test_error));
    hdx_bytes *strings = calloc(count + 1, sizeof *strings);
    uint64_t random = count;
    hdx_feed batch = hdx_feed_open(sorter);
    for (size_t i = 0; i < count; i++) {
        strings[i] = random_string(&random, longest);
        hdx_put_bytes(&batch.items, strings[i].data, strings[i].size);
        assert_ok(hdx_feed_end_item(&batch, &test_error));
        if ((i + 1) % per_run == 0) {
            assert_ok(hdx_feed_close(&batch, HDX_OK, &test_error));
            batch = hdx_feed_open(sorter);
        }
    }
    assert_ok(hdx_feed_close(&batch, HDX_OK, &test_error));
    qsort(strings, count, sizeof *strings, compare);

    hdx_sorted_item item;
    for (size_t i = 0; i < count; i++) {
        assert_ok(hdx_sorter_next(sorter, &item, &test_error));
        assert_quietly(hdx_bytes_compare(item.bytes, strings[i]) == 0);
        assert_quietly(item.shared == (i ? common_prefix(strings[i - 1], strings[i]) : 0));
    }
    assert_status(hdx_sorter_next(sorter, &item, &test_error), HDX_END);
    for (size_t i = 0; i < count; i++)
        free((void *)strings[i].data);
    free(strings);
    const uint64_t spilled = hdx_spool_spilled(spool);
    hdx_sorter_free(sorter);
    hdx_spool_free(spool);
    cr_assert_eq(counted.live_bytes, 0);
    return spilled;
}

Test(sorter, orders_as_qsort_does_at_every_small_size)
{
    for (size_t count = 0; count < 100; count++)
        check_sorting(count, 20, 1 + count % 37, SIZE_MAX);
}

Test(sorter, stays_in_memory_within_its_budget)
{
    cr_assert_eq(check_sorting(150000, 60, SIZE_MAX, SIZE_MAX), 0);
}

Test(sorter, merges_in_several_passes_when_it_may_hold_nothing)
{
    cr_assert_gt(check_sorting(30000, 60, 100, 0), 0);
}

Test(sorter, goes_on_with_a_run_while_the_batches_ascend)
{
    enum {
        COUNT = 3 * HDX_FEED_SIZE / 24 /* an item and its entry take 24 bytes */
    };
    test_env counted;
    hdx_spool *spool;
    hdx_sorter *sorter;
    assert_ok(hdx_spool_new(test_env_init(&counted), SIZE_MAX, &spool, &test_error));
    assert_ok(hdx_sorter_new(&counted.env, spool, &sorter, &test_error));
    hdx_feed batch = hdx_feed_open(sorter);
    for (uint64_t i = 0; i < 2 * COUNT; i++) {
        hdx_store_key64(hdx_buffer_extend(&batch.items, 8), i % COUNT);
        assert_ok(hdx_feed_end_item(&batch, &test_error));
    }
    assert_ok(hdx_feed_close(&batch, HDX_OK, &test_error));
    hdx_sorted_item item;
    for (uint64_t i = 0; i < 2 * COUNT; i++) {
        assert_ok(hdx_sorter_next(sorter, &item, &test_error));
        assert_quietly(hdx_load_key64(item.bytes.data) == i / 2 && (item.shared == 8) == i % 2);
    }
    assert_status(hdx_sorter_next(sorter, &item, &test_error), HDX_END);
    hdx_sorter_free(sorter);
    hdx_spool_free(spool);
    cr_assert_eq(counted.live_bytes, 0);
}

Test(sorter, takes_items_larger_than_a_block)
{
    cr_assert_gt(check_sorting(60, 4 * HDX_BLOCK_SIZE, 25, 8 * HDX_BLOCK_SIZE), 0);
}

Test(spool, keeps_the_order_of_a_tape_that_is_spilled_half_way)
{
    test_env counted;
    hdx_spool *spool;
    hdx_tape tape = {0};
    assert_ok(hdx_spool_new(test_env_init(&counted), 400, &spool, &test_error));
    for (uint8_t i = 0; i < 30; i++) {
        assert_ok(hdx_tape_append(spool, &tape, (hdx_bytes){&i, 1}, &test_error));
        if (i == 20) {
            cr_assert(hdx_spool_resident(spool) > 0 && hdx_spool_resident(spool) <= 400);
            assert_ok(hdx_tape_spill(spool, &tape, &test_error));
            cr_assert_eq(hdx_spool_resident(spool), 0);
        }
    }
    hdx_tape_reader reader = hdx_tape_consume(spool, &tape);
    hdx_bytes block;
    for (uint8_t i = 0; i < 30; i++) {
        assert_ok(hdx_tape_next(&reader, &block, &test_error));
        cr_assert(block.size == 1 && block.data[0] == i);
    }
    assert_status(hdx_tape_next(&reader, &block, &test_error), HDX_END);
    hdx_tape_reader_close(&reader);
    hdx_spool_free(spool);
    cr_assert_eq(counted.live_bytes, 0);
}
