#include "base/bytes.h"
#include "base/file.h"
#include "base/vec.h"
#include "support/harness.h"

#include <stdlib.h>

static const hdx_env plain;
static bool malloc_fails;

void *__real_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    return malloc_fails ? NULL : __real_malloc(size);
}

/* An item is a key of 16 bits, its first place in 16 more, and padding. */
static int compare_keys(const void *a, const void *b, void *calls)
{
    ++*(size_t *)calls;
    return HDX_ORDER(hdx_load_u16(a), hdx_load_u16(b));
}

static void check_sort(size_t count, size_t size, uint64_t *seed)
{
    uint8_t *items = calloc(count + 1, size);
    uint16_t *keys = calloc(count + 1, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        keys[i] = (uint16_t)random_below(seed, count / 3 + 1);
        hdx_store_u32(items + i * size, (uint32_t)i << 16 | keys[i]);
    }
    size_t calls = 0;
    hdx_sort_array_with(items, count, size, compare_keys, &calls);
    int64_t last = -1;
    for (size_t i = 0; i < count; i++) {
        const uint16_t key = hdx_load_u16(items + i * size);
        const uint16_t place = hdx_load_u16(items + i * size + 2);
        assert_quietly(place < count && keys[place] == key && ((int64_t)key << 16 | place) > last);
        last = (int64_t)key << 16 | place;
    }
    assert_quietly(calls <= 30 * count);
    free(items);
    free(keys);
}

Test(sort, keeps_the_order_of_equal_items_also_when_memory_has_run_out)
{
    static const size_t sizes[] = {4, 8, 16, 20, 1500}, counts[] = {0, 1, 2, 3, 7, 100, 3001};
    uint64_t seed = 1;
    for (int fails = 0; fails < 2; fails++)
        for (size_t i = 0; i < HDX_COUNT_OF(sizes); i++)
            for (size_t j = 0; j < HDX_COUNT_OF(counts); j++) {
                malloc_fails = fails;
                check_sort(counts[j], sizes[i], &seed);
                malloc_fails = false;
            }
}

Test(arithmetic, multiplying_and_dividing_agrees_with_128_bits)
{
    uint64_t seed = 2;
    for (int i = 0; i < 100000; i++) {
        uint64_t n[4];
        for (size_t j = 0; j < HDX_COUNT_OF(n); j++)
            n[j] =
                random_next(&seed) >> random_below(&seed, 2) * random_below(&seed, 64) | (j == 3);
        const unsigned __int128 exact = ((unsigned __int128)n[0] * n[1] + n[2]) / n[3];
        assert_quietly(hdx_multiply_divide(n[0], n[1], n[2], n[3]) == HDX_MIN(exact, UINT64_MAX));
    }
}

Test(errors, tell_the_systems_code_and_whose_fault_it_is)
{
    hdx_file file;
    assert_status(hdx_file_open(&plain, "/no/such/file", &file, &test_error), HDX_ERR_IO);
    cr_assert_eq(test_error.system_error, ENOENT);
    cr_assert(hdx_is_fault_of_input(&plain, &test_error));

    hdx_error_set_system(&test_error, EMFILE, "a", "open");
    cr_assert_not(hdx_is_fault_of_input(&plain, &test_error));

    hdx_error_set(&test_error, HDX_ERR_CORRUPT, "a", NULL, 0, "damaged");
    cr_assert_eq(test_error.system_error, 0);
}
